"""Rules that keep making their own conditions, or each other's, new again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from exgate.symbolic.checks.findings import Finding
from exgate.symbolic.checks.survey import Survey, constants_of
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.cycles import components
from exgate.symbolic.language.terms import Constant, Operation, Term, Variable, show_term, unconverted, variables_of

_GROWING = ("+", "-", "*", "not", "negate")


def _may_stop(rule: ir.Rule, part: list[ir.Action], survey: Survey) -> bool:
    """Whether its other actions end the run, or change something that its conditions read."""
    read = {pattern.type for pattern in survey.patterns[id(rule)]}
    others = [action for action in rule.then if not any(action is own for own in part)]
    return any(isinstance(action, ir.Halt | ir.Focus) or action.type in read for action in others)


def self_loops(rule: ir.Rule, survey: Survey) -> Iterator[Finding]:
    lets = {part.variable.name: unconverted(part.term) for part in rule.when if isinstance(part, ir.Let)}
    for action in rule.then if not rule.broken else ():
        if not isinstance(action, ir.Change | ir.Add | ir.Derive):
            continue
        for pattern in ir.patterns_among(rule.when):
            if pattern.type != action.type or (
                isinstance(action, ir.Change) and pattern is not ir.pattern_of(action.fact, rule)
            ):
                continue
            removals: list[ir.Action] = [
                one for one in rule.then if isinstance(one, ir.Remove) and ir.pattern_of(one.fact, rule) is pattern
            ]
            if _may_stop(rule, [action, *removals], survey) or not _matches_again(rule, pattern, action, lets):
                continue
            if slot := _growing_slot(pattern, action, lets):
                verb = "changes" if isinstance(action, ir.Change) else "makes another fact from"
                message = (
                    f"this {verb} the {pattern.type}.{slot} that line {pattern.where.line} matches, so the rule "
                    f"matches again, without end. "
                    f"Bound {show_term(pattern.slots[slot])} with a `test`, remove the fact that sets it off, "
                    "or note the tick in a slot and test for a later one."
                )
                yield Finding("loop", message, action.where)
            elif removals and isinstance(action, ir.Add) and rule.then.index(removals[0]) < rule.then.index(action):
                message = (
                    f"this adds back a {pattern.type} like the one it removes, so the rule matches again, without "
                    "end. Use `change`, or give the new fact a value that the pattern does not match."
                )
                yield Finding("loop", message, action.where)


def _matches_again(
    rule: ir.Rule, pattern: ir.Pattern, action: ir.Change | ir.Add | ir.Derive, lets: dict[str, Term]
) -> bool:
    """Whether nothing else in the rule looks at the values that the action alters."""
    altered = [
        pattern.slots[slot]
        for slot in pattern.slots
        if unconverted(action.slots.get(slot, pattern.slots[slot])) != pattern.slots[slot]
    ]
    if not all(isinstance(term, Variable) for term in altered):
        return False
    names = {variable.name for term in altered for variable in variables_of(term)}
    for name, term in lets.items():
        names |= {name} if any(variable.name in names for variable in variables_of(term)) else set()
    others = [part for part in rule.when if part is not pattern and not isinstance(part, ir.Let)]
    nested = ir.patterns_among(ir.walk(part for part in others if not isinstance(part, ir.Pattern)))
    return names.isdisjoint(ir.mentioned_by(others)) and all(one.type != pattern.type for one in nested)


def _growing_slot(pattern: ir.Pattern, action: ir.Change | ir.Add | ir.Derive, lets: dict[str, Term]) -> str | None:
    for slot, old in pattern.slots.items():
        new = unconverted(action.slots.get(slot, old))
        new = lets.get(new.name, new) if isinstance(new, Variable) else new
        if isinstance(new, Operation) and new.operator in _GROWING and old in map(unconverted, new.operands):
            factors = [term for term in new.operands if new.operator == "*" and term != old]
            if all(isinstance(factor, Constant) and abs(factor.value) > 1 for factor in factors):
                return slot
    return None


class _Move(NamedTuple):
    """A rule that takes one fact from a state to another. `rest` is what else it needs."""

    rule: ir.Rule
    action: ir.Action
    start: Hashable
    end: Hashable
    rest: frozenset[Hashable]


def _outline(condition: ir.Condition) -> Hashable:
    if isinstance(condition, ir.Pattern):
        return condition.type, frozenset(constants_of(condition.slots).items())
    if isinstance(condition, ir.Not) and all(isinstance(part, ir.Pattern) for part in condition.conditions):
        return "not", *map(_outline, condition.conditions)
    return "test", repr(condition)


def _moves(rule: ir.Rule, survey: Survey) -> Iterator[_Move]:
    def move(action: ir.Action, condition: ir.Condition, start: Hashable, end: Hashable, *more: Hashable) -> _Move:
        rest = frozenset([*more, *(_outline(part) for part in rule.when if part is not condition)])
        return _Move(rule, action, (rule.module, start), (rule.module, end), rest)

    for action in rule.then:
        if rule.broken or not isinstance(action, ir.Change | ir.Remove | ir.Add) or _may_stop(rule, [action], survey):
            continue
        if isinstance(action, ir.Add):
            for bar in rule.when:
                if isinstance(bar, ir.Not) and [getattr(part, "type", None) for part in bar.conditions] == [
                    action.type
                ]:
                    barred = _outline(bar.conditions[0])
                    yield move(action, bar, (barred, "absent"), (barred, "present"))
        elif pattern := ir.pattern_of(action.fact, rule):
            if isinstance(action, ir.Remove):
                yield move(action, pattern, (_outline(pattern), "present"), (_outline(pattern), "absent"))
                continue
            before, after = constants_of(pattern.slots), constants_of(action.slots)
            if len(after) == len(action.slots) and len(slots := [one for one in after if one in before]) == 1:
                old, new = before.pop(slots[0]), after[slots[0]]
                others = [(pattern.type, *entry) for entry in before.items()]
                yield move(action, pattern, (pattern.type, slots[0], old), (pattern.type, slots[0], new), *others)


def mutual_loops(survey: Survey) -> Iterator[Finding]:
    """Rules that undo each other, where one of them needs everything else that the others need."""
    groups: defaultdict[Hashable, list[_Move]] = defaultdict(list)
    for rule in survey.program.rules:
        for move in _moves(rule, survey):
            if move.start != move.end:
                groups[rule.module, getattr(move.action, "type", None)].append(move)
    reported: set[frozenset[int]] = set()
    for moves in groups.values():
        for rest in dict.fromkeys(move.rest for move in moves):
            free = [move for move in moves if move.rest <= rest]
            leads: defaultdict[Hashable, list[Hashable]] = defaultdict(list)
            for move in free:
                leads[move.start].append(move.end)
            for states in components(leads):
                ring = [move for move in free if move.start in states and move.end in states]
                if len(ring) > 1 and (key := frozenset(map(id, ring))) not in reported:
                    reported.add(key)
                    names = " and ".join(f"'{move.rule.name}' (line {move.rule.where.line})" for move in ring)
                    message = f"{names} undo each other, without end. Give them conditions that cannot hold together."
                    yield Finding("loop", message, min(reversed(ring), key=lambda move: len(move.rest)).action.where)
