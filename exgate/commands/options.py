"""The arguments that the commands for scenarios and traces share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ScenarioArgument = Annotated[str, Argument(help="A scenario file, its folder, or a built-in such as rescue.")]
TraceArgument = Annotated[Path, Argument(help="A run's folder, or its trace.")]
OverridesOption = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Replaces a value of the scenario, as in world.clutter=0.7."),
]
PluginOption = Annotated[
    list[str] | None,
    Option("--plugin", metavar="FILE.py", help="A Python file or module of the rules' functions, or of adapters."),
]
DepthOption = Annotated[int, Option(min=1, max=100, help="How many levels the explanations have.")]
