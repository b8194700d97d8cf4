"""Finds the matches of conditions by plain search, and keeps what each condition rested on."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from exgate.symbolic.compiler.timers import Timer, timer_for
from exgate.symbolic.engine.facts import Fact
from exgate.symbolic.explain.history import Memory
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.terms import Constant, Operation, Term, Variable, evaluate, unconverted, variables_of

Bindings = Mapping[str, Any]

UNKNOWN: Any = object()  # the value of a term that cannot be computed
_FOLDS: dict[str, Any] = {
    "min": min,
    "max": max,
    "mean": lambda values: math.fsum(values) / len(values),
    "collect": lambda values: tuple(sorted(values)),
}


class Ground(NamedTuple):
    """A condition that held: a pattern on its `fact`, and a nested condition on its `inner` matches."""

    condition: ir.Condition
    fact: Fact | None = None
    inner: Sequence[Match] = ()


class Match(NamedTuple):
    """A variable that names a fact is bound to the fact's id."""

    bindings: Bindings
    grounds: tuple[Ground, ...] = ()

    @property
    def facts(self) -> list[Fact]:
        """Those of its own patterns, without those of nested conditions."""
        return [ground.fact for ground in self.grounds if ground.fact]

    def all_facts(self) -> Iterator[Fact]:
        for ground in self.grounds:
            if ground.fact:
                yield ground.fact
            for match in ground.inner:
                yield from match.all_facts()

    def extended(self, ground: Ground, bound: Bindings | None = None) -> Match:
        return Match({**self.bindings, **bound} if bound else self.bindings, (*self.grounds, ground))

    def agrees(self, wanted: Bindings) -> bool:
        return all(self.bindings.get(name, value) == value for name, value in wanted.items())


def value_of(term: Term, bindings: Bindings) -> Any:
    if isinstance(term, Constant):
        return term.value
    if isinstance(term, Variable):
        return bindings.get(term.name, UNKNOWN)
    try:
        return evaluate(term, bindings)
    except Exception:  # the engine reports a failed expression, and here it is a condition that does not hold
        return UNKNOWN


def known_slots(slots: Mapping[str, Term], bindings: Bindings) -> dict[str, Any]:
    """The values that a pattern asks for, before it has met a fact."""
    return {
        slot: value
        for slot, term in slots.items()
        if not isinstance(term, Operation) or all(variable.name in bindings for variable in variables_of(term))
        if (value := value_of(term, bindings)) is not UNKNOWN
    }


def bound_to(pattern: ir.Pattern, fact: Fact, known: Bindings, bindings: Bindings) -> Bindings | None:
    """The bindings with the pattern's new variables, if a fact that has the `known` slots matches in the others too."""
    bound = {pattern.fact.name: fact._id, **bindings} if pattern.fact else dict(bindings)
    for slot, term in pattern.slots.items():
        if isinstance(term, Variable):
            bound.setdefault(term.name, getattr(fact, slot, None))
    for slot, term in pattern.slots.items():
        if slot not in known and getattr(fact, slot, None) != value_of(term, bound):
            return None
    return bound


def wanted_for(slots: Mapping[str, Term], values: Mapping[str, Any]) -> dict[str, Any] | None:
    """The values that variables need for an action to set these slots, or None if a constant rules it out."""
    wanted: dict[str, Any] = {}
    for slot, value in values.items():
        term = unconverted(slots[slot]) if slot in slots else None
        if isinstance(term, Constant) and term.value != value:
            return None
        if isinstance(term, Variable) and wanted.setdefault(term.name, value) != value:
            return None
    return wanted


def types_read(rule: ir.Rule) -> set[str] | None:
    """The types whose facts decide a rule's matches. None if time does too."""
    parts = ir.walk(rule.when)
    is_timed = any(isinstance(part, ir.Temporal) for part in parts)
    return None if is_timed else {pattern.type for pattern in ir.patterns_among(parts)}


