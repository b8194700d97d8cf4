"""`exgate rules`: the commands for rule authors."""

import typer

from exgate.commands.rules import export, run

rules = typer.Typer(no_args_is_help=True, help="Run, check, test and debug rule files.")
rules.add_typer(run.app)
rules.add_typer(export.app)

app = typer.Typer()
app.add_typer(rules, name="rules")
