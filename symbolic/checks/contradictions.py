"""Conditions of one rule that cannot all hold."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from exgate.symbolic.checks.findings import Finding
from exgate.symbolic.checks.survey import Survey, variables_in
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.terms import Constant, Term, Variable, comparison_of, conjuncts, show_term, show_value

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
    "in": lambda value, values: value in values, "not in": lambda value, values: value not in values,
}  # fmt: skip


class Bound(NamedTuple):
    operator: str
    value: Any
    source: str


def contradictions(rule: ir.Rule, survey: Survey) -> Iterator[Finding]:
    bounds: dict[str, list[Bound]] = {}
    above: list[ir.Pattern] = []
    for condition in rule.when:
        if isinstance(condition, ir.Pattern):
            above.append(condition)
            yield from _out_of_range(condition, survey, bounds)
        elif isinstance(condition, ir.Aggregate) and condition.function == "count":
            bounds[condition.variable.name] = [Bound(">=", 0, "a count is never below 0")]
        elif isinstance(condition, ir.Test):
            for term in conjuncts(condition.term):
                if reason := _impossible(term, bounds):
                    yield Finding("never-fires", f"this test can never be true: {reason}.", term.where)
                    return
    for condition in rule.when:
        if isinstance(condition, ir.Not) and len(condition.conditions) == 1:
            bound = ir.bound_by(rule.when)
            if same := next((one for one in above if _bars(condition.conditions[0], one, bound)), None):
                message = (
                    f"this `not` bars the very fact that line {same.where.line} needs, so the rule can never fire. "
                    "Make the two differ in a slot, or add a `test` inside the `not`."
                )
                yield Finding("never-fires", message, condition.where)


def _out_of_range(pattern: ir.Pattern, survey: Survey, bounds: dict[str, list[Bound]]) -> Iterator[Finding]:
    for slot, term in pattern.slots.items():
        if limits := survey.around.ranges.get((pattern.type, slot)):
            source = f"{pattern.type}.{slot} is from {limits[0]} to {limits[1]}"
            if isinstance(term, Variable):
                bounds.setdefault(term.name, []).extend(
                    [Bound(">=", limits[0], source), Bound("<=", limits[1], source)]
                )
            elif isinstance(term, Constant) and term.value is not None and not limits[0] <= term.value <= limits[1]:
                yield Finding("never-fires", f"this can never match: {source}. Use a value in that range.", term.where)


def _impossible(term: Term, bounds: dict[str, list[Bound]]) -> str | None:
    """Notes the bound that a comparison sets, and says why it cannot be met, if it cannot."""
    if isinstance(term, Constant) and term.value is False and "$" not in term.where.text:
        return "it is false whatever the facts. Use a variable in it, or remove the rule"
    if not (comparison := comparison_of(term)) or not isinstance(left := comparison[0], Variable):
        return None
    _, symbol, right = comparison
    if right == left and symbol in ("<", ">", "!="):
        return f"it compares ${left.name} with itself. Bind two variables"
    if not isinstance(right, Constant) or (symbol.endswith("in") and not isinstance(right.value, tuple)):
        return None
    new, earlier = Bound(symbol, right.value, ""), bounds.setdefault(left.name, [])
    if not _can_hold([*earlier, new], left):
        blamed = next((one for one in earlier if not _can_hold([one, new], left)), None)
        choices = f"${left.name} is one of {show_value(left.type.choices)}"
        return f"{(blamed or earlier[-1]).source if earlier else choices}. Mend the comparison"
    earlier.append(new._replace(source=f"line {term.where.line} also needs {show_term(term)}"))
    return None


def _can_hold(bounds: list[Bound], variable: Variable) -> bool:
    """Tries each value that a bound names, and one in each gap between them."""
    kind = variable.type
    values = [value for one in bounds for value in (one.value if one.operator.endswith("in") else [one.value])]
    if kind.choices or kind.kind == "bool":
        values = [*(kind.choices or (True, False)), *([None] if kind.nullable else [])]
    elif kind.kind in ("int", "float"):
        numbers = sorted(value for value in values if value is not None) or [0]
        if kind.kind == "int":
            values = [
                *(None for one in values if one is None),
                *(math.floor(n) + d for n in numbers for d in (-1, 0, 1)),
            ]
        else:
            values += [-math.inf, math.inf, *((low + high) / 2 for low, high in pairwise(numbers))]
    elif not any(one.operator in ("==", "in") for one in bounds):
        return True
    return any(all(_meets(value, one) for one in bounds) for value in values)


def _meets(value: Any, bound: Bound) -> bool:
    try:
        return bool(_OPERATORS[bound.operator](value, bound.value))
    except TypeError:  # null has no order
        return False


def _bars(barred: ir.Condition, needed: ir.Pattern, bound: dict[str, Variable]) -> bool:
    if not isinstance(barred, ir.Pattern) or barred.type != needed.type:
        return False
    free = [variable.name for _, variable in variables_in(barred.slots) if variable.name not in bound]
    return len(set(free)) == len(free) and all(
        term == needed.slots.get(slot) or (isinstance(term, Variable) and term.name in free)
        for slot, term in barred.slots.items()
    )
