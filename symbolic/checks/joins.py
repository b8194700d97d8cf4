"""Patterns that nothing ties together, so that every fact of one is paired with every fact of the other."""

from __future__ import annotations

from collections.abc import Iterator

from exgate.symbolic.checks.findings import Finding
from exgate.symbolic.checks.survey import Survey, variables_in
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.terms import Variable, conjuncts, variables_of


def cross_products(rule: ir.Rule, survey: Survey) -> Iterator[Finding]:
    own = ir.patterns_among(rule.when)
    if rule.broken or len(many := [pattern for pattern in own if _is_many(pattern, survey)]) < 2:
        return
    if set.intersection(*({variable.name for _, variable in variables_in(pattern.slots)} for pattern in many)):
        return  # the usual case, and quick to tell
    groups: list[set[str]] = []
    for condition in rule.when:
        for names in _ties(condition):
            groups = [group for group in groups if not group & names] + [names.union(*(g for g in groups if g & names))]
    firsts = []
    for group in groups:
        members = [pattern for pattern in own if group & ir.mentioned_by([pattern]).keys()]
        if all(pattern.type not in survey.around.single for pattern in members):
            firsts += [pattern for pattern in members if any(pattern is other for other in many)][:1]
    if len(firsts) > 1:
        first, second = sorted(firsts, key=lambda pattern: pattern.where)[:2]
        message = (
            f"no variable ties this {second.type} to the {first.type} of line {first.where.line}, so each pair of them "
            f"is a match. {_fix(first, second, survey)}"
        )
        yield Finding("cross-product", message, second.where)


def _ties(condition: ir.Condition) -> list[set[str]]:
    if isinstance(condition, ir.Test):
        return [{variable.name for variable in variables_of(part)} for part in conjuncts(condition.term)]
    return [set(ir.mentioned_by([condition]))]


def _is_many(pattern: ir.Pattern, survey: Survey) -> bool:
    """A pattern that binds a slot by which rules join is taken to have many facts, unless only one is ever given."""
    makers = [maker for maker in survey.makers[pattern.type] if not isinstance(maker.action, ir.Change)]
    is_given_once = survey.around.is_closed and len(makers) == 1 and makers[0].action is None
    if pattern.type in survey.around.single or (is_given_once and pattern.type not in survey.around.supplied):
        return False
    return any((pattern.type, slot) in survey.keys for slot, _ in variables_in(pattern.slots))


def _fix(first: ir.Pattern, second: ir.Pattern, survey: Survey) -> str:
    for slot, term in first.slots.items():
        if isinstance(term, Variable) and slot in survey.program.types[second.type].slots and "." not in term.name:
            return f"Did you mean `{slot}: ${term.name}` here?"
    return "Use one variable in both, or compare them in a `test`."
