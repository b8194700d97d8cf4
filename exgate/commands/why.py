"""`exgate why`: explains a finished run from its trace."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from exgate.commands.options import PluginOption, TraceArgument
from exgate.commands.output import JsonOption, console, print_json, print_text
from exgate.errors import InputError, Location

if TYPE_CHECKING:
    from exgate.symbolic.explain.reasons import Reason

PICTURE_PIXELS = 20

app = typer.Typer()


@app.command()
def why(
    trace: TraceArgument,
    question: Annotated[
        str | None,
        typer.Argument(
            metavar="[RULE | FACT]",
            help="A rule's name, a type, or a fact such as 'act: {name: report}'. By default, a tick's acts and cues.",
        ),
    ] = None,
    why_not: Annotated[
        str | None, typer.Option("--not", metavar="RULE | FACT", help="Ask about something that did not happen.")
    ] = None,
    tick: Annotated[
        int | None,
        typer.Option(min=0, help="By default, the latest in which it happened, or in which it came nearest."),
    ] = None,
    depth: Annotated[int, typer.Option(min=1, max=100, help="How many facts deep the tree goes.")] = 12,
    pictures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the pictures of the percepts in the answer here.")
    ] = None,
    plugin: PluginOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say why a fact, cue or action came about, or why a rule did not fire."""
    from exgate.agent.explain.sources import explain_trace
    from exgate.symbolic.language.functions import load_plugins

    if question and why_not:
        raise InputError("ask one question: give a rule or fact, or --not, but not both.")
    explainer, subject = explain_trace(trace, depth, load_plugins(plugin or ()), tick), question or why_not
    answer = explainer.why(subject, tick) if subject else explainer.why_tick(tick)
    saved = _save_pictures(answer, pictures) if pictures else {}
    if as_json:
        print_json(answer.to_json())
        return
    for text, reason, under in answer.lines():
        print_text(text)
        if reason.picture in saved:
            print_text(f"{under}picture: {saved[reason.picture]}")
        elif reason.picture and sys.stdout.isatty():
            _draw(reason.picture, under)


def _save_pictures(answer: Reason, folder: Path) -> dict[str | None, Path]:
    import base64

    from exgate.atomic import replacing

    saved: dict[str | None, Path] = {}
    for reason in answer:
        if reason.picture and reason.fact:
            path = saved[reason.picture] = folder / f"tick-{int(reason.fact.tick)}.webp"
            content = base64.b64decode(reason.picture)
            if path.exists() and path.read_bytes() != content:
                raise InputError("another picture has this name. Give an empty folder.", Location(str(path)))
            with replacing(path) as file:
                file.write(content)
    return saved


def _draw(thumbnail: str, indent: str) -> None:
    from exgate.commands.blocks import picture_lines

    terminal = console()
    for line in picture_lines(thumbnail, PICTURE_PIXELS) if terminal.color_system and not terminal.no_color else ():
        terminal.print(indent, line, sep="", soft_wrap=True)
