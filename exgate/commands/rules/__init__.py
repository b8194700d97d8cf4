"""`exgate rules`: the commands for rule authors. `app` is made on first use, since `check` and `test` need no Typer."""

from importlib import import_module
from typing import Any

_OWN_ARGUMENTS = {"allow_extra_args": True, "ignore_unknown_options": True}


def __getattr__(name: str) -> Any:
    if name != "app":
        raise AttributeError(name)
    import typer

    def hand_over(context: typer.Context) -> None:
        raise typer.Exit(import_module(f"{__name__}.{context.info_name}").main(context.args))

    rules = typer.Typer(no_args_is_help=True, help="Run, check, test and debug rule files.")
    for command in ("check", "test"):
        summary = import_module(f"{__name__}.{command}").SUMMARY
        rules.command(command, help=summary, context_settings=_OWN_ARGUMENTS, add_help_option=False)(hand_over)
    for command in ("run", "debug", "export"):
        rules.add_typer(import_module(f"{__name__}.{command}").app)
    app = typer.Typer()
    app.add_typer(rules, name="rules")
    return app
