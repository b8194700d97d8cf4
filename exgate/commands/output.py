"""What commands print. Users' text stays text: no markup is read and control characters are shown."""

from __future__ import annotations

import json
import sys
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

if TYPE_CHECKING:
    from rich.console import Console

    JsonOption: TypeAlias = bool

_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"}


def __getattr__(name: str) -> Any:
    """`JsonOption` is made on first use, so that printing needs no Typer."""
    if name != "JsonOption":
        raise AttributeError(name)
    import typer

    return Annotated[bool, typer.Option("--json", help="Write only JSON to standard output.")]


def plain(text: object) -> str:
    """Text that a terminal shows rather than obeys."""
    return str(text).translate(_CONTROLS)


def print_text(text: object = "") -> None:
    print(plain(text))


def print_error(text: object) -> None:
    print(plain(text), file=sys.stderr)


def print_json(value: object) -> None:
    """One JSON value on one line."""
    print(json.dumps(value), flush=True)


def console(*, stderr: bool = False) -> Console:
    """A Rich console that reads no markup. Pass users' text through `plain` first."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
