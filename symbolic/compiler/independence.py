"""Finds the rules whose matches can fire in a run, with the same outcome as when memory settles after each."""

from __future__ import annotations

from exgate.symbolic.compiler.clauses import ActingClause, Clause, Lookup, Lowered, Scan, identities
from exgate.symbolic.compiler.timers import AT_ONCE
from exgate.symbolic.language import program as ir


def adds_independently(lowered: Lowered, clause: ActingClause) -> bool:
    """Whether the rule only adds facts of one type, and nothing that they set off could come between its firings."""
    actions = clause.rule.then
    added = {action.type for action in actions if isinstance(action, ir.Add)}
    if len(added) != 1 or not all(isinstance(action, ir.Add) and not action.lifetime for action in actions):
        return False
    # The rule's own new matches wait behind the others if their first fact is the new one.
    own = [literal for literal in clause.body if isinstance(literal, Scan) and literal.source in added]
    return (
        all(scan.identity == identities(clause.body)[0] for scan in own)
        and _only_later_rules_read(lowered, clause, added)
        and _views_can_wait(lowered, clause, added)
    )


def removes_independently(lowered: Lowered, clause: ActingClause) -> bool:
    """Whether the rule only removes facts, and nothing that their going sets off could come between its firings."""
    removed = [action.type for action in clause.rule.then if isinstance(action, ir.Remove)]
    return len(removed) == len(clause.rule.then) and _views_can_wait(lowered, clause, set(removed))


def _views_can_wait(lowered: Lowered, clause: ActingClause, types: set[str]) -> bool:
    """A negation or a count moves one way while facts only come, or only go, so it can be judged once at the end."""
    views = {reader.target for name in types for reader in lowered.readers.get(name, ()) if isinstance(reader, Clause)}
    return (
        not any(name in stratum for stratum in lowered.strata for name in types)
        and all(name in lowered.views and lowered.views[name].function in ("not", "count") for name in views)
        and not any(isinstance(reader, Clause) for name in views for reader in lowered.readers.get(name, ()))
        and not any(isinstance(literal, Lookup) and literal.source in views for literal in clause.body)
        and _only_later_rules_read(lowered, clause, views)
    )


def _only_later_rules_read(lowered: Lowered, clause: ActingClause, sources: set[str]) -> bool:
    readers = [reader for name in sources for reader in lowered.readers.get(name, ())]
    return not any(
        other.rule.module == AT_ONCE or (other.rule.module == clause.rule.module and other.position < clause.position)
        for other in readers
        if isinstance(other, ActingClause)
    )
