"""`exgate sweep`: a scenario over many seeds and settings, with paired comparisons."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from exgate.commands.output import JsonOption, print_error, print_json, print_text
from exgate.commands.progress import progress_bar
from exgate.errors import RunError

INTERRUPTED = 130
FAILURES_SHOWN = 3

app = typer.Typer()


@app.command()
def sweep(
    scenario: Annotated[str, typer.Argument(help="A scenario file, its folder, or a built-in such as rescue.")],
    seeds: Annotated[int, typer.Option(min=1, help="How many worlds each variant meets.")] = 100,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B", help="Values to compare, the baseline first. Several keys are crossed."),
    ] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Replaces a value of the file in every run.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="The sweep's folder. By default, one under runs/.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, max=4096, help="Processes. By default, one a core.")] = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A dask.distributed scheduler.")] = None,
    search: Annotated[
        bool, typer.Option("--search", help="Steer random parameters towards a failure, and stop at one.")
    ] = False,
    first_seed: Annotated[int | None, typer.Option(min=0, help="By default, the scenario's seed.")] = None,
    timeout: Annotated[float, typer.Option(help="Seconds that one tick may take before its run counts as hung.")] = 60,
    traces: Annotated[int, typer.Option(min=0, help="How many of the worst runs keep a trace.")] = 5,
    plugin: Annotated[list[str] | None, typer.Option(help="A Python file or module of functions or adapters.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Run a scenario on many seeds, and compare its variants. The same command resumes it."""
    from exgate.scenarios.sweeps.plan import plan_sweep, read_varied
    from exgate.scenarios.sweeps.sweep import run_sweep

    varied = read_varied(vary or ())
    plan = plan_sweep(
        scenario, seeds, varied, overrides or (), first_seed=first_seed, plugins=plugin or (), search=search
    )
    folder = out or plan.usual_folder()
    try:
        with progress_bar() as progress:
            summary = run_sweep(
                plan, folder, workers=workers, cluster=cluster, timeout=timeout, traces=traces, progress=progress
            )
    except KeyboardInterrupt:
        print_error(f"Stopped. The finished runs are in {folder}, and the same command resumes.")
        raise typer.Exit(INTERRUPTED) from None
    if as_json:
        print_json({**summary, "folder": str(folder)})
    else:
        print_text("\n".join([*_account(summary), f"Results: {folder}"]))
    if any(variant["statuses"]["finished"] < variant["runs"] for variant in summary["variants"]):
        raise typer.Exit(RunError.exit_status)
    if any(variant["passed"] < variant["runs"] for variant in summary["variants"]):
        raise typer.Exit(1)


def _account(summary: Mapping[str, Any]) -> Iterator[str]:
    variants, first, count = summary["variants"], summary["seeds"]["first"], summary["seeds"]["count"]
    passed = sum(variant["passed"] for variant in variants)
    broken = {kind: sum(variant["statuses"][kind] for variant in variants) for kind in ("error", "crashed", "hung")}
    troubles = "".join(
        f", {number:,} {kind.replace('error', 'had an error')}" for kind, number in broken.items() if number
    )
    title = f"{summary['scenario']}, seeds {first} to {first + count - 1}"
    yield f"{title}: {passed:,} of {summary['runs']:,} runs passed{troubles}"
    if summary["stand_in"]:
        yield "Perception was a stand-in, sampled from the model's answers in other worlds."
    if summary["search"]:
        yield f"The search found {'no failure' if passed == summary['runs'] else 'a failure'}."
    else:
        yield from _tables(summary)
    for row in summary["worst"][:FAILURES_SHOWN]:
        if row["tick"] is not None or row["status"] != "finished":
            yield f"\n{row['status'].replace('finished', 'fail').upper()} {row['cause']}\n  {row['command']}"
    yield ""


def _tables(summary: Mapping[str, Any]) -> Iterator[str]:
    """For each measure, a line for each variant, with its paired difference for each varied key."""
    from exgate.scenarios.sweeps.results.wording import shown, variant_label

    gaps = {(one["variant"], one["key"]): one["differences"] for one in summary["comparisons"]}
    keys = {key: values[0] for key, values in summary["varied"].items() if len(values) > 1}
    rows = [
        [", ".join(summary["varied"]), "With its 95% interval", *(f"Less {key}={one}" for key, one in keys.items())]
    ]
    for name, measure in summary["measures"].items():
        rows += [[measure["title"]]] if summary["varied"] else []
        for index, variant in enumerate(summary["variants"]):
            label = f"  {variant_label(summary, index)}" if summary["varied"] else measure["title"]
            paired = [gaps.get((index, key)) for key in keys]
            differences = [shown(one[name], measure["is_rate"], is_difference=True) if one else "" for one in paired]
            rows.append([label, shown(variant["measures"][name], measure["is_rate"]), *differences])
    widths = [max(map(len, column)) for column in zip(*(row for row in rows if len(row) > 1), strict=True)]
    yield ""
    yield from ("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
