"""What happened in an engine. It logs bare values, for speed, and turns them into events when they are read."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

from exgate.symbolic.engine.facts import Fact, fact_class
from exgate.symbolic.language.program import Program

OUTSIDE, FIRED, DERIVED, EXPIRED = "outside", "fired", "derived", "expired"

WIDTH = 4
Entry = tuple[Any, Any, Any, Any]  # its first item has a method `event(entry)`


class Ticked(NamedTuple):
    tick: int
    seconds: float

    def to_json(self) -> dict[str, Any]:
        return {"ticked": self.tick, "seconds": self.seconds}


class Fired(NamedTuple):
    """A match of a rule: one that fired or, on the agenda, one that waits."""

    rule: str
    facts: tuple[Fact, ...]
    bindings: dict[str, Any]

    def to_json(self) -> dict[str, Any]:
        return {"fired": self.rule, "facts": [_to_json(fact) for fact in self.facts], "bindings": self.bindings}


class Changed(NamedTuple):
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
    return tuple(map(as_tuples, value)) if isinstance(value, (list, tuple)) else value


@lru_cache(maxsize=8)
def _fact_classes(program: Program) -> dict[str, type[Fact]]:
    from exgate.symbolic.compiler.lowering import lower

    return {name: fact_class(name, tuple(kind.slots)) for name, kind in lower(program).types.items()}


def fact_from_json(stored: list[Any], program: Program) -> Fact:
    row = [as_tuples(value) if isinstance(value, (list, tuple)) else value for value in stored[1:]]
    return _fact_classes(program)[stored[0]]._of(tuple(row))


def event_from_json(data: dict[str, Any], program: Program) -> Event:
    """The inverse of `event.to_json()`."""
    if "ticked" in data:
        return Ticked(data["ticked"], data["seconds"])
    if "fired" in data:
        bindings = {name: as_tuples(value) for name, value in data["bindings"].items()}
        return Fired(data["fired"], tuple([fact_from_json(fact, program) for fact in data["facts"]]), bindings)
    old, new = (fact_from_json(data[key], program) if key in data else None for key in ("old", "new"))
    return Changed(old, new, data["cause"], data.get("rule"))


class Journal:
    """The latest entries and, when recording, all that have not been taken.

    Their items lie side by side: a tuple kept for each would cost a sixth of a run's time, and lengthen the collector's
    pauses.
    """

    def __init__(self, length: int, record: bool) -> None:
        self.kept: deque[Any] = deque(maxlen=WIDTH * length)
        self.untaken: list[Any] = []
        self.log: Callable[[Iterable[Any]], None] = self.untaken.extend if record else self.kept.extend

    def log_all(self, entries: Iterable[Entry]) -> None:
        self.log(chain.from_iterable(entries))

    def latest(self) -> list[Event]:
        return _events(deque(chain(self.kept, self.untaken), self.kept.maxlen))

    def take(self) -> list[Event]:
        if not self.untaken:
            return []
        taken = _events(self.untaken)
        self.kept += self.untaken
        self.untaken.clear()
        return taken

    def clear(self) -> None:
        self.kept.clear()
        self.untaken.clear()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """What is logged meanwhile is dropped."""
        kept, untaken = list(self.kept), list(self.untaken)
        try:
            yield
        finally:
            self.clear()
            self.kept += kept
            self.untaken += untaken


def _events(items: Iterable[Any]) -> list[Event]:
    return [entry[0].event(entry) for entry in zip(*[iter(items)] * WIDTH, strict=False)]
