"""`exgate diff`: where two runs part, and why."""

from pathlib import Path
from typing import Annotated

import typer

from exgate.commands.comparison_text import comparison_json, comparison_text
from exgate.commands.output import JsonOption, print_json, print_text
from exgate.commands.rules.options import PluginOption

DepthOption = Annotated[int, typer.Option(min=1, max=100, help="How many levels the explanations have.")]

app = typer.Typer()


@app.command()
def diff(
    a: Annotated[Path, typer.Argument(help="A run's folder, or its trace.")],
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
