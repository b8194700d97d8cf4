"""By how much a fact missed a pattern, or a value a test."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Any

from exgate.symbolic.engine.facts import Fact
from exgate.symbolic.explain.attempts import MOST_PARTIAL
from exgate.symbolic.explain.history import History, Span
from exgate.symbolic.explain.matching import UNKNOWN, Bindings, Match, value_of
from exgate.symbolic.explain.reasons import Reason
from exgate.symbolic.explain.wording import (
    say_fact,
    say_value,
    say_variables,
)
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.terms import Constant, Term, Variable, comparison_of, conjuncts, show_term, variables_of

MOST_NEAR = 3
_NEEDS = {">=": "at least ", ">": "more than ", "<=": "at most ", "<": "less than ", "==": "", "!=": "anything but ",
          "in": "one of ", "not in": "none of "}  # fmt: skip


def nearest_facts(
    history: History, kind: str, asks: list[dict[str, Any]], position: int
) -> list[tuple[Fact, dict[str, Any]]]:
    """The facts that differ in the fewest slots, each with what those slots would need to be."""
    scored = [
        (fact, {slot: value for slot, value in ask.items() if getattr(fact, slot, None) != value})
        for fact in history.memory(position).find(kind, {})
        for ask in asks
    ]
    fewest = min((len(unlike) for _, unlike in scored), default=0)
    return [entry for entry in scored if len(entry[1]) == fewest]


def near_misses(
    history: History, program: ir.Program, kind: str, asks: list[dict[str, Any]], span: Span
) -> list[Reason]:
    latest = [index + 1 for index, change in history.changes(kind, span) if change.new]
    near = [
        entry for at in [span.end, *latest[:MOST_PARTIAL]] for entry in nearest_facts(history, kind, asks, at)[-50:]
    ]
    near.sort(key=lambda entry: (len(entry[1]), -_likeness(*entry), -entry[0]._id))
    nearest: dict[str, Reason] = {}  # one for each way of differing
    for fact, unlike in takewhile(lambda entry: len(entry[1]) == len(near[0][1]), near):
        note = ", ".join(contrast(slot, getattr(fact, slot, None), value) for slot, value in unlike.items())
        note = note or "it differs in slots that the pattern ties to each other"
        if note not in nearest and len(nearest) < MOST_NEAR:
            nearest[note] = Reason(f"nearest: {say_fact(fact, program)}", note, fact=fact)
    return list(nearest.values()) or [Reason(f"there was no {kind} at all")]


def untrue(test: Term, match: Match, program: ir.Program) -> Reason:
    term, bindings = _false_parts(test, match.bindings)[0], match.bindings
    sources = {}
    for ground in reversed(list(_patterns(match))):
        for slot, held in ground[0].slots.items():
            if isinstance(held, Variable):
                sources[held.name] = slot, ground[1]
    if comparison := comparison_of(term):
        left, operator, right = comparison
        name = sources[left.name][0] if isinstance(left, Variable) and left.name in sources else show_term(left)
        text = contrast(name, value_of(left, bindings), value_of(right, bindings), operator)
    else:
        text = f"{show_term(term)} {'cannot be computed' if value_of(term, bindings) is UNKNOWN else 'is false'}"
    is_plain = comparison and isinstance(comparison[0], Variable) and isinstance(comparison[2], Constant)
    text += "" if is_plain or not (values := say_variables(term, bindings)) else f" ({values})"
    facts = dict.fromkeys(sources[one.name][1] for one in variables_of(term) if one.name in sources)
    return Reason(text, because=tuple(Reason(say_fact(fact, program), fact=fact) for fact in facts))


def _patterns(match: Match) -> Iterator[tuple[ir.Pattern, Fact]]:
    """The patterns that bind the match's variables."""
    for ground in match.grounds:
        if ground.fact and isinstance(ground.condition, ir.Pattern):
            yield ground.condition, ground.fact
        elif isinstance(ground.condition, ir.Best | ir.AnyOf):
            yield from _patterns(ground.inner[0])


def contrast(name: str, value: Any, needed: Any, operator: str = "==") -> str:
    return f"{name} is {say_value(value, needed)}, needs {_NEEDS[operator]}{say_value(needed, value)}"


def _false_parts(test: Term, bindings: Bindings) -> list[Term]:
    return [part for part in conjuncts(test) if value_of(part, bindings) is not True]


def gap(test: Term, bindings: Bindings) -> float:
    """How many parts of a test are false, and then, below 1, by how much the first of them misses."""
    false = len(parts := _false_parts(test, bindings))
    if parts and (comparison := comparison_of(parts[0])):
        left, right = value_of(comparison[0], bindings), value_of(comparison[2], bindings)
        if isinstance(left, int | float) and isinstance(right, int | float):
            return false + abs(left - right) / (1 + abs(left - right))
    return false + 1


def _likeness(fact: Fact, unlike: dict[str, Any]) -> float:
    texts = [(str(getattr(fact, slot, None))[:100], str(value)[:100]) for slot, value in unlike.items()]
    return round(sum(SequenceMatcher(None, *pair).ratio() for pair in texts), 1)
