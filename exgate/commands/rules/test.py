"""`exgate rules test`: runs the `tests:` of rule files."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from exgate.commands.output import JsonOption, print_error, print_json, print_text
from exgate.commands.rules.options import PluginOption, Targets
from exgate.errors import ExgateError, InputError, Location

if TYPE_CHECKING:
    from exgate.symbolic.testing.results import Report

MOST_GAPS = 25

app = typer.Typer()


@app.command("test")
def run_tests(
    targets: Targets = None,
    only: Annotated[str, typer.Option("--only", "-k", metavar="TEXT", help="Only tests with this in their name.")] = "",
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the results as JUnit XML.")] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Run again whenever a file is saved.")] = False,
    full_coverage: Annotated[
        bool, typer.Option("--full-coverage", help="Fail unless the tests reach every rule and condition.")
    ] = False,
    max_firings: Annotated[int, typer.Option(min=1, help="Stop a run that has not settled by then.")] = 100_000,
    plugin: PluginOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the tests in rule files, and show which rules and conditions they did not reach."""
    from exgate.scenarios.authoring.project import Project
    from exgate.scenarios.authoring.suite import Suite
    from exgate.symbolic.language.functions import load_plugins

    watched = dict.fromkeys([*(targets or ["."]), *(plugin or ())])

    def once() -> bool:
        project = Project(targets or ["."], load_plugins(plugin or ()))
        watched.update(dict.fromkeys(file.name for file in project.files.values()))
        report = Suite(project, max_firings).run(only)
        if not report.results:
            raise InputError(f"no test has '{only}' in its name." if only else "there are no `tests:` in these files.")
        if junit:
            _write_junit(report, junit)
        passed = report.passed and not (full_coverage and report.coverage.gaps())
        if as_json:
            print_json(report.to_json() | {"passed": passed})
        else:
            print_text(_account(report, with_coverage=full_coverage or not only))
        return passed

    if not watch:
        raise typer.Exit(0 if once() else 1)

    from exgate.scenarios.authoring.watching import stamps, wait_for_change

    while True:
        before = stamps(watched)
        try:
            once()
        except ExgateError as error:
            print_error(error)
        sys.stdout.flush()
        print_error("Watching for changes. Press Ctrl-C to stop.\n")
        known = set(before)
        before |= {path: stamp for path, stamp in stamps(watched).items() if path not in known}
        wait_for_change(list(watched), before)


def _write_junit(report: Report, path: Path) -> None:
    import safer

    if path.exists() and path.stat().st_size:
        with path.open("rb") as file:
            if b"<testsuite" not in file.read(500):
                raise InputError("this file exists and is not JUnit XML. Choose another.", Location(str(path)))
    with safer.open(path, "wb", temp_file=True, make_parents=True) as file:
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
            f"{conditions.reached} of {counted(conditions.total, 'condition')}."
        )
    counts = [f"{statuses.count('passed')} passed", f"{statuses.count('failed')} failed" * ("failed" in statuses)]
    counts += [counted(statuses.count("error"), "error")] * ("error" in statuses)
    return "\n".join([*lines, f"{', '.join(filter(None, counts))}."])
