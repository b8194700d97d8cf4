"""`exgate replay`: runs an agent again from its trace, with the same rules or others."""

from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from exgate.commands.comparison_text import comparison_json, comparison_text
from exgate.commands.options import DepthOption, PluginOption, TraceArgument
from exgate.commands.output import JsonOption, print_json, print_text
from exgate.errors import InputError, Location

app = typer.Typer()


@app.command()
def replay(
    trace: TraceArgument,
    rules: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE",
            help="Rules in place of all the recorded ones: a scenario, or else each rule file and library.",
        ),
    ] = None,
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="After the agent chooses otherwise, go on with the recorded inputs.")
    ] = False,
    out: Annotated[Path | None, typer.Option(help="A new folder for the replay's own trace.")] = None,
    depth: DepthOption = 3,
    plugin: PluginOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run again from a trace, with no world or model. Exits with 1 if the agent cues or acts otherwise."""
    from exgate.agent.trace.reading import read_trace
    from exgate.agent.trace.records import FILE_NAME
    from exgate.agent.trace.writing import trace_file
    from exgate.scenarios.replay.comparison import compare
    from exgate.scenarios.replay.other_rules import load_other_rules
    from exgate.scenarios.replay.rerun import replay as rerun
    from exgate.symbolic import load_plugins

    functions = load_plugins(plugin or ())
    program = load_other_rules(rules, functions) if rules else None
    next(read_trace(trace))  # refuses a bad trace before a folder is made
    if out and (taken := next(out.glob("trace*.jsonl"), None)):
        raise InputError("a trace is here already, and is left alone. Give another folder.", Location(str(taken)))
    with TemporaryDirectory() as scratch:
        with trace_file(out or Path(scratch)) as observe:
            replayed = rerun(trace, observe, program=program, functions=functions, keep_going=keep_going)
        comparison = compare(trace, out or scratch, functions, depth, most=replayed.ticks)
    if as_json:
        print_json(comparison_json(comparison) | asdict(replayed) | {"trace": out and str(out / FILE_NAME)})
    else:
        lines = [
            f"Replayed {replayed.ticks:,} ticks of {trace}.",
            comparison_text(comparison, ("the run", "the replay")),
        ]
        if replayed.parted_at is not None and keep_going:
            lines += [
                f"\nThey chose differently in {replayed.parted_ticks:,} ticks.",
                f"After tick {replayed.parted_at}, the replay's inputs were still those that the run's acts brought.",
                f"In {replayed.unanswered_ticks:,} ticks the record had no answer to the replay's cue or skill.",
            ]
        elif replayed.parted_at is not None:
            lines.append("\nThe record cannot tell what would have followed. Run the new rules, or add --keep-going.")
        print_text("\n".join([*lines, *([f"Trace: {out / FILE_NAME}"] if out else [])]))
    if replayed.parted_at is not None:
        raise typer.Exit(1)
