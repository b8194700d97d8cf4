"""Variables that are written only once, which is how a misspelt one looks."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import get_close_matches

from exgate.symbolic.checks.findings import Finding
from exgate.symbolic.checks.survey import Survey
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.conditions import variable_uses
from exgate.symbolic.language.types import UNKNOWN


def unused_variables(rule: ir.Rule, survey: Survey) -> Iterator[Finding]:
    if rule.node is None:
        return
    uses = variable_uses(*(node for key, node in rule.node.value.items() if key not in ("name", "doc")))
    once = [name for name, count in uses.items() if count == 1 and not name.startswith("_")]
    bound = ir.mentioned_by(rule.when) if once else {}
    blamed: set[str] = set()
    for name in reversed(once):
        variable = bound.get(name)
        if variable is None or variable.type is UNKNOWN or name in blamed:
            continue
        nearest = get_close_matches(name, uses.keys() - {name}, n=1, cutoff=0.7)
        if nearest and nearest[0] not in bound and rule.broken:
            continue  # the loader has reported the other spelling
        blamed.update(nearest)
        fix = f"Did you mean ${nearest[0]}?" if nearest else f"Leave it out, or name it $_{name} if that is meant."
        yield Finding("unused-variable", f"${name} is used only once, so it matches anything. {fix}", variable.where)
