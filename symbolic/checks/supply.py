"""Rules that wait for something that nothing supplies: a fact, a value, or the focus."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from exgate.symbolic.checks.findings import Finding
from exgate.symbolic.checks.survey import Maker, Survey, constants_of
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.terms import show_value

ALIKE = 0.8  # how near two spellings must be for one to pass as a slip, where any value could come from outside


def unsupplied(rule: ir.Rule, survey: Survey) -> Iterator[Finding]:
    if not survey.is_whole:
        return
    is_stranded = not rule.only_derives and rule.module not in survey.focused
    if is_stranded and (survey.around.is_closed or len(survey.focused) > 1):
        message = (
            f"no rule gives the module '{rule.module}' the focus, so this never fires. Add `focus: {rule.module}`."
        )
        yield Finding("never-fires", message, rule.where)
    needed = {id(pattern) for pattern in _needed(rule.when)}
    for pattern in survey.patterns[id(rule)]:
        if pattern.type in survey.around.supplied or pattern.type not in survey.program.types:
            continue
        makers = survey.makers[pattern.type]
        if any(not isinstance(maker.action, ir.Change) for maker in makers):
            yield from _unmade_values(pattern, makers, survey, is_needed=id(pattern) in needed)
        elif survey.around.is_closed:
            effect = "this rule can never fire" if id(pattern) in needed else "this never matches"
            message = f"nothing adds or derives a {pattern.type}, so {effect}. Add one in a rule or under `facts`."
            yield Finding("never-fires", message, pattern.where)


def _needed(conditions: Sequence[ir.Condition]) -> Iterator[ir.Pattern]:
    for condition in conditions:
        if isinstance(condition, ir.Pattern):
            yield condition
        elif isinstance(condition, ir.Exists | ir.Best | ir.Temporal):
            yield from _needed(condition.conditions)


def _unmade_values(pattern: ir.Pattern, makers: list[Maker], survey: Survey, *, is_needed: bool) -> Iterator[Finding]:
    kind = pattern.type
    for slot, value in constants_of(pattern.slots).items():
        if (kind, slot) in survey.around.vocabularies or slot not in survey.program.types[kind].slots:
            continue
        setters = [one for one in makers if not isinstance(one.action, ir.Change) or slot in one.action.slots]
        made = {maker.constants[slot]: maker for maker in reversed(setters) if slot in maker.constants}
        if value in made:
            continue
        is_computed = any(slot not in maker.constants for maker in setters)
        is_free = isinstance(value, str) and not survey.program.types[kind].slots[slot].type.choices
        slip = _slip(value, [other for other in made if isinstance(other, str)], is_computed) if is_free else None
        where, shown = pattern.slots[slot].where, show_value(value)
        if slip is not None:
            if survey.spellings[kind, slot, slip] < survey.spellings[kind, slot, value] and slot in made[slip].places:
                message = (
                    f"no rule matches a {kind} with {slot} '{slip}', and none makes {shown}. Did you mean {shown}?"
                )
                yield Finding("never-fires", message, made[slip].places[slot])
            else:
                message = (
                    f"nothing makes a {kind} with {slot} {shown}. Did you mean '{slip}', as at {made[slip].where}?"
                )
                yield Finding("never-fires", message, where)
        elif survey.around.is_closed and is_needed and not is_computed:
            listed = ", ".join(sorted(map(show_value, made))[:12])
            message = f"nothing makes a {kind} with {slot} {shown}, so this can never fire. It is only ever: {listed}."
            yield Finding("never-fires", message, where)


def _slip(word: str, others: list[str], is_computed: bool) -> str | None:
    """The other spelling of a word. Among computed values, only a letter dropped, doubled or swapped counts."""
    by_folded = {other.casefold(): other for other in others if _stem(other) != _stem(word)}
    for near in get_close_matches(word.casefold(), by_folded, n=1, cutoff=ALIKE):
        letters, near_letters = Counter(word.casefold()), Counter(near)
        if not is_computed or ((letters - near_letters) + (near_letters - letters)).total() <= 1:
            return by_folded[near]
    return None


def _stem(word: str) -> str:
    """Names such as room1 and room2, or zone-a and zone-b, are alike on purpose."""
    return re.sub(r"\d+|[-_ ]\w$", "", word)
