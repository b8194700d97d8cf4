"""What happened in an engine. It logs bare tuples, for speed, and turns them into events when they are read."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from exgate.symbolic.engine.facts import Fact, make_fact
from exgate.symbolic.language.program import Program

OUTSIDE, FIRED, DERIVED, EXPIRED = "outside", "fired", "derived", "expired"

Entry = tuple[Any, ...]  # its first item has a method `event(entry)`


@dataclass(frozen=True, slots=True)
class Ticked:
    tick: int
    seconds: float

    def to_json(self) -> dict[str, Any]:
        return {"ticked": self.tick, "seconds": self.seconds}


@dataclass(frozen=True, slots=True)
class Fired:
    """A match of a rule: one that fired or, on the agenda, one that waits."""

    rule: str
    facts: tuple[Fact, ...]
    bindings: dict[str, Any]

    def to_json(self) -> dict[str, Any]:
        return {"fired": self.rule, "facts": [_to_json(fact) for fact in self.facts], "bindings": self.bindings}


@dataclass(frozen=True, slots=True)
class Changed:
    """`rule` is the one that fired, or one that derived the new fact."""

    old: Fact | None
    new: Fact | None
    cause: str
    rule: str | None = None

    def to_json(self) -> dict[str, Any]:
        facts = {key: _to_json(fact) for key, fact in (("old", self.old), ("new", self.new)) if fact}
        return {"cause": self.cause, **facts, **({"rule": self.rule} if self.rule else {})}


Event = Ticked | Fired | Changed


def _to_json(fact: Fact) -> list[Any]:
    return [fact._type, *fact._row]


def as_tuples(value: Any) -> Any:
    """A JSON value as memory holds it."""
    return tuple(map(as_tuples, value)) if isinstance(value, list | tuple) else value


def event_from_json(data: dict[str, Any], program: Program) -> Event:
    """The inverse of `event.to_json()`."""
    from exgate.symbolic.compiler.lowering import lower

    def fact(stored: list[Any]) -> Fact:
        return make_fact(stored[0], tuple(lower(program).types[stored[0]].slots), as_tuples(stored[1:]))

    if "ticked" in data:
        return Ticked(data["ticked"], data["seconds"])
    if "fired" in data:
        bindings = {name: as_tuples(value) for name, value in data["bindings"].items()}
        return Fired(data["fired"], tuple(map(fact, data["facts"])), bindings)
    old, new = (fact(data[key]) if key in data else None for key in ("old", "new"))
    return Changed(old, new, data["cause"], data.get("rule"))


class Journal:
    """The latest entries and, when recording, all that have not been taken."""

    def __init__(self, length: int, record: bool) -> None:
        self.latest: deque[Entry] = deque(maxlen=length)
        self.untaken: list[Entry] = []
        self.log: Callable[[Entry], None] = self._log_twice if record else self.latest.append
        self._records = record

    def log_all(self, entries: Iterable[Entry]) -> None:
        if self._records:
            self.untaken += (entries := list(entries))
        self.latest.extend(entries)

    def _log_twice(self, entry: Entry) -> None:
        self.latest.append(entry)
        self.untaken.append(entry)

    def take(self) -> list[Event]:
        taken = events(self.untaken)
        self.untaken.clear()
        return taken

    def clear(self) -> None:
        self.latest.clear()
        self.untaken.clear()


def events(entries: Iterable[Entry]) -> list[Event]:
    return [entry[0].event(entry) for entry in entries]
