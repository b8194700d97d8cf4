"""Which rules and conditions the tests reached.

A rule is reached when it fires or, if it only derives, when it holds. A condition is reached when it holds on a match
of those above it. That goes for nested ones too: a test must meet each alternative, and each thing that a `not` bars.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from exgate.errors import Location
from exgate.symbolic.engine.events import Changed, Fired
from exgate.symbolic.explain.history import History
from exgate.symbolic.explain.matching import Match, Search
from exgate.symbolic.explain.wording import say_condition
from exgate.symbolic.language import program as ir

MOST_PARTIAL = 1000  # partial matches that are followed past one condition

Place = tuple[str, int, int]
real_path = cache(os.path.realpath)


class Gap(NamedTuple):
    """A rule that no test reached or, with `condition`, a condition of it."""

    rule: str
    where: Location
    condition: str | None = None


class Tally(NamedTuple):
    reached: int
    total: int


def _place(part: ir.Located) -> Place:
    return real_path(part.where.file), part.where.line, part.where.column


def _counted(conditions: list[ir.Condition]) -> list[ir.Condition]:
    """Without the `not` that stands for the `holds` of a `forall`."""
    every = list(ir.walk(conditions))
    implied = {id(part.conditions[-1]) for part in every if isinstance(part, ir.Not) and part.keyword == "forall"}
    return [part for part in every if id(part) not in implied]


class _Target(NamedTuple):
    rule: ir.Rule
    place: Place
    conditions: dict[int, Place]  # by the condition's id
    reads: frozenset[str]


class Coverage:
    """Places stand for rules and conditions, so that programs which share a file share its count."""

    def __init__(self) -> None:
        self._targets: dict[Place, _Target] = {}
        self._watched: dict[ir.Program, list[_Target]] = {}
        self._reached: set[Place] = set()

    def count(self, program: ir.Program, files: Iterable[str]) -> None:
        """Have the program's rules that stand in these files count."""
        wanted = set(map(real_path, files))
        self._watched[program] = [
            _Target(
                rule,
                _place(rule),
                {id(part): _place(part) for part in _counted(rule.when)},
                frozenset(part.type for part in ir.walk(rule.when) if isinstance(part, ir.Pattern)),
            )
            for rule in program.rules
            if real_path(rule.where.file) in wanted
        ]
        for target in self._watched[program]:
            self._targets.setdefault(target.place, target)

    def _is_open(self, target: _Target) -> bool:
        return target.place not in self._reached or not self._reached.issuperset(target.conditions.values())

    def add(self, program: ir.Program, history: History) -> None:
        """Count one test's run."""
        targets, events = self._watched[program], history.events
        fired = {
            event.rule for event in events if isinstance(event, Fired) or (isinstance(event, Changed) and event.new)
        }
        for target in targets:
            if target.rule.name in fired:
                self._reached |= {target.place, *(target.conditions[id(part)] for part in target.rule.when)}
        targets = self._watched[program] = list(filter(self._is_open, targets))
        search, start = Search(history.memory(0)), 0
        for moment in history.moments(history.span()) if targets else ():
            facts = (event.new or event.old for event in events[start:moment] if isinstance(event, Changed))
            changed = {fact._type for fact in facts if fact}
            is_timed = any(kind.startswith("~") for kind in changed)
            history.memory(moment)
            for target in targets:
                if (is_timed or not start or not changed.isdisjoint(target.reads)) and self._is_open(target):
                    holds = self._visit(search, target, target.rule.when, [Match({})])
                    if holds and all(isinstance(action, ir.Derive) for action in target.rule.then):
                        self._reached.add(target.place)
            start = moment

    def _visit(self, search: Search, target: _Target, conditions: Sequence[ir.Condition], matches: list[Match]) -> bool:
        for condition in conditions:
            for branch in ir.branches_of(condition):
                self._visit(search, target, branch, matches)
            longer = (found for match in matches for found in search.step(condition, match, {}))
            if not (matches := list(islice(longer, MOST_PARTIAL))):
                return False
            if place := target.conditions.get(id(condition)):
                self._reached.add(place)
        return True

    @property
    def rules(self) -> Tally:
        return Tally(len(self._reached & self._targets.keys()), len(self._targets))

    @property
    def conditions(self) -> Tally:
        places = {place for target in self._targets.values() for place in target.conditions.values()}
        return Tally(len(self._reached & places), len(places))

    def gaps(self) -> list[Gap]:
        """For a rule that was not reached, only the first of its own conditions that was not."""
        gaps = []
        for target in self._targets.values():
            rule, is_reached = target.rule, target.place in self._reached
            parts = _counted(rule.when) if is_reached else rule.when
            missed = [part for part in parts if target.conditions[id(part)] not in self._reached]
            gaps += [] if is_reached else [Gap(rule.name, rule.where)]
            gaps += [
                Gap(rule.name, part.where, say_condition(part, {})) for part in missed[: None if is_reached else 1]
            ]
        return sorted(gaps, key=lambda gap: gap.where[:3])
