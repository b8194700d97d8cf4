"""Runs a project's tests. Each runs with the rules of its own file and of all that the file includes."""

from __future__ import annotations

import os
from time import perf_counter
from typing import TYPE_CHECKING

from exgate.errors import ExgateError, InputErrors, Location
from exgate.scenarios.authoring.passes import recall, remember
from exgate.scenarios.authoring.project import File, Project, names_in
from exgate.symbolic.language.document import Node
from exgate.symbolic.language.program import Program
from exgate.symbolic.testing.cases import case_name, case_place, read_case
from exgate.symbolic.testing.coverage import Coverage
from exgate.symbolic.testing.reach import Reach
from exgate.symbolic.testing.results import Failure, Report, Result

if TYPE_CHECKING:
    from exgate.symbolic.testing.bench import Bench

MAX_FIRINGS = 100_000  # in one run of one test, so that a loop fails within a second or two


class Suite:
    """With `remembers`, a file whose tests have passed is skipped until it, or what it includes, changes."""

    def __init__(self, project: Project, max_firings: int = MAX_FIRINGS, *, remembers: bool = False) -> None:
        self.project = project
        self._max_firings = max_firings
        self._remembers = remembers and not project.functions  # a plug-in can depend on anything
        self._setting = [max_firings, sorted(project.files)]
        self._benches: dict[Program, Bench] = {}
        self._report = Report([], Reach({}, {}))
        self._counted: set[str] = set()

    def run_test(self, file: File, node: Node, coverage: Coverage | None = None) -> Result:
        # These take a tenth of a run in which every test is remembered.
        from exgate.agent.testing.bench import bench_for
        from exgate.symbolic.engine.engine import Engine
        from exgate.symbolic.testing.judging import judge

        name, where, start = case_name(node), case_place(node), perf_counter()
        try:
            program = self.project.load(file).sound()
            if program not in self._benches:
                self._benches[program] = bench_for(Engine(program, max_firings=self._max_firings, record=True))
            failures, history = judge(read_case(node, program), self._benches[program])
        except ExgateError as error:
            return Result(name, where, "error", _failures(error), perf_counter() - start)
        if coverage:
            coverage.add(history)
        return Result(name, where, "failed" if failures else "passed", tuple(failures), perf_counter() - start)

    def run(self, only: str = "") -> Report:
        """`only` picks the tests whose names hold that text."""
        for file in self.project.files.values():
            if nodes := [node for node in file.items("tests") if only.casefold() in case_name(node).casefold()]:
                self._counted.add(os.path.realpath(file.name))
                self._run_file(file, nodes, remembers=self._remembers and not only)
        for file in self.project.roots(self._counted):
            if not file.is_scenario or self.project.reach(file) - self._counted != {os.path.realpath(file.name)}:
                self._run_file(file, [], remembers=False)  # its rules count, though nothing tests them
        return self._report

    def _run_file(self, file: File, nodes: list[Node], *, remembers: bool) -> None:
        results, total = self._report
        if earlier := remembers and recall(file.name, self._setting):
            results += [Result(case_name(node), case_place(node), "passed", is_remembered=True) for node in nodes]
            total.merge(earlier.reach)
            self._counted.update(map(os.path.realpath, earlier.files))
            return
        program, errors = self.project.load(file)
        if errors or not program:
            self._refuse(file, InputErrors(errors), has_tests=bool(nodes))
            return
        own = names_in(program, self.project.files)
        self._counted.update(own.values())
        coverage = Coverage(program, own)
        results += (fresh := [self.run_test(file, node, coverage) for node in nodes])
        total.merge(reach := coverage.reach())
        if remembers and not any(result.failures for result in fresh):
            remember(file.name, program.sources["texts"] | {file.name: nodes[0].document.text}, self._setting, reach)

    def _refuse(self, file: File, error: InputErrors, *, has_tests: bool) -> None:
        """A file that does not load is one result. An error in a file that several include is told once."""
        told = {failure for result in self._report.results if result.status == "error" for failure in result.failures}
        failures = [failure for failure in _failures(error) if failure not in told]
        if has_tests and not failures:
            failures = [Failure("it includes a file that has the errors above.", Location(file.name))]
        if failures:
            self._report.results.append(Result("the rules load", Location(file.name, 1), "error", tuple(failures)))


def _failures(error: ExgateError) -> tuple[Failure, ...]:
    errors = error.errors if isinstance(error, InputErrors) else [error]
    return tuple(Failure(one.message, one.where) for one in errors)
