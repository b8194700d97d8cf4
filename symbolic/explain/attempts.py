"""How far a rule's conditions got, at one moment or at each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from exgate.symbolic.explain.causes import Causes
from exgate.symbolic.explain.history import Span
from exgate.symbolic.explain.matching import Bindings, Match, types_read
from exgate.symbolic.language import program as ir

MOST_PARTIAL = 500  # partial matches that are kept for each condition


class Attempt(NamedTuple):
    """How far a list of conditions got: `matches` meet the first `passed` of them."""

    passed: int
    matches: list[Match]
    position: int


def attempt_at(
    causes: Causes, conditions: Sequence[ir.Condition], starts: list[Match], position: int, wanted: Bindings
) -> Attempt:
    search = causes.search(position)
    deepest = Attempt(0, [], position)

    def extend(match: Match) -> bool:
        nonlocal deepest
        passed = len(match.grounds)
        if passed > deepest.passed:
            deepest = Attempt(passed, [], position)
        if passed == deepest.passed and len(deepest.matches) < MOST_PARTIAL:
            deepest.matches.append(match)
        if passed == len(conditions):
            return len(deepest.matches) == MOST_PARTIAL
        return any(map(extend, search.step(conditions[passed], match, wanted)))

    any(extend(Match(start.bindings)) for start in starts)
    return deepest


def attempts_in(causes: Causes, rule: ir.Rule, span: Span, wanted: Bindings) -> list[Attempt]:
    """One for each settled moment. While nothing that the rule reads has changed, they share their matches."""
    attempts: list[Attempt] = []
    kinds = types_read(rule)
    for moment in causes.history.moments(span):
        since = attempts and kinds is not None and Span(attempts[-1].position, moment)
        if since and not any(next(causes.history.changes(kind, since), None) for kind in kinds or ()):
            attempts.append(attempts[-1]._replace(position=moment))
        else:
            attempts.append(attempt_at(causes, rule.when, [Match({})], moment, wanted))
    return attempts
