"""`exgate run`: one scenario, with a live view and a trace."""

from __future__ import annotations

import sys
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from exgate.commands.options import OverridesOption, PluginOption, ScenarioArgument
from exgate.commands.output import JsonOption, console, print_json, print_text
from exgate.commands.profile_table import ProfileOption, profile_text, profile_to_json

if TYPE_CHECKING:
    from exgate.scenarios import Outcome, Simulation

app = typer.Typer()


@app.command()
def run(
    scenario: ScenarioArgument,
    seed: Annotated[int | None, typer.Option(min=0, help="Chooses the world. By default, the scenario's seed.")] = None,
    overrides: OverridesOption = None,
    out: Annotated[Path | None, typer.Option(help="The trace's folder. By default, a new one under runs/.")] = None,
    plugin: PluginOption = None,
    live: Annotated[
        bool | None, typer.Option("--live/--no-live", help="Show the run as it goes. By default, on a terminal.")
    ] = None,
    speed: Annotated[float, typer.Option(min=0, help="Ticks a second in the live view; 0 is full speed.")] = 10,
    profile: ProfileOption = False,
    as_json: JsonOption = False,
) -> None:
    """Run a scenario, and judge it by its expectations."""
    from exgate.agent.trace.records import FILE_NAME
    from exgate.agent.trace.writing import trace_file
    from exgate.atomic import new_folder
    from exgate.scenarios.files.finding import runs_folder
    from exgate.symbolic import Engine

    simulation = _prepare(scenario, overrides or [], plugin or [], seed)
    seed = simulation.scenario.settings.seed
    folder = out or new_folder(runs_folder(simulation.scenario.name, f"seed{seed}"))
    engine = Engine(simulation.scenario.program, record=True, profile=profile)
    with ExitStack() as stack:
        observers = [stack.enter_context(trace_file(folder))]
        if live or (live is None and not as_json and sys.stdout.isatty()):
            from exgate.commands.live_view import live_view

            observers.append(
                stack.enter_context(live_view(console(stderr=as_json), simulation.scenario.program, speed))
            )
        outcome = simulation.run(seed, observers, engine, folder=folder)
    if as_json:
        costs = {"profile": profile_to_json(engine.profile())} if profile else {}
        print_json({**asdict(outcome), "trace": str(folder / FILE_NAME), **costs})
    else:
        print_text(f"{_summary(outcome)}\nTrace: {folder / FILE_NAME}")
        if profile:
            print_text(profile_text(engine.profile(), engine.program))
    if not outcome.passed:
        raise typer.Exit(1)


def _prepare(source: str, overrides: list[str], plugins: list[str], seed: int | None) -> Simulation:
    from exgate.scenarios import Simulation, load_scenario
    from exgate.scenarios.worlds.base import NoPicturesError
    from exgate.scenarios.worlds.plugins import load_adapters
    from exgate.symbolic import load_plugins

    try:
        scenario = load_scenario(source, overrides, functions=load_plugins(plugins), seed=seed)
        return Simulation(scenario, adapters=load_adapters(plugins))
    except NoPicturesError:
        question = "This scenario needs photographs. Use CIFAR-10, downloading it (170 MB) unless it is in the cache?"
        if not (sys.stdin.isatty() and sys.stdout.isatty() and typer.confirm(question, err=True)):
            raise
        return _prepare(source, [*overrides, "world.pictures=cifar10"], plugins, seed)


def _summary(outcome: Outcome) -> str:
    lines = [
        f"{outcome.scenario}, seed {outcome.seed}: {'passed' if outcome.passed else 'FAILED'}"
        f" after {outcome.ticks} ticks{' (the limit)' if outcome.ended == 'max_ticks' else ''}"
    ]
    if outcome.stand_in:
        lines.append("Perception was a stand-in, sampled from the model's answers in other worlds.")
    if outcome.targets or outcome.reports:
        false = f"False reports: {outcome.false_reports} of {outcome.reports}."
        lines.append(f"Found {outcome.found} of {outcome.targets} targets. {false}")
    else:
        lines.append(f"Reward: {outcome.reward:g}.")
    for title, values in (("Drawn", outcome.parameters), ("Metrics", outcome.metrics), ("Scores", outcome.scores)):
        shown = (f"{name}={f'{value:g}' if isinstance(value, float) else value}" for name, value in values.items())
        lines += [f"{title}: {', '.join(shown)}"] if values else []
    for verdict in outcome.expectations:
        when = "" if verdict.tick is None else f": at tick {verdict.tick}"
        where = "" if verdict.passed else f", {verdict.cause} ({verdict.where})"
        lines.append(f"  {'ok  ' if verdict.passed else 'FAIL'} {verdict.expectation}{when}{where}")
    return "\n".join(lines)
