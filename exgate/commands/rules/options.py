"""The arguments that the commands for rule authors share."""

from typing import Annotated

import typer

RuleFiles = Annotated[
    list[str], typer.Argument(metavar="FILE...", help="Rule files or library names, read as one program.")
]
