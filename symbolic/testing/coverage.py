"""Measures what tests reach in one program.

A rule is reached when it fires or, if it only derives, when it holds. A condition is reached when it holds on a match
of those above it. That goes for nested ones too: a test must meet each alternative, and each thing that a `not` bars.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from exgate.symbolic.engine.events import Changed, Fired, Ticked
from exgate.symbolic.explain.history import History
from exgate.symbolic.explain.matching import Match, Search, known_slots, types_read
from exgate.symbolic.explain.wording import say_condition
from exgate.symbolic.language import program as ir
from exgate.symbolic.testing.reach import Gap, Outline, Place, Reach

MOST_PARTIAL = 1000  # partial matches that are followed past one condition

Reached = dict[str, set[int]]  # for each rule that a test came to, what is still open


class _Target(NamedTuple):
    rule: ir.Rule
    parts: list[ir.Condition]
    open: set[int]
    """The ids of the rule and of its `parts`, until they are reached."""
    reads: set[str] | None


def _target(rule: ir.Rule) -> _Target:
    every = ir.walk(rule.when)
    # The `not` that stands for the `holds` of a `forall` is not one that the author wrote.
    implied = {id(part.conditions[-1]) for part in every if isinstance(part, ir.Not) and part.keyword == "forall"}
    parts = [part for part in every if id(part) not in implied]
    return _Target(rule, parts, {id(rule), *map(id, parts)}, types_read(rule))


class Coverage:
    """`files` gives the real path of each file whose rules count, by the name that the program knows it by."""

    def __init__(self, program: ir.Program, files: Mapping[str, str]) -> None:
        self._files = files
        self._targets = {rule.name: _target(rule) for rule in program.rules if rule.where.file in files}
        # A rule that opens with a pattern is tried only once a fact has come with that type and its constants.
        self._by_opening: dict[str, dict[tuple[str, ...], dict[tuple[object, ...], list[str]]]] = {}
        self._always: list[str] = []
        for name, (rule, *_) in self._targets.items():
            if rule.when and isinstance(first := rule.when[0], ir.Pattern):
                known = known_slots(first.slots, {})
                by_values = self._by_opening.setdefault(first.type, {}).setdefault(tuple(known), {})
                by_values.setdefault(tuple(known.values()), []).append(name)
            else:
                self._always.append(name)

    def add(self, history: History) -> Reached:
        """Count one test's run."""
        starts, changes = dict.fromkeys(self._always, 0), []
        for position, event in enumerate(history.events, 1):
            if isinstance(event, Ticked):
                continue
            if (isinstance(event, Fired) or event.new) and (target := self._targets.get(event.rule or "")):
                starts.setdefault(target.rule.name, 0)
                target.open.difference_update([id(target.rule), *map(id, target.rule.when)])
            if isinstance(event, Changed) and (fact := event.new or event.old):
                changes.append((position, fact._type))
                for slots, by_values in self._by_opening.get(fact._type, {}).items():
                    for name in by_values.get(tuple([getattr(fact, slot) for slot in slots]), ()):
                        starts.setdefault(name, position)
        moments = history.moments(history.span())
        visits: dict[int, list[_Target]] = {}
        for name, start in starts.items():
            if (target := self._targets[name]).open:
                for moment in _moments_that_differ(target, moments[bisect_left(moments, start) :], changes):
                    visits.setdefault(moment, []).append(target)
        search = Search(history.memory(history.position))
        for moment in sorted(visits, reverse=True):  # what a `not` bars is most often there at the end
            for rule, _, missed, _ in visits[moment]:
                if missed:
                    history.memory(moment)
                    if _visit(search, missed, rule.when, [Match({})]) and rule.only_derives:
                        missed.discard(id(rule))
        return {name: self._targets[name].open for name in starts}

    def note(self, reached: Reached) -> None:
        """Count what `add` gave in a process that was forked from this one."""
        for name, missed in reached.items():
            self._targets[name].open.intersection_update(missed)

    def reach(self) -> Reach:
        def place(part: ir.Located) -> Place:
            return self._files[part.where.file], part.where.line, part.where.column

        reach = Reach({}, {})
        for rule, parts, missed, _ in self._targets.values():
            gaps = {place(one): Gap(rule.name, one.where, say_condition(one, {})) for one in parts if id(one) in missed}
            if id(rule) in missed:
                gaps[place(rule)] = Gap(rule.name, rule.where)
            reach.merge(Reach({place(rule): Outline(list(map(place, rule.when)), list(map(place, parts)))}, gaps))
        return reach


def _moments_that_differ(target: _Target, moments: list[int], changes: list[tuple[int, str]]) -> list[int]:
    """The first, and each that follows a change to what the rule reads."""
    if target.reads is None:
        return moments
    following = {bisect_left(moments, position) for position, kind in changes if kind in target.reads}
    return [moments[index] for index in {0, *following}]


def _visit(search: Search, missed: set[int], conditions: Sequence[ir.Condition], matches: list[Match]) -> bool:
    for condition in conditions:
        for branch in ir.branches_of(condition):
            if not missed.isdisjoint(map(id, ir.walk(branch))):
                _visit(search, missed, branch, matches)
        longer = (found for match in matches for found in search.step(condition, match, {}))
        if not missed or not (matches := list(islice(longer, MOST_PARTIAL))):
            return False
        missed.discard(id(condition))
    return True
