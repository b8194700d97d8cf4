"""`exgate new`: a working scenario with rules and tests, to start from."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

import typer

from exgate.commands.output import JsonOption, print_json, print_text

app = typer.Typer()


@app.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")], as_json: JsonOption = False
) -> None:
    """Write a small scenario, with rules and tests that pass."""
    from exgate.scenarios.authoring.starter import write_starter

    files = write_starter(folder)
    if as_json:
        print_json({"files": [str(file) for file in files]})
        return
    name = shlex.quote(str(folder))
    print_text(
        f"Wrote {folder / 'scenario.yaml'} and {folder / 'rules.yaml'}. Next:\n"
        f"  exgate rules check {name}\n  exgate rules test {name}\n  exgate run {name}"
    )
