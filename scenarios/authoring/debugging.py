"""What the debugger can step through: a rule file, one of its tests, or a scenario."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from exgate.agent.explain.choices import Choices
from exgate.agent.explain.explainer import AgentExplainer
from exgate.agent.seeing.eyes import Eyes
from exgate.agent.testing.bench import bench_for
from exgate.agent.trace.records import Record
from exgate.errors import InputError, Location, suggest
from exgate.perception.percept import Percept
from exgate.scenarios.authoring.project import File, Project
from exgate.scenarios.files.finding import FILE_NAME
from exgate.symbolic.debug.debugger import Subject
from exgate.symbolic.engine.engine import Engine
from exgate.symbolic.explain.causes import DEPTH
from exgate.symbolic.explain.explainer import Explainer
from exgate.symbolic.explain.history import History
from exgate.symbolic.language.document import Node
from exgate.symbolic.language.functions import load_plugins
from exgate.symbolic.language.program import Program
from exgate.symbolic.testing.cases import MAX_TICKS, Case, case_name, read_case


def subject_for(
    target: str,
    plugins: Sequence[str] = (),
    test: str | None = None,
    seed: int | None = None,
    overrides: Sequence[str] = (),
) -> Subject:
    """A folder stands for its scenario, unless a test is named."""

    def project() -> Project:
        return Project([target], load_plugins(plugins))

    if test is None and (Path(target).is_dir() or next(iter(project().files.values())).is_scenario):
        return _Scenario(target, plugins, seed, overrides)
    if seed is not None or overrides:
        raise InputError(f"--seed and --set are for a scenario, such as a folder with a {FILE_NAME}.")
    return _Rules(project, test)


class _Rules:
    """Its ticks go on past the end of a test."""

    def __init__(self, project: Callable[[], Project], test: str | None) -> None:
        self._project = project
        self._test = test
        self._case = Case("", Location(""), [], [], 0, 1.0, [])
        self.last_tick: int | None = None

    def load(self) -> Program:
        project = self._project()
        if self._test is None:
            return project.load(next(iter(project.files.values()))).sound()
        file, node = _find_test(project, self._test)
        program = project.load(file).sound()
        self._loaded_case = read_case(node, program)
        return program

    def begin(self) -> None:
        if self._test is not None:
            self._case, self.last_tick = self._loaded_case, self._loaded_case.ticks

    def play(self, engine: Engine) -> None:
        self._bench = bench_for(engine)
        deque(self._bench.play(self._case._replace(ticks=MAX_TICKS)), maxlen=0)

    def explainer(self, program: Program, history: History) -> Explainer:
        return self._bench.explainer(history, DEPTH)


def _find_test(project: Project, name: str) -> tuple[File, Node]:
    if error := next((file.error for file in project.files.values() if file.error), None):
        raise error
    tests = {case_name(node): (file, node) for file in project.files.values() for node in file.items("tests")}
    fitting = [name] if name in tests else [other for other in tests if name.casefold() in other.casefold()]
    if len(fitting) != 1:
        problem = f"{len(fitting)} tests have '{name}' in their names." if fitting else f"there is no test '{name}'."
        raise InputError(problem + (suggest("", fitting) if fitting else suggest(name, tests)))
    return tests[fitting[0]]


class _RememberingEyes:
    """Going back plays a run again, and the network need not see the same frames twice."""

    def __init__(self, eyes: Eyes) -> None:
        self._eyes = eyes
        self.eyes = getattr(eyes, "eyes", eyes)  # where captions and answers find the model's categories and backbone
        self._answers: dict[tuple[bytes, str], Sequence[Percept]] = {}

    def see(self, frame: Any, cue: Any = None, **search: Any) -> Sequence[Percept]:
        if (key := (frame.tobytes(), repr((cue, search)))) not in self._answers:
            self._answers[key] = self._eyes.see(frame, cue, **search)
        return self._answers[key]


class _Scenario:
    last_tick: int | None = None

    def __init__(self, target: str, plugins: Sequence[str], seed: int | None, overrides: Sequence[str]) -> None:
        self._target, self._plugins, self._seed, self._overrides = target, plugins, seed, overrides
        self._choices: dict[int, Choices] = {}

    def load(self) -> Program:
        from exgate.scenarios import load_scenario

        functions = load_plugins(self._plugins)
        self._loaded = load_scenario(self._target, self._overrides, functions=functions, seed=self._seed)
        return self._loaded.program

    def begin(self) -> None:
        from exgate.scenarios import Simulation
        from exgate.scenarios.worlds.plugins import load_adapters

        self._simulation = Simulation(self._loaded, adapters=load_adapters(self._plugins))
        if eyes := self._simulation.eyes:
            self._simulation.eyes = _RememberingEyes(eyes)

    def play(self, engine: Engine) -> None:
        self._choices = {}
        self._simulation.run(self._seed, [self._observe], engine)

    def _observe(self, record: Record) -> None:
        if record["kind"] == "tick":
            self._choices[record["tick"]] = Choices.of_record(record)

    def explainer(self, program: Program, history: History) -> Explainer:
        return AgentExplainer(program, history, self._choices)
