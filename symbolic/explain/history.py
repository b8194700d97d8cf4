"""Working memory at any point of a list of events. A position is the number of events that have happened."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from exgate.errors import InputError
from exgate.symbolic.engine.events import EXPIRED, OUTSIDE, Changed, Event, Fired, Ticked, as_tuples
from exgate.symbolic.engine.facts import Fact, make_fact

if TYPE_CHECKING:
    from exgate.symbolic.engine.engine import Engine

SMALL = 16  # facts that are quicker to scan than to index


def has_values(fact: Fact, slots: Mapping[str, Any]) -> bool:
    return [getattr(fact, slot, None) for slot in slots] == list(slots.values())


class Memory:
    """A set of facts that events change, forwards or backwards."""

    def __init__(self, facts: Iterable[Fact] = ()) -> None:
        self._tables: defaultdict[str, dict[int, Fact]] = defaultdict(dict)
        self._indexes: defaultdict[str, dict[tuple[str, ...], dict[Any, dict[int, Fact]]]] = defaultdict(dict)
        for fact in facts:
            self.swap(None, fact)

    def swap(self, old: Fact | None, new: Fact | None) -> None:
        if old is not None and (old := self._tables[old._type].pop(old._row[0], None)) is not None:
            for names, index in self._indexes[old._type].items():
                del index[_key(old, names)][old._row[0]]
        if new is not None:
            self._tables[new._type][new._row[0]] = new
            for names, index in self._indexes[new._type].items():
                index.setdefault(_key(new, names), {})[new._row[0]] = new

    def __contains__(self, fact: Fact) -> bool:
        return self._tables[fact._type].get(fact._row[0]) == fact

    def find(self, kind: str, slots: Mapping[str, Any]) -> list[Fact]:
        """The facts with these values, oldest first."""
        table = self._tables[kind]
        if len(table) <= SMALL:
            return [table[key] for key in sorted(table) if not slots or has_values(table[key], slots)]
        if (names := tuple(slots)) not in self._indexes[kind]:
            index = self._indexes[kind][names] = {}
            for identity, fact in table.items():
                index.setdefault(_key(fact, names), {})[identity] = fact
        found = self._indexes[kind][names].get(tuple(slots.values()), {})
        return [found[identity] for identity in sorted(found)]


def _key(fact: Fact, names: tuple[str, ...]) -> tuple[Any, ...]:
    return tuple([getattr(fact, name, None) for name in names])


class Span(NamedTuple):
    """The positions from `start` to `end`, both included."""

    start: int
    end: int


class History:
    """Events from an empty memory on, or, with `final`, the latest ones that led to those facts at tick `now`."""

    def __init__(self, events: list[Event], final: Iterable[Fact] | None = None, now: int = 0) -> None:
        self.events = events
        self._memory = Memory(final or ())
        self.position = 0 if final is None else len(events)
        self._turns = [index for index, event in enumerate(events) if isinstance(event, Ticked)]
        counts = [event.tick for event in events if isinstance(event, Ticked)]
        self._ticks = [counts[0] - 1 if counts else now, *counts]
        self._latest = {tick: index for index, tick in enumerate(self._ticks)}  # `restore` can turn the clock back

    @classmethod
    def of(cls, engine: Engine) -> History:
        engine.agenda()  # settles the records of `recently` too, which a snapshot alone does not
        final = [
            make_fact(fact["type"], tuple(fact["slots"]), as_tuples((fact["id"], *fact["slots"].values())))
            for fact in engine.snapshot()["facts"]
        ]
        return cls(engine.history(), final, engine.tick)

    def memory(self, position: int) -> Memory:
        """There is one memory, which this moves: finish with it before asking for another position."""
        if position == self.position:
            return self._memory
        for event in self.events[self.position : position]:
            if isinstance(event, Changed):
                self._memory.swap(event.old, event.new)
        for event in reversed(self.events[position : self.position]):
            if isinstance(event, Changed):
                self._memory.swap(event.new, event.old)
        self.position = position
        return self._memory

    @property
    def ticks(self) -> range:
        return range(self._ticks[0], self._ticks[-1] + 1)

    def tick_at(self, position: int) -> int:
        return self._ticks[bisect_left(self._turns, position)]

    def span(self, tick: int | None = None) -> Span:
        """One tick, or all of them."""
        if tick is None:
            return Span(0, len(self.events))
        if tick not in self._latest:
            raise InputError(f"there is no tick {tick} here: this history has {self._ticks[0]} to {self._ticks[-1]}.")
        index = self._latest[tick]
        start = self._turns[index - 1] + 1 if index else 0
        return Span(start, self._turns[index] if index < len(self._turns) else len(self.events))

    @cached_property
    def _settled(self) -> list[int]:
        found, was_busy = [], False
        for index, event in enumerate(self.events):
            is_intake = isinstance(event, Changed) and event.cause in (OUTSIDE, EXPIRED)
            if not isinstance(event, Changed) or (is_intake and was_busy):
                found.append(index)
            was_busy = not is_intake and not isinstance(event, Ticked)
        return [*found, len(self.events)]

    def moments(self, span: Span) -> list[int]:
        """The positions at which derived facts were up to date. The span's end counts as one."""
        settled = self._settled
        return [*settled[bisect_left(settled, span.start) : bisect_left(settled, span.end)], span.end]

    def settled_before(self, position: int) -> int:
        index = bisect_right(self._settled, position)
        return self._settled[index - 1] if index else position

    @cached_property
    def _by_subject(self) -> tuple[dict[str, list[int]], dict[str, list[int]], dict[Fact, list[int]]]:
        firings, changes, births = defaultdict(list), defaultdict(list), defaultdict(list)
        for index, event in enumerate(self.events):
            if isinstance(event, Fired):
                firings[event.rule].append(index)
            elif isinstance(event, Changed) and (fact := event.new or event.old):
                changes[fact._type].append(index)
                if event.new:
                    births[event.new].append(index)
        return firings, changes, births

    def _within(self, indexes: list[int], span: Span) -> Iterator[tuple[int, Any]]:
        for at in reversed(range(bisect_left(indexes, span.start), bisect_left(indexes, span.end))):
            yield indexes[at], self.events[indexes[at]]

    def firings(self, rule: str, span: Span) -> Iterator[tuple[int, Fired]]:
        """Each with the position before it, the latest first."""
        return self._within(self._by_subject[0].get(rule, []), span)

    def changes(self, kind: str, span: Span) -> Iterator[tuple[int, Changed]]:
        """Each with the position before it, the latest first."""
        return self._within(self._by_subject[1].get(kind, []), span)

    def origin(self, fact: Fact, position: int) -> tuple[int, Changed] | None:
        """The event that gave a fact the values that it has at this position."""
        births = self._by_subject[2].get(fact, [])
        if not (before := bisect_left(births, position)):
            return None
        return births[before - 1], cast(Changed, self.events[births[before - 1]])

    def firing_before(self, position: int) -> tuple[int, Fired] | None:
        for index in reversed(range(position)):
            if isinstance(event := self.events[index], Fired):
                return index, event
        return None

    def sightings(self, kind: str, slots: Mapping[str, Any], span: Span) -> Iterator[tuple[Fact, int]]:
        """Each fact that had these values in the span, with the last position at which it did, the latest first."""
        for fact in self.memory(span.end).find(kind, slots)[::-1]:
            yield fact, span.end
        for index, change in self.changes(kind, span):
            if change.old and has_values(change.old, slots):
                yield change.old, index