class Search:
    """Matches come in the order in which they would fire.

    `wanted` keeps only the matches whose variables have those values. Unlike bindings, it does not narrow the group
    of an aggregate or what a `not` looks for.
    """

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self._timers: dict[int, Timer] = {}

    def timer(self, temporal: ir.Temporal) -> Timer:
        if id(temporal) not in self._timers:
            self._timers[id(temporal)] = timer_for(temporal)
        return self._timers[id(temporal)]

    def matches(
        self, conditions: Sequence[ir.Condition], bindings: Bindings, wanted: Bindings | None = None
    ) -> Iterator[Match]:
        return self._from(conditions, Match(bindings), wanted or {})

    def _from(self, conditions: Sequence[ir.Condition], match: Match, wanted: Bindings) -> Iterator[Match]:
        if len(match.grounds) == len(conditions):
            yield match
            return
        for longer in self.step(conditions[len(match.grounds)], match, wanted):
            yield from self._from(conditions, longer, wanted)

    def step(self, condition: ir.Condition, match: Match, wanted: Bindings) -> Iterator[Match]:
        """The ways in which one more condition holds."""
        found = self._step(condition, match, wanted)
        return (longer for longer in found if longer.agrees(wanted)) if wanted else found

    def _step(self, condition: ir.Condition, match: Match, wanted: Bindings) -> Iterator[Match]:
        bindings = match.bindings
        match condition:
            case ir.Pattern():
                known = known_slots(condition.slots, {**wanted, **bindings} if wanted else bindings)
                for fact in self.memory.find(condition.type, known):
                    if (bound := bound_to(condition, fact, known, bindings)) is not None:
                        yield Match(bound, (*match.grounds, Ground(condition, fact)))
            case ir.Test():
                if value_of(condition.term, bindings) is True:
                    yield match.extended(Ground(condition))
            case ir.Let() | ir.Each():
                if (value := value_of(condition.term, bindings)) is not UNKNOWN:
                    for item in dict.fromkeys(value) if isinstance(condition, ir.Each) else [value]:
                        yield match.extended(Ground(condition), {condition.variable.name: item})
            case ir.Not() | ir.Exists():
                first = next(self.matches(condition.conditions, bindings), None)
                if (first is None) == isinstance(condition, ir.Not):
                    yield match.extended(Ground(condition, None, [first] if first else ()))
            case ir.AnyOf():
                inner = (found for branch in condition.branches for found in self.matches(branch, bindings))
                yield from _distinct(condition, match, inner)
            case ir.Temporal():
                shared = {one.name: bindings[one.name] for one in condition.variables if one.name in bindings}
                yield from _distinct(condition, match, self.matches(self.timer(condition).conditions, {}, shared))
            case ir.Aggregate():
                group = list(self.matches(condition.conditions, bindings))
                if (value := _aggregate(condition, group)) is not UNKNOWN:
                    yield match.extended(Ground(condition, None, group), {condition.variable.name: value})
            case ir.Best():
                ranked = [
                    ([value_of(term, found.bindings) for term in condition.by], found)
                    for found in self.matches(condition.conditions, bindings)
                ]
                if ranked := [entry for entry in ranked if UNKNOWN not in entry[0]]:
                    _, best = max(ranked, key=lambda entry: (entry[0], [-fact._id for fact in entry[1].facts]))
                    yield match.extended(Ground(condition, None, [best]), best.bindings)


def _distinct(condition: ir.AnyOf | ir.Temporal, match: Match, inner: Iterator[Match]) -> Iterator[Match]:
    seen = set()
    for found in inner:
        bound = {variable.name: found.bindings[variable.name] for variable in condition.variables}
        if (key := tuple(bound.values())) not in seen:
            seen.add(key)
            yield match.extended(Ground(condition, None, [found]), bound)


def _aggregate(condition: ir.Aggregate, group: list[Match]) -> Any:
    if condition.term is None:
        return len(group)
    values = [value for found in group if (value := value_of(condition.term, found.bindings)) is not UNKNOWN]
    if condition.function == "sum":
        return math.fsum(values) if condition.term.type.kind == "float" else sum(values)
    return _FOLDS[condition.function](values) if values or condition.function == "collect" else UNKNOWN
