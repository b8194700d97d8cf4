"""Measures what tests reach in one program.

A rule is reached when it fires or, if it only derives, when it holds. A condition is reached when it holds on a match
of those above it. That goes for nested ones too: a test must meet each alternative, and each thing that a `not` bars.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from exgate.symbolic.engine.events import Changed, Fired
from exgate.symbolic.explain.history import History, Memory
from exgate.symbolic.explain.matching import Match, Search, known_slots
from exgate.symbolic.explain.wording import say_condition
from exgate.symbolic.language import program as ir
from exgate.symbolic.testing.reach import Gap, Outline, Place, Reach

MOST_PARTIAL = 1000  # partial matches that are followed past one condition


class _Target(NamedTuple):
    rule: ir.Rule
    open: set[int]
    """The ids of the rule and of its conditions, until they are reached."""
    opening: tuple[str, dict[str, object]] | None
    """The type and constants of its first condition, if that is a pattern."""

    def may_start(self, memory: Memory) -> bool:
        return self.opening is None or bool(memory.find(*self.opening))


def _counted(rule: ir.Rule) -> list[ir.Condition]:
    """Without the `not` that stands for the `holds` of a `forall`."""
    every = list(ir.walk(rule.when))
    implied = {id(part.conditions[-1]) for part in every if isinstance(part, ir.Not) and part.keyword == "forall"}
    return [part for part in every if id(part) not in implied]


class Coverage:
    """`files` gives the real path of each file whose rules count, by the name that the program knows it by."""

    def __init__(self, program: ir.Program, files: Mapping[str, str]) -> None:
        self._files = files
        self._targets: dict[str, _Target] = {}
        for rule in program.rules:
            if rule.where.file in files:
                first = next(iter(rule.when), None)
                opening = (first.type, known_slots(first.slots, {})) if isinstance(first, ir.Pattern) else None
                self._targets[rule.name] = _Target(rule, {id(rule), *map(id, _counted(rule))}, opening)

    def add(self, history: History) -> None:
        """Count one test's run."""
        kinds = set()
        for event in history.events:
            if isinstance(event, Changed) and event.new:
                kinds.add(event.new._type)
            is_match = isinstance(event, Fired) or (isinstance(event, Changed) and event.new)
            if is_match and (target := self._targets.get(getattr(event, "rule", ""))):
                target.open.difference_update([id(target.rule), *map(id, target.rule.when)])
        targets = [one for one in self._targets.values() if one.open and (not one.opening or one.opening[0] in kinds)]
        search = Search(history.memory(0))
        for moment in history.moments(history.span()) if targets else ():
            memory = history.memory(moment)
            for target in targets:
                rule = target.rule
                holds = target.open and target.may_start(memory) and _visit(search, target.open, rule.when, [Match({})])
                if holds and all(isinstance(action, ir.Derive) for action in rule.then):
                    target.open.discard(id(rule))

    def reach(self) -> Reach:
        def place(part: ir.Located) -> Place:
            return self._files[part.where.file], part.where.line, part.where.column

        reach = Reach({}, {})
        for rule, missed, _ in self._targets.values():
            parts = _counted(rule)
            gaps = {place(rule): Gap(rule.name, rule.where)} if id(rule) in missed else {}
            gaps |= {
                place(one): Gap(rule.name, one.where, say_condition(one, {})) for one in parts if id(one) in missed
            }
            reach.merge(Reach({place(rule): Outline(list(map(place, rule.when)), list(map(place, parts)))}, gaps))
        return reach


def _visit(search: Search, missed: set[int], conditions: Sequence[ir.Condition], matches: list[Match]) -> bool:
    for condition in conditions:
        for branch in ir.branches_of(condition):
            _visit(search, missed, branch, matches)
        longer = (found for match in matches for found in search.step(condition, match, {}))
        if not (matches := list(islice(longer, MOST_PARTIAL))):
            return False
        missed.discard(id(condition))
    return True
