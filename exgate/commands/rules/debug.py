"""`exgate rules debug`: steps through a rule file, a test or a scenario."""

from __future__ import annotations

from typing import Annotated

import typer

from exgate.commands.options import OverridesOption, PluginOption

app = typer.Typer()


@app.command()
def debug(
    target: Annotated[str, typer.Argument(metavar="[FILE]", help="A rule file, a scenario, or its folder.")] = ".",
    test: Annotated[str | None, typer.Option(metavar="NAME", help="Play the test with this in its name.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Chooses a scenario's world.")] = None,
    overrides: OverridesOption = None,
    plugin: PluginOption = None,
) -> None:
    """Step through rules by firing or by tick, forwards and back. Type `help` at the prompt."""
    from exgate.commands.rules.prompt import Prompt
    from exgate.scenarios.authoring.debugging import subject_for

    Prompt(subject_for(target, plugin or (), test, seed, overrides or ())).start()
