"""`exgate diff`: where two runs part, and why."""

from pathlib import Path
from typing import Annotated

import typer

from exgate.commands.comparison_text import comparison_json, comparison_text
from exgate.commands.options import DepthOption, PluginOption, TraceArgument
from exgate.commands.output import JsonOption, print_json, print_text

app = typer.Typer()


@app.command()
def diff(
    a: TraceArgument,
    b: Annotated[Path, typer.Argument(help="Another.")],
    depth: DepthOption = 3,
    plugin: PluginOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the first tick where two runs part, and why. Exits with 1 if they differ in any tick."""
    from exgate.scenarios.replay.comparison import compare
    from exgate.symbolic import load_plugins

    comparison = compare(a, b, load_plugins(plugin or ()), depth)
    if as_json:
        print_json(comparison_json(comparison))
    else:
        print_text(f"A is {a}, and B is {b}.\n{comparison_text(comparison, ('A', 'B'))}")
    if comparison.first:
        raise typer.Exit(1)
