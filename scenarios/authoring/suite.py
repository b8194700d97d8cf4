"""Runs a project's tests. Each runs with the rules of its own file and of all that the file includes."""

from __future__ import annotations

import os
from time import perf_counter

from exgate.agent.testing.bench import bench_for
from exgate.errors import ExgateError, InputErrors, Location
from exgate.scenarios.authoring.project import File, Project, names_in
from exgate.symbolic.engine.engine import Engine
from exgate.symbolic.language.document import Node
from exgate.symbolic.language.program import Program
from exgate.symbolic.testing.bench import Bench
from exgate.symbolic.testing.cases import case_name, case_place, read_case
from exgate.symbolic.testing.coverage import Coverage
from exgate.symbolic.testing.judging import Failure, judge
from exgate.symbolic.testing.results import Report, Result

MAX_FIRINGS = 100_000  # in one run of one test, so that a loop fails within a second or two


class Suite:
    def __init__(self, project: Project, max_firings: int = MAX_FIRINGS) -> None:
        self.project = project
        self.coverage = Coverage()
        self._max_firings = max_firings
        self._benches: dict[Program, Bench] = {}
        self._counted: set[str] = set()

    def _count(self, program: Program) -> None:
        own = names_in(program, self.project.files)
        self.coverage.count(program, own)
        self._counted.update(own.values())

    def run_test(self, file: File, node: Node) -> Result:
        name, where, start = case_name(node), case_place(node), perf_counter()
        try:
            program = self.project.load(file).sound()
            if program not in self._benches:
                self._count(program)
                self._benches[program] = bench_for(Engine(program, max_firings=self._max_firings, record=True))
            failures, history = judge(read_case(node, program), self._benches[program])
        except ExgateError as error:
            return Result(name, where, "error", _failures(error), perf_counter() - start)
        self.coverage.add(program, history)
        return Result(name, where, "failed" if failures else "passed", tuple(failures), perf_counter() - start)

    def run(self, only: str = "") -> Report:
        """`only` picks the tests whose names hold that text. A file that does not load is one result."""
        results = []
        for file in self.project.files.values():
            if nodes := [node for node in file.items("tests") if only.casefold() in case_name(node).casefold()]:
                self._counted.add(os.path.realpath(file.name))
                if errors := self.project.load(file).errors:
                    results.append(_unloadable(file, InputErrors(errors), results))
                else:
                    results += [self.run_test(file, node) for node in nodes]
        for file in self.project.roots(self._counted):
            if file.is_scenario and self.project.reach(file) - self._counted == {os.path.realpath(file.name)}:
                continue  # it has no rules that are not counted yet
            program, errors = self.project.load(file)
            if program and not errors:
                self._count(program)
            elif (result := _unloadable(file, InputErrors(errors), results)).failures:
                results.append(result)
        return Report(results, self.coverage)


def _failures(error: ExgateError) -> tuple[Failure, ...]:
    return tuple(
        Failure(one.message, one.where) for one in (error.errors if isinstance(error, InputErrors) else [error])
    )


def _unloadable(file: File, error: InputErrors, earlier: list[Result]) -> Result:
    """An error in a file that several include is told once."""
    told = {failure for result in earlier if result.status == "error" for failure in result.failures}
    failures = [failure for failure in _failures(error) if failure not in told]
    if file.items("tests") and not failures:
        failures = [Failure("it includes a file that has the errors above.", Location(file.name))]
    return Result("the rules load", Location(file.name, 1), "error", tuple(failures))
