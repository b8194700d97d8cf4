"""`exgate sweep`: a scenario over many seeds and settings, with paired comparisons."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from exgate.commands.options import OverridesOption, PluginOption, ScenarioArgument
from exgate.commands.output import JsonOption, print_error, print_json, print_text
from exgate.commands.progress import progress_bar
from exgate.commands.sweep_text import sweep_text
from exgate.errors import INTERRUPTED, RunError

app = typer.Typer()


@app.command()
def sweep(
    scenario: ScenarioArgument,
    seeds: Annotated[int, typer.Option(min=1, help="How many worlds each variant meets.")] = 100,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B", help="Values to compare, the baseline first. Several keys are crossed."),
    ] = None,
    overrides: OverridesOption = None,
    out: Annotated[Path | None, typer.Option(help="The sweep's folder. By default, one under runs/.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, max=4096, help="Processes. By default, one a core.")] = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A dask.distributed scheduler.")] = None,
    search: Annotated[
        bool, typer.Option("--search", help="Steer random parameters towards a failure, and stop at one.")
    ] = False,
    first_seed: Annotated[int | None, typer.Option(min=0, help="By default, the scenario's seed.")] = None,
    timeout: Annotated[float, typer.Option(help="Seconds that one tick may take before its run counts as hung.")] = 60,
    traces: Annotated[int, typer.Option(min=0, help="How many of the worst runs keep a trace.")] = 5,
    plugin: PluginOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run a scenario on many seeds, and compare its variants. The same command resumes it."""
    from exgate.scenarios.sweeps.plan import plan_sweep
    from exgate.scenarios.sweeps.sweep import run_sweep
    from exgate.scenarios.sweeps.varied import read_varied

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
        print_text(f"{sweep_text(summary)}\nResults: {folder}")
    if any(variant["statuses"]["finished"] < variant["runs"] for variant in summary["variants"]):
        raise typer.Exit(RunError.exit_status)
    if any(variant["passed"] < variant["runs"] for variant in summary["variants"]):
        raise typer.Exit(1)
