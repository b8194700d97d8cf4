"""What `--profile` shows: each rule's cost, and the condition that makes a join expensive."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from exgate.symbolic.engine.profiling import ConditionProfile, RuleProfile
    from exgate.symbolic.language.program import Program

ProfileOption = Annotated[
    bool, typer.Option("--profile", help="Show each rule's time, matches and firings, and its costliest condition.")
]

MOST_RULES = 20
MOST_POINTED_AT = 3
BUSY = 1000  # tries below which no join is worth a word


def _busiest(rule: RuleProfile, program: Program) -> ConditionProfile | None:
    """A pattern is to blame, not the test that refuses what it lets through. Of two in one join, the later."""
    from exgate.symbolic.language.program import Pattern, walk

    places = {part.where for written in program.rules for part in walk(written.when) if isinstance(part, Pattern)}
    patterns = [condition for condition in rule.conditions.values() if condition.where in places]
    most = max((condition.tried for condition in patterns), default=0)
    return max((one for one in patterns if 2 * one.tried >= most), key=lambda one: one.where, default=None)


def profile_to_json(rules: list[RuleProfile]) -> list[dict[str, Any]]:
    return [
        {
            "rule": rule.rule,
            "seconds": rule.seconds,
            "matches": rule.matches,
            "firings": rule.firings,
            "conditions": [
                {"file": one.where.file, "line": one.where.line, "tried": one.tried, "passed": one.passed}
                for one in sorted(rule.conditions.values(), key=lambda one: (-one.tried, -one.passed))
            ],
        }
        for rule in rules
    ]


def profile_text(rules: list[RuleProfile], program: Program) -> str:
    lines = [f"{'ms':>9} {'matches':>9} {'firings':>9} {'tries':>11}  rule"]
    lines += [
        f"{rule.seconds * 1000:>9.2f} {rule.matches:>9,} {rule.firings:>9,} "
        f"{sum(one.tried for one in rule.conditions.values()):>11,}  {rule.rule}"
        for rule in rules[:MOST_RULES]
    ]
    lines += [f"... and {len(rules) - MOST_RULES} cheaper rules, which --json lists."] * (len(rules) > MOST_RULES)
    for rule in rules[:MOST_POINTED_AT]:
        if (busiest := _busiest(rule, program)) and busiest.tried >= BUSY and busiest.tried > 2 * rule.matches:
            lines.append(
                f"{busiest.where}: the costliest condition of {rule.rule}: tried {busiest.tried:,} times, for "
                f"{rule.matches:,} matches. Tie it to the others by an equal variable, or narrow it with a constant."
                + busiest.where.excerpt()
            )
    return "\n".join(lines)
