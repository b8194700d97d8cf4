"""Facts, conditions and values in few words."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from exgate.symbolic.engine.facts import Fact
from exgate.symbolic.explain.matching import UNKNOWN, Bindings, known_slots, value_of
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.spelling import show_slot
from exgate.symbolic.language.terms import Term, show_term, variables_of
from exgate.symbolic.language.types import FACT

DIGITS = 4
LONGEST_VALUE = 80
MOST_TICKS_LISTED = 8


def say_value(value: Any, beside: Any = None) -> str:
    """Floats are rounded, but never so far that they look like the value `beside` them."""
    if value is UNKNOWN:
        return "a value that cannot be computed"
    if isinstance(value, tuple):
        text = f"[{', '.join(map(say_value, value))}]"
    elif isinstance(value, float):
        text = f"{value:.{DIGITS}g}" if abs(value) < 1000 else f"{value:.1f}".removesuffix(".0")
        if isinstance(beside, int | float) and beside != value and text == say_value(float(beside)):
            text = repr(value)
    else:
        text = show_slot(value)
    return text if len(text) <= LONGEST_VALUE else text[:LONGEST_VALUE] + "..."


def say_slots(kind: str, slots: Mapping[str, Any]) -> str:
    return f"{kind}: {{{', '.join(f'{slot}: {say_value(value)}' for slot, value in slots.items())}}}"


def say_fact(fact: Fact, program: ir.Program) -> str:
    """Without the slots that are at their defaults, unless those are words."""
    declared, values = program.types.get(fact._type), fact._asdict()
    for name, slot in declared.slots.items() if declared else ():
        if not slot.required and not slot.type.choices and name in values:
            default = getattr(fact, slot.copies, None) if slot.copies else slot.default
            if values[name] == default:
                del values[name]
    return say_slots(fact._type, values)


def say_condition(condition: ir.Condition, bindings: Bindings) -> str:
    """As it is written, with the values that patterns already know filled in."""
    match condition:
        case ir.Pattern():
            known = known_slots(condition.slots, bindings)
            slots = [
                f"{slot}: {say_value(known[slot]) if slot in known else show_term(term)}"
                for slot, term in sorted(condition.slots.items(), key=lambda entry: entry[1].where)
                if not show_term(term).endswith(f".{slot}")
            ]
            return f"{condition.type}: {{{', '.join(slots)}}}"
        case ir.Test():
            return f"test: {show_term(condition.term)}"
        case ir.Let():
            return f"let: {{${condition.variable.name}: {show_term(condition.term)}}}"
        case ir.Each():
            return f"each: ${condition.variable.name} in {show_term(condition.term)}"
        case ir.AnyOf():
            return f"any: [{', '.join(_say_all(branch, bindings) for branch in condition.branches)}]"
        case ir.Not(keyword="forall", conditions=[*group, ir.Not() as holds]):
            return f"forall: {_say_all(group, bindings)} holds: {_say_all(holds.conditions, bindings)}"
    inner = _say_all(condition.conditions, bindings)
    match condition:
        case ir.Aggregate(term=term) if term:
            return f"{condition.function}: {show_term(term)} over: {inner}"
        case ir.Best():
            return f"best: {inner} by: {', '.join(map(show_term, condition.by))}"
        case ir.Temporal():
            amount = f"{show_term(condition.duration.amount)}{'s' * (condition.duration.unit == 'seconds')}"
            times = condition.times
            return f"recently: {inner} times: {times} within: {amount}" if times else f"held: {inner} for: {amount}"
    return f"{ {ir.Not: 'not', ir.Exists: 'exists', ir.Aggregate: 'count'}[type(condition)] }: {inner}"


def _say_all(conditions: Sequence[ir.Condition], bindings: Bindings) -> str:
    texts = [say_condition(condition, bindings) for condition in conditions]
    return f"{{{texts[0]}}}" if len(texts) == 1 else f"[{', '.join(texts)}]"


def say_variables(term: Term, bindings: Bindings) -> str:
    names = {variable.name: variable for variable in variables_of(term) if variable.type is not FACT}
    return ", ".join(f"${name} = {say_value(value_of(variable, bindings))}" for name, variable in names.items())


def say_ticks(ticks: Iterable[int]) -> str:
    """Such as "tick 3" or "ticks 1-4, 9"."""
    runs: list[list[int]] = []
    for tick in (ordered := sorted(set(ticks))):
        if runs and runs[-1][-1] == tick - 1:
            runs[-1][1:] = [tick]
        else:
            runs.append([tick])
    listed = ", ".join("-".join(map(str, run)) for run in runs[:MOST_TICKS_LISTED])
    return f"tick{'s' * (len(ordered) != 1)} {listed}{', ...' * (len(runs) > MOST_TICKS_LISTED)}"
