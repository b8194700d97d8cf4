"""`exgate report`: one HTML page for a run or a sweep."""

import re
from pathlib import Path
from typing import Annotated

import typer

from exgate.commands.options import PluginOption
from exgate.commands.output import JsonOption, print_json, print_text
from exgate.commands.progress import progress_bar
from exgate.errors import InputError

app = typer.Typer()


@app.command()
def report(
    source: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a run or a sweep, or a trace.")],
    out: Annotated[Path | None, typer.Option(help="The page. By default, report.html in that folder.")] = None,
    ticks: Annotated[
        str | None, typer.Option(metavar="A:B", help="The ticks of a run to show. By default, its latest 20,000.")
    ] = None,
    plugin: PluginOption = None,
    show: Annotated[bool, typer.Option("--open", help="Open the page in a browser.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Write one HTML page that plays a run, or compares the variants of a sweep. It works offline."""
    from exgate.scenarios.report.building import write_report
    from exgate.symbolic import load_plugins

    with progress_bar() as progress:
        written = write_report(
            source, out, ticks=_range(ticks), functions=load_plugins(plugin or ()), progress=progress
        )
    shown, size = written.ticks, written.path.stat().st_size
    if as_json:
        print_json({"report": str(written.path), "bytes": size, "ticks": shown and [shown[0], shown[-1]]})
    else:
        part = f"ticks {shown[0]:,} to {shown[-1]:,}, " if shown else ""
        print_text(f"Report: {written.path} ({part}{size / 1e6:.1f} MB)")
    if show:
        typer.launch(written.path.resolve().as_uri())


def _range(text: str | None) -> range | None:
    if text is None:
        return None
    if not (ends := re.fullmatch(r"(\d{1,15})[:-](\d{1,15})", text.strip())) or int(ends[1]) > int(ends[2]):
        raise InputError(f"--ticks takes the first and the last tick, as in 100:500, not '{text}'.")
    return range(int(ends[1]), int(ends[2]) + 1)
