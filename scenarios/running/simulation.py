"""Runs a scenario's agent in its world."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from exgate.agent import Agent, Eyes
from exgate.agent.trace.records import Record, end_record, header_record, tick_record
from exgate.agent.trace.writing import Observer
from exgate.errors import ExgateError, InputError, RunError
from exgate.scenarios.files.loader import Scenario, blaming
from exgate.scenarios.running.equipment import Equipment
from exgate.scenarios.running.events import Timetable
from exgate.scenarios.running.expectations import Judge
from exgate.scenarios.running.faults import Faults
from exgate.scenarios.running.idle_looks import UNDRAWN, ignores_the_floor, leave_the_floor_undrawn
from exgate.scenarios.running.outcome import Ending, Outcome
from exgate.scenarios.running.watching import Watch
from exgate.scenarios.worlds.base import NoPicturesError
from exgate.scenarios.worlds.contract import Adapter, Episode, guarding
from exgate.symbolic import Engine


class Simulation:
    """A scenario with its data and model loaded, to run for any number of seeds.

    `eyes` replace the model, and `adapters` are those that a `gymnasium` world can name. Several simulations can share
    one `equipment`, which then holds the adapters.
    """

    def __init__(
        self,
        scenario: Scenario,
        eyes: Eyes | None = None,
        adapters: Sequence[type[Adapter]] = (),
        *,
        equipment: Equipment | None = None,
    ) -> None:
        self.scenario = scenario
        self._equipment = equipment or Equipment(adapters)
        self._idle: list[Engine] = []
        self._ignores_the_floor = ignores_the_floor(scenario)
        self._make_world(scenario).env.close()  # bad data fails here, and not in a run
        perception = scenario.settings.perception
        if perception and perception.stand_in:
            with blaming(scenario.root.value["perception"].value["stand_in"]):
                self._equipment.survey(scenario, perception)
        self._own_eyes = None if eyes or not perception else self._equipment.eyes(perception)
        self.eyes = eyes or self._own_eyes

    def start(self, seed: int) -> Episode:
        """The world of a seed, with no agent."""
        return Episode(self._make_world(self.scenario.for_seed(seed)), seed)

    def run(
        self,
        seed: int | None = None,
        observers: Sequence[Observer] = (),
        engine: Engine | None = None,
        *,
        quantiles: Mapping[str, float] | None = None,
        folder: Path | None = None,
    ) -> Outcome:
        """With no observer, no record is made. A run that breaks gives its observers an end record with the error.

        `quantiles` place random parameters from 0 to 1 in their distributions, in place of the seed's own draws.
        A world that makes a report of its own writes it into `folder`.
        """
        seed = self.scenario.settings.seed if seed is None else seed
        if seed < 0:
            raise InputError(f"a seed must be 0 or more, not {seed}.")
        scenario = self.scenario.for_seed(seed, quantiles)
        # An engine that is used again keeps its compiled rules.
        is_lent = engine is None and not observers and scenario.program is self.scenario.program
        if is_lent:
            engine = self._idle.pop() if self._idle else Engine(scenario.program)
        elif engine and scenario.program is not self.scenario.program:
            raise InputError("the rules' parameters are random, so load the scenario with the engine's `seed`.")
        try:
            outcome = self._play(scenario, seed, observers, engine, folder)
        except ExgateError as error:
            _tell(observers, end_record(error=str(error)))
            raise
        if is_lent and engine:
            engine.reset()
            self._idle.append(engine)
        if observers:
            _tell(observers, end_record(outcome=asdict(outcome)))
        return outcome

    def _play(
        self, scenario: Scenario, seed: int, observers: Sequence[Observer], engine: Engine | None, folder: Path | None
    ) -> Outcome:
        settings, eyes = scenario.settings, self.eyes
        perception, adapter, faults = settings.perception, self._make_world(scenario), Faults(scenario, seed)
        if perception and eyes is self._own_eyes:
            eyes = self._equipment.eyes(perception)
        if perception and perception.stand_in:
            self._equipment.survey(scenario, perception).stand_in_for(adapter, seed)
        if not observers and self.eyes is self._own_eyes and self._ignores_the_floor:
            leave_the_floor_undrawn(adapter)
        consultant = self._equipment.consultant(scenario, eyes)
        agent = Agent(
            scenario.program,
            faults.mislead(eyes),
            settings.agent,
            record=bool(observers),
            engine=engine,
            consultant=consultant,
        )
        with closing(Episode(adapter, seed)) as episode:
            if observers:
                about: dict[str, Any] = {"scenario": scenario.name, "seed": seed, "parameters": scenario.draw.values}
                given = settings.model_copy(update={"seed": seed}).model_dump(mode="json")
                _tell(observers, header_record(agent, **about, settings=given, world=episode.describe()))
            run = _Run(scenario, agent, episode, faults, observers)
            while run.ended is None:
                self._equipment.pulse()
                run.tick(episode.frame if (eyes or consultant) and episode.frame is not UNDRAWN else None)
            if folder:
                with guarding("the world broke"):
                    adapter.write(folder)
            return run.outcome(seed)

    def _make_world(self, scenario: Scenario) -> Adapter:
        world, node = scenario.settings.world, scenario.root.value["world"]
        try:
            return world.make(self._equipment.supplies(scenario))
        except NoPicturesError:
            raise
        except InputError:
            with blaming(next((node.value[key] for key in world.paths if key in node.value), node)):
                raise


class _Run:
    def __init__(
        self, scenario: Scenario, agent: Agent, episode: Episode, faults: Faults, observers: Sequence[Observer]
    ) -> None:
        self.ended: Ending | None = None
        self._scenario, self._agent, self._episode = scenario, agent, episode
        self._faults, self._observers = faults, observers
        self._count = 0
        self._now = Watch(scenario.script, agent, episode)
        self._timetable = Timetable(scenario.script)
        self._judges = [Judge(one, scenario.settings.max_ticks) for one in scenario.script.expectations]

    def tick(self, frame: Any) -> None:
        self._count += 1
        try:
            self._step(frame)
        except ExgateError as error:
            kind = InputError if isinstance(error, InputError) else RunError
            raise kind(f"in tick {self._count}, {error.message}", error.where) from None
        self._now.update()
        self._timetable.watch(self._now)
        for judge in self._judges:
            judge.watch(self._now)
        if self._agent.last and self._agent.last.halted:
            self.ended = "halt"
        elif self._episode.ended or self._count == self._scenario.settings.max_ticks:
            self.ended = "world" if self._episode.ended else "max_ticks"

    def _step(self, frame: Any) -> None:
        agent, episode, faults = self._agent, self._episode, self._faults
        events, lapse = self._timetable.take(self._count), getattr(episode.adapter, "lapse", None)
        seconds = self._scenario.settings.seconds_per_tick if lapse is None else lapse  # a recording has its own clock
        for event in events:
            faults.change(event.faults)
        frame, before = faults.spoil(frame, self._count), agent.last
        about: dict[str, Any] = {"world": [], "broken": True}
        try:
            actions = agent.step(
                frame,
                [*episode.facts, *(event.add for event in events if event.add)],
                withdraw=[event.remove for event in events if event.remove],
                seconds=seconds,
                age=faults.age * seconds,
            )
            del about["broken"]
            episode.step(actions)
            about["world"] = episode.truth
        finally:
            if self._observers and agent.last and agent.last is not before:
                about |= {"faults": faults.struck} if faults.struck else {}
                _tell(self._observers, tick_record(agent.last, frame, **about))

    def outcome(self, seed: int) -> Outcome:
        assert self.ended is not None
        scenario, now, score = self._scenario, self._now, self._episode.score()
        verdicts = tuple(judge.verdict(now) for judge in self._judges)
        return Outcome(
            scenario.name,
            seed,
            all(verdict.passed for verdict in verdicts),
            self._count,
            self.ended,
            score.targets,
            score.found,
            score.reports,
            score.false_reports,
            score.lures,
            score.false_alarms,
            reward=self._episode.reward,
            stand_in=bool(scenario.settings.perception and scenario.settings.perception.stand_in),
            parameters=scenario.draw.values,
            metrics={name: now.metric(name) for name in scenario.script.metrics},
            scores={name: now.metric(name) for name in scenario.script.scores},
            expectations=verdicts,
        )


def _tell(observers: Sequence[Observer], record: Record) -> None:
    for observer in observers:
        observer(record)
