"""Actions and expressions that would stop a run with an error."""

from __future__ import annotations

from collections.abc import Iterator

from exgate.symbolic.checks.findings import Finding
from exgate.symbolic.checks.survey import Survey
from exgate.symbolic.language import program as ir


def edits_of_derived(rule: ir.Rule, survey: Survey) -> Iterator[Finding]:
    for action in rule.then if survey.is_whole else ():
        if isinstance(action, ir.Remove | ir.Change) and action.type not in survey.around.supplied:
            makers = [maker for maker in survey.makers[action.type] if not isinstance(maker.action, ir.Change)]
            if makers and all(isinstance(maker.action, ir.Derive) for maker in makers):
                message = (
                    f"a {action.type} is only ever derived (at {makers[0].where}), and a derived fact cannot be "
                    "removed or changed. Change what supports it, or use `add` there."
                )
                yield Finding("may-fail", message, action.where)
