"""Rebuilds working memory from the events of a trace."""

from collections.abc import Iterable
from typing import Any

from exgate.agent.trace.records import Record
from exgate.symbolic import Changed, Event, Fact, Program, event_from_json
from exgate.symbolic.engine.events import fact_from_json


class Memory:
    """Working memory as a run's events leave it."""

    def __init__(self) -> None:
        self._facts: dict[int, Fact] = {}

    def apply(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(event, Changed):
                self._swap(event.old, event.new)

    def read(self, record: Record, program: Program) -> list[Event]:
        """Applies a tick's events, and returns them."""
        events: list[Event] = []
        for data in record["events"]:
            if "cause" not in data:
                events.append(event_from_json(data, program))
                continue
            # Taken from memory, since after a reload it may be of a type that has changed or gone.
            old = self._facts[data["old"][1]] if "old" in data else None
            new = fact_from_json(data["new"], program) if "new" in data else None
            hash(new)  # a damaged value fails here, where the trace is still named
            self._swap(old, new)
            events.append(Changed(old, new, data["cause"], data.get("rule")))
        return events

    def facts(self, kind: str | None = None, /, **slots: Any) -> list[Fact]:
        """Those with these values, oldest first."""
        found = [
            identity
            for identity, fact in self._facts.items()
            if kind in (None, fact._type) and all(fact[slot] == value for slot, value in slots.items())
        ]
        return [self._facts[identity] for identity in sorted(found)]

    def _swap(self, old: Fact | None, new: Fact | None) -> None:
        if old is not None:
            del self._facts[old._id]
        if new is not None:
            self._facts[new._id] = new
