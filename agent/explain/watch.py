"""Tells which matches a change of memory may have upset."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

from exgate.symbolic.engine.facts import Fact
from exgate.symbolic.explain.matching import Match, known_slots
from exgate.symbolic.language import program as ir

Owner = TypeVar("Owner")
_ByValues = defaultdict[tuple[Any, ...], dict[Owner, None]]


class Watch(Generic[Owner]):
    """A match rests on the facts that it holds, and on all that its `not`s and aggregates could cover."""

    def __init__(self) -> None:
        self._holding: defaultdict[Fact, dict[Owner, None]] = defaultdict(dict)
        self._covering: defaultdict[str, dict[tuple[str, ...], _ByValues[Owner]]] = defaultdict(dict)

    def add(self, owner: Owner, match: Match) -> None:
        for fact in match.all_facts():
            self._holding[fact][owner] = None
        for ground in match.grounds:
            condition = ground.condition
            # The variables of a `best` are bound to its winner, and a rival has other values.
            bindings = {} if isinstance(condition, ir.Best) else match.bindings
            for pattern in () if ground.fact else _patterns([condition]):
                known = known_slots(pattern.slots, bindings)
                by_values = self._covering[pattern.type].setdefault(tuple(known), defaultdict(dict))
                by_values[tuple(known.values())][owner] = None

    def stirred(self, fact: Fact) -> Iterator[Owner]:
        """The owners of the matches that this fact's coming or going bears on. Each must be added again."""
        yield from self._holding.pop(fact, ())
        for slots, by_values in self._covering[fact._type].items():
            yield from by_values.pop(tuple(getattr(fact, slot, None) for slot in slots), ())


def _patterns(conditions: Iterable[ir.Condition]) -> Iterator[ir.Pattern]:
    for condition in conditions:
        if isinstance(condition, ir.Pattern):
            yield condition
        for inner in condition.branches if isinstance(condition, ir.AnyOf) else [getattr(condition, "conditions", ())]:
            yield from _patterns(inner)
