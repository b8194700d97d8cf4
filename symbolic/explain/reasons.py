"""An answer, as a tree."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from exgate.errors import Location
from exgate.symbolic.engine.facts import Fact


@dataclass(frozen=True, repr=False)
class Reason:
    """A statement and what it rests on. `str` draws the tree.

    `note` says how the statement came about, or what was in the way, and `where` is the place in a rule file.
    """

    text: str
    note: str = ""
    because: tuple[Reason, ...] = ()
    where: Location | None = None
    fact: Fact | None = None
    rule: str | None = None
    tick: int | None = None
    picture: str | None = None
    """For a percept in a trace: a small copy of its frame, as WebP in base64."""

    def __iter__(self) -> Iterator[Reason]:
        """This reason and all below it, from top to bottom."""
        yield self
        for reason in self.because:
            yield from reason

    def lines(self, first: str = "", rest: str = "") -> Iterator[tuple[str, Reason, str]]:
        """For each reason: its text, itself, and what starts a further line under it."""
        under = rest + ("│  " if self.because else "   ")
        note = " ".join(filter(None, [self.note, self.where and f"({short(self.where)})"]))
        yield first + self.text + (f"\n{under}{note}" if self.note else f" {note}" if note else ""), self, under
        for number, reason in enumerate(self.because, 1):
            is_last = number == len(self.because)
            yield from reason.lines(rest + ("└─ " if is_last else "├─ "), rest + ("   " if is_last else "│  "))

    def __str__(self) -> str:
        return "\n".join(text for text, _, _ in self.lines())

    __repr__ = __str__

    def to_json(self) -> dict[str, Any]:
        parts = {
            "text": self.text,
            "note": self.note or None,
            "fact": self.fact and {self.fact._type: self.fact._asdict()},
            "rule": self.rule,
            "tick": self.tick,
            "file": self.where and self.where.file,
            "line": self.where and self.where.line,
            "picture": self.picture and f"data:image/webp;base64,{self.picture}",
            "because": [reason.to_json() for reason in self.because],
        }
        return {key: value for key, value in parts.items() if value is not None}


def short(where: Location) -> str:
    """A file and line. A library's long path is cut to its last three parts."""
    parts = where.file.replace("\\", "/").split("/")
    is_absolute = not parts[0] or parts[0].endswith(":")
    return f"{'/'.join(parts[-3:]) if is_absolute else where.file}:{where.line}"
