"""Finds the rules whose matches can fire in a run, with the same outcome as one at a time."""

from __future__ import annotations

from exgate.symbolic.compiler.clauses import ActingClause, Literal, Lookup, Lowered, Scan, identities
from exgate.symbolic.compiler.timers import AT_ONCE
from exgate.symbolic.language import program as ir


def _readers(body: list[Literal], sources: set[str]) -> list[Scan | Lookup]:
    return [literal for literal in body if isinstance(literal, Scan | Lookup) and literal.source in sources]


def fires_independently(lowered: Lowered, clause: ActingClause) -> bool:
    """Whether the rule only adds facts of one type, and nothing that they set off could come between its firings."""
    rule, body = clause
    added = {action.type for action in rule.then if isinstance(action, ir.Add)}
    if len(added) != 1 or not all(isinstance(action, ir.Add) and not action.lifetime for action in rule.then):
        return False
    # A negation or a count moves one way as facts are added, so it is enough to judge it once, at the end.
    views = {other.target for other in lowered.clauses if _readers(other.body, added)}
    if any(name not in lowered.views or lowered.views[name].function not in ("not", "count") for name in views):
        return False
    if any(other.target in added or _readers(other.body, views) for other in lowered.clauses):
        return False
    # The rule's own new matches wait behind the others if their first fact is the new one.
    if any(getattr(literal, "identity", None) not in identities(body)[:1] for literal in _readers(body, added | views)):
        return False
    position = next(index for index, other in enumerate(lowered.acting) if other.rule is rule)
    return not any(
        _readers(other.body, added | views)
        for index, other in enumerate(lowered.acting)
        if other.rule.module == AT_ONCE or (other.rule.module == rule.module and index < position)
    )
