"""The errors that exgate raises, and how they point at a user's file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from typing import NamedTuple

INTERRUPTED = 130  # the exit status after Ctrl-C
EXCERPT_WIDTH = 120
MOST_NAMES_LISTED = 12


class Location(NamedTuple):
    """A place in a user's file. Lines and columns count from 1; 0 means unknown."""

    file: str
    line: int = 0
    column: int = 0
    length: int = 1
    text: str = ""

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)

    def excerpt(self) -> str:
        """The line with the place underlined, or nothing when its text is unknown."""
        if not self.text:
            return ""
        start = max(0, self.column - EXCERPT_WIDTH * 2 // 3)
        text = self.text[start : start + EXCERPT_WIDTH].replace("\t", " ")
        indent = max(0, self.column - 1 - start)
        marks = "^" * max(1, min(self.length, len(text) - indent))
        return f"\n{self.line:>5} | {text}\n      | {' ' * indent}{marks}"


class ExgateError(Exception):
    """A problem that gets one message and no traceback."""

    exit_status = 3

    def __init__(self, message: str, where: Location | None = None) -> None:
        super().__init__(message, where)
        self.message = message
        self.where = where

    def __str__(self) -> str:
        if self.where is None:
            return self.message
        return f"{self.where}: {self.message}{self.where.excerpt()}"


class InputError(ExgateError):
    """A file, option or argument cannot be used."""

    exit_status = 2


class InputErrors(InputError):  # noqa: N818
    """Several problems found in one pass. `message` and `where` are those of the first."""

    def __init__(self, errors: Sequence[InputError]) -> None:
        super().__init__(errors[0].message, errors[0].where)
        self.args = (errors,)
        self.errors = tuple(errors)

    def __str__(self) -> str:
        return "\n".join(str(error) for error in self.errors)


class RunError(ExgateError):
    """Work that started on good input broke."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message: the nearest known name, or else the known names."""
    from difflib import get_close_matches

    by_folded = {option.casefold(): option for option in sorted(known)}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f" Did you mean '{by_folded[nearest[0]]}'?"
    names = list(by_folded.values())
    if not names:
        return ""
    more = ", ..." if len(names) > MOST_NAMES_LISTED else ""
    return f" Choose from: {', '.join(names[:MOST_NAMES_LISTED])}{more}."


def require_extra(extra: str, *modules: str) -> None:
    """Say which extra to install when one of its modules is missing."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"this needs {', '.join(missing)}. Install the '{extra}' extra: "
            f"run `pip install '.[{extra}]'` in a clone of exgate."
        )
