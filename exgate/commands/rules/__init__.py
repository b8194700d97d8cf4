"""`exgate rules`: the commands for rule authors."""

import typer

from exgate.commands.rules import check, debug, export, run, test

rules = typer.Typer(no_args_is_help=True, help="Run, check, test and debug rule files.")
for command in (check, test, run, debug, export):
    rules.add_typer(command.app)

app = typer.Typer()
app.add_typer(rules, name="rules")
