"""Groups of commands in which one runs when none is named."""

from typing import Any

import typer
from typer.core import TyperGroup


def group_with_default(command: str) -> typer.Typer:
    class Group(TyperGroup):
        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            named = not args or args[0] in (*self.commands, "--help")
            return super().parse_args(ctx, args if named else [command, *args])

    return typer.Typer(cls=Group, no_args_is_help=True)
