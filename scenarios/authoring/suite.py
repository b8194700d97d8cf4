"""Runs a project's tests. Each runs with the rules of its own file and of all that the file includes."""

from __future__ import annotations

import os
from functools import partial
from time import perf_counter
from typing import NamedTuple

from exgate.agent.testing.bench import bench_for
from exgate.errors import ExgateError, InputErrors, Location
from exgate.scenarios.authoring.passes import recall, remember
from exgate.scenarios.authoring.project import File, Project, names_in
from exgate.scenarios.authoring.workers import in_parallel
from exgate.symbolic.engine.engine import Engine
from exgate.symbolic.engine.limits import MAX_FIRINGS_ATTENDED
from exgate.symbolic.explain.history import History
from exgate.symbolic.language.document import Node
from exgate.symbolic.language.program import Program
from exgate.symbolic.testing.bench import Bench
from exgate.symbolic.testing.cases import case_name, case_place, read_case
from exgate.symbolic.testing.coverage import Coverage, Reached
from exgate.symbolic.testing.judging import judge
from exgate.symbolic.testing.reach import Reach
from exgate.symbolic.testing.results import Failure, Report, Result

LEAST_SHARE = 15  # tests, below which a worker costs more than it saves
OVERSIZED = 1.4  # times a worker's fair share of all tests


class _Batch(NamedTuple):
    """The files that share one program, and their tests."""

    files: list[File]
    tests: list[tuple[File, Node]]


class _Outcome(NamedTuple):
    results: list[Result]
    reach: Reach
    read: list[str]
    """The names of the files whose rules have now been counted."""
    load_failures: tuple[Failure, ...] = ()


class Suite:
    """With `remembers`, a file whose tests have passed is skipped until it, or what it includes, changes.

    The report is the same for any number of `workers`.
    """

    def __init__(
        self, project: Project, max_firings: int | None = None, *, remembers: bool = False, workers: int = 1
    ) -> None:
        self.project = project
        self._max_firings = max_firings or MAX_FIRINGS_ATTENDED
        # A plug-in can depend on anything, and can hold what must not be forked.
        self._remembers = remembers and not project.functions
        self._workers = 1 if project.functions else workers
        self._setting = [self._max_firings, sorted(project.files)]
        self._benches: dict[Program, Bench] = {}

    def run_test(self, file: File, node: Node) -> Result:
        return self._play(file, node)[0]

    def _covering(self, file: File, node: Node, coverage: Coverage) -> tuple[Result, Reached]:
        result, history = self._play(file, node)
        return result, coverage.add(history) if history else {}

    def _play(self, file: File, node: Node) -> tuple[Result, History | None]:
        name, where, start = case_name(node), case_place(node), perf_counter()
        try:
            program = self.project.load(file).sound()
            failures, history = judge(read_case(node, program), self._bench(program))
        except ExgateError as error:
            return Result(name, where, "error", _failures(error), perf_counter() - start), None
        return Result(name, where, "failed" if failures else "passed", tuple(failures), perf_counter() - start), history

    def _bench(self, program: Program) -> Bench:
        if program not in self._benches:
            engine = Engine(program, max_firings=self._max_firings, record=True, quick_start=True)
            self._benches[program] = bench_for(engine)
        return self._benches[program]

    def run(self, only: str = "") -> Report:
        """`only` picks the tests whose names hold that text."""
        project = self.project
        by_program: dict[object, _Batch] = {}
        for file in project.files.values():
            if nodes := [node for node in file.items("tests") if only.casefold() in case_name(node).casefold()]:
                batch = by_program.setdefault(file.program_key, _Batch([], []))
                batch.files.append(file)
                batch.tests.extend((file, node) for node in nodes)
        report, batches = Report([], Reach({}, {})), list(by_program.values())
        counted: set[str] = set()
        for batch, outcome in zip(batches, self._run_all(batches, self._remembers and not only), strict=True):
            _add(report, batch, outcome)
            counted.update(map(os.path.realpath, [*outcome.read, *(file.name for file in batch.files)]))
        for file in project.roots(counted):
            if not file.is_scenario or project.reach(file) - counted != {os.path.realpath(file.name)}:
                batch = _Batch([file], [])  # its rules count, though nothing tests them
                _add(report, batch, outcome := self._run_batch(batch, remembers=False))
                counted.update(map(os.path.realpath, outcome.read))
        return report

    def _run_all(self, batches: list[_Batch], remembers: bool) -> list[_Outcome]:
        """Workers take whole batches, so that each program is loaded once. They share a batch that is large."""
        known = [self._recall(batch) if remembers else None for batch in batches]
        waiting = [batch for batch, outcome in zip(batches, known, strict=True) if not outcome]
        tests = sum(len(batch.tests) for batch in waiting)
        workers = max(1, min(self._workers, tests // LEAST_SHARE))
        largest = OVERSIZED * tests / workers
        run = partial(self._run_batch, remembers=remembers)
        small = iter(in_parallel(run, [batch for batch in waiting if len(batch.tests) <= largest], workers))
        return [
            outcome or (next(small) if len(batch.tests) <= largest else run(batch, workers))
            for batch, outcome in zip(batches, known, strict=True)
        ]

    def _recall(self, batch: _Batch) -> _Outcome | None:
        if not (earlier := recall(batch.files[0].name, self._setting)):
            return None
        if not all(file.name in earlier.files for file in batch.files):
            return None
        results = [Result(case_name(node), case_place(node), "passed", is_remembered=True) for _, node in batch.tests]
        return _Outcome(results, earlier.reach, earlier.files)

    def _run_batch(self, batch: _Batch, workers: int = 1, *, remembers: bool) -> _Outcome:
        program, errors = self.project.load(batch.files[0])
        if errors or not program:
            return _Outcome([], Reach({}, {}), [], _failures(InputErrors(errors)))
        coverage = Coverage(program, names_in(program, self.project.files))
        results = []
        for result, reached in in_parallel(lambda test: self._covering(*test, coverage), batch.tests, workers):
            results.append(result)
            coverage.note(reached)
        texts = program.sources["texts"] | {file.name: node.document.text for file, node in batch.tests}
        reach = coverage.reach()
        if remembers and not any(result.failures for result in results):
            remember(batch.files[0].name, texts, self._setting, reach)
        return _Outcome(results, reach, list(texts))


def _add(report: Report, batch: _Batch, outcome: _Outcome) -> None:
    """A file that does not load is one result. An error in a file that several include is told once."""
    report.results.extend(outcome.results)
    report.coverage.merge(outcome.reach)
    for file in batch.files if outcome.load_failures else ():
        told = {failure for result in report.results if result.status == "error" for failure in result.failures}
        failures = [failure for failure in outcome.load_failures if failure not in told]
        if batch.tests and not failures:
            failures = [Failure("it includes a file that has the errors above.", Location(file.name))]
        if failures:
            report.results.append(Result("the rules load", Location(file.name, 1), "error", tuple(failures)))


def _failures(error: ExgateError) -> tuple[Failure, ...]:
    errors = error.errors if isinstance(error, InputErrors) else [error]
    return tuple(Failure(one.message, one.where) for one in errors)
