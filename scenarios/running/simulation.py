"""Runs a scenario's agent in its world."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Literal, TypeAlias

from exgate.agent import Agent, Eyes
from exgate.agent.trace.records import Record, end_record, header_record, tick_record
from exgate.errors import ExgateError, InputError, RunError
from exgate.perception import Perception, Searcher
from exgate.perception.data.datasets import load_dataset
from exgate.scenarios.files.loader import Event, Scenario, blaming
from exgate.scenarios.running.expectations import Judge, Verdict
from exgate.scenarios.worlds.adapter import GridAdapter
from exgate.scenarios.worlds.grid import GridWorld
from exgate.scenarios.worlds.panorama import CameraAdapter, PanoramaWorld
from exgate.scenarios.worlds.photos import PhotoWorld
from exgate.scenarios.worlds.rubble.world import RubbleWorld
from exgate.scenarios.worlds.settings import PanoramaSettings, RubbleSettings
from exgate.symbolic import Engine

Ending: TypeAlias = Literal["halt", "max_ticks"]
Observer: TypeAlias = Callable[[Record], None]
"""Is given each record of the trace as it is made."""


class NoPicturesError(InputError):
    """A photo world was given no photographs."""


@dataclass(frozen=True)
class Outcome:
    scenario: str
    seed: int
    passed: bool
    """Whether every expectation was met."""
    ticks: int
    ended: Ending
    targets: int
    found: int
    reports: int
    false_reports: int
    expectations: tuple[Verdict, ...]


class Simulation:
    """A scenario with its world and model loaded, to run for any number of seeds. `eyes` replace the model."""

    def __init__(self, scenario: Scenario, eyes: Eyes | None = None) -> None:
        self.scenario = scenario
        self.world = _make_world(scenario)
        self.eyes = eyes or _make_eyes(scenario)
        self._events: defaultdict[int, list[Event]] = defaultdict(list)
        for event in [*(Event(1, add=fact) for fact in scenario.facts), *scenario.events]:
            self._events[max(1, event.at)].append(event)

    def run(self, seed: int | None = None, observers: Sequence[Observer] = (), engine: Engine | None = None) -> Outcome:
        """With no observer, no record is made. A run that breaks gives its observers an end record with the error."""
        settings = self.scenario.settings
        seed = settings.seed if seed is None else seed
        if seed < 0:
            raise InputError(f"a seed must be 0 or more, not {seed}.")
        try:
            outcome = self._play(seed, observers, engine)
        except ExgateError as error:
            _tell(observers, end_record(error=str(error)))
            raise
        _tell(observers, end_record(outcome=asdict(outcome)))
        return outcome

    def _play(self, seed: int, observers: Sequence[Observer], engine: Engine | None) -> Outcome:
        scenario, settings, world = self.scenario, self.scenario.settings, self.world
        observation, _ = world.reset(seed=seed)
        agent = Agent(scenario.program, self.eyes, settings.agent, record=bool(observers), engine=engine)
        adapter = CameraAdapter(world) if isinstance(world, PanoramaWorld) else GridAdapter(world)
        judge = Judge(scenario.expectations)
        if observers:
            about = {"scenario": scenario.name, "seed": seed, "settings": settings.model_dump(mode="json")}
            _tell(observers, header_record(scenario.program, **about, world=world.describe()))

        for count in range(1, settings.max_ticks + 1):
            events, frame = self._events.get(count, ()), observation["frame"]
            try:
                actions = agent.step(
                    frame,
                    [*adapter.facts(observation), *(event.add for event in events if event.add)],
                    withdraw=[event.remove for event in events if event.remove],
                    seconds=settings.seconds_per_tick,
                )
            except ExgateError as error:
                raise _at_tick(count, error) from None
            assert agent.last is not None
            facts = []
            try:
                observation, *_, info = world.step(adapter.command(actions))
                facts = info["facts"]
            except RunError as error:
                raise _at_tick(count, error) from None
            finally:
                if observers:
                    _tell(observers, tick_record(agent.last, frame, world=facts))
            judge.watch(agent, facts)
            if halted := agent.last.halted:
                break

        verdicts = judge.verdicts()
        passed = all(verdict.passed for verdict in verdicts)
        ended: Ending = "halt" if halted else "max_ticks"
        return Outcome(scenario.name, seed, passed, count, ended, **asdict(world.score), expectations=verdicts)


def _tell(observers: Sequence[Observer], record: Record) -> None:
    for observer in observers:
        observer(record)


def _at_tick(count: int, error: ExgateError) -> ExgateError:
    kind = InputError if isinstance(error, InputError) else RunError
    return kind(f"in tick {count}, {error.message}", error.where)


def _make_world(scenario: Scenario) -> GridWorld | PanoramaWorld:
    settings, node = scenario.settings.world, scenario.root.value["world"]
    if isinstance(settings, RubbleSettings):
        return RubbleWorld(settings)
    if settings.pictures is None:
        raise NoPicturesError(
            f"{scenario.name} needs photographs, and exgate ships none. Give some with one of these:\n"
            "  --set world.pictures=cifar10   downloads CIFAR-10 once (170 MB; needs the 'train' extra)\n"
            "  --set world.pictures=PATH      a .npz file, a folder of classes, or torchvision's CIFAR-10 folder"
        )
    with blaming(node.value["pictures"]):
        dataset = load_dataset(settings.pictures, min_pictures=0)
        if isinstance(settings, PanoramaSettings):
            return PanoramaWorld(settings, dataset, scenario.card.categories)
        return PhotoWorld(settings, dataset, scenario.card.side, scenario.card.categories)


def _make_eyes(scenario: Scenario) -> Eyes:
    settings = scenario.settings.perception
    # One thread, so that sums are taken in the same order on every run.
    return (Searcher if settings.search else Perception).load(
        settings.model,
        attention=settings.attention,
        runtime=settings.runtime,
        false_alarms=settings.false_alarms,
        threads=1,
    )
