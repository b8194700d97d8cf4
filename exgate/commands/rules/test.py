"""`exgate rules test`: runs the `tests:` of rule files."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from exgate.collector import seldom_collecting
from exgate.commands.output import print_error, print_json, print_text
from exgate.commands.rules.quick import parser_for
from exgate.errors import ExgateError, InputError, Location

if TYPE_CHECKING:
    from exgate.symbolic.testing.results import Report

SUMMARY = "Run the tests in rule files, and show which rules and conditions they did not reach."
MOST_GAPS = 25


def main(arguments: list[str]) -> int:
    parser = parser_for("test", SUMMARY)
    parser.add_argument("-k", "--only", default="", metavar="TEXT", help="run only tests with this in their name")
    parser.add_argument("--junit", type=Path, metavar="FILE", help="also write the results as JUnit XML")
    parser.add_argument("--watch", action="store_true", help="run again whenever a file is saved")
    parser.add_argument("--full-coverage", action="store_true", help="fail unless all rules and conditions are reached")
    parser.add_argument("--fresh", action="store_true", help="also run tests that passed and have not changed since")
    parser.add_argument("--max-firings", type=int, metavar="N", help="fail a run that takes more")
    options = parser.parse_intermixed_args(arguments)
    if options.max_firings is not None and options.max_firings < 1:
        parser.error("--max-firings must be at least 1")
    if not options.watch:
        return 0 if _run(options, set()) else 1
    try:
        _watch(options)
    except KeyboardInterrupt:
        return 0


@seldom_collecting()
def _run(options: Namespace, read: set[str]) -> bool:
    """Adds the names of the project's files to `read`."""
    from exgate.scenarios.authoring.ahead import parsing_ahead

    with parsing_ahead(options.targets):
        from exgate.scenarios.authoring.project import Project
        from exgate.scenarios.authoring.suite import Suite
        from exgate.scenarios.authoring.workers import usable_workers
        from exgate.symbolic.language.functions import load_plugins

        project, only = Project(options.targets, load_plugins(options.plugin)), options.only

    read.update(file.name for file in project.files.values())
    report = Suite(project, options.max_firings, remembers=not options.fresh, workers=usable_workers()).run(only)
    if not report.results:
        raise InputError(f"no test has '{only}' in its name." if only else "there are no `tests:` in these files.")
    if options.junit:
        _write_junit(report, options.junit)
    passed = report.passed and not (options.full_coverage and report.coverage.gaps())
    if options.json:
        print_json(report.to_json() | {"passed": passed})
    else:
        print_text(_account(report, with_coverage=options.full_coverage or not only))
    return passed


def _watch(options: Namespace) -> NoReturn:
    from exgate.scenarios.authoring.watching import stamps, wait_for_change

    watched = {*options.targets, *options.plugin}
    while True:
        before = stamps(watched)
        try:
            _run(options, watched)
        except ExgateError as error:
            print_error(error)
        sys.stdout.flush()
        before = stamps(watched) | before  # a file that was saved during the run counts as changed
        print_error("Watching for changes. Press Ctrl-C to stop.\n")
        wait_for_change(watched, before)


def _write_junit(report: Report, path: Path) -> None:
    from exgate.atomic import replacing

    if path.exists() and path.stat().st_size:
        with path.open("rb") as file:
            if b"<testsuite" not in file.read(500):
                raise InputError("this file exists and is not JUnit XML. Choose another.", Location(str(path)))
    with replacing(path) as file:
        file.write(report.to_junit())


def _account(report: Report, *, with_coverage: bool) -> str:
    from exgate.symbolic.language.spelling import counted

    statuses = [result.status for result in report.results]
    lines = [
        f"{'FAILED' if result.status == 'failed' else 'ERROR'}: {result.name}\n{result.account}\n"
        for result in report.results
        if result.failures
    ]
    if with_coverage and "error" not in statuses:
        coverage = report.coverage
        gaps = coverage.gaps() if report.passed else []
        lines += [
            f"{gap.where}: no test reaches " + (f"`{gap.condition}` in " if gap.condition else "the rule ") + gap.rule
            for gap in gaps[:MOST_GAPS]
        ]
        lines += [f"... and {len(gaps) - MOST_GAPS} more, which --json lists."] * (len(gaps) > MOST_GAPS)
        rules, conditions = coverage.rules, coverage.conditions
        lines.append(
            f"Reached {rules.reached} of {counted(rules.total, 'rule')} and "
            f"{conditions.reached:,} of {counted(conditions.total, 'condition')}."
        )
    unchanged = sum(result.is_remembered for result in report.results)
    counts = [
        f"{statuses.count('passed')} passed" + f" ({unchanged} unchanged since they last ran)" * bool(unchanged),
        f"{statuses.count('failed')} failed" * ("failed" in statuses),
    ]
    counts += [counted(statuses.count("error"), "error")] * ("error" in statuses)
    return "\n".join([*lines, f"{', '.join(filter(None, counts))}."])
