"""The errors of a running engine."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from exgate.errors import InputError, Location, RunError
from exgate.symbolic.language.terms import show_value

if TYPE_CHECKING:
    from exgate.symbolic.engine.tables import Table

LONGEST_VALUE = 60


class RuleError(RunError):
    """An expression or an action of a rule failed."""

    def __init__(self, rule: str, cause: Exception, bindings: dict[str, Any], where: Location) -> None:
        reason = str(cause)
        if isinstance(cause, TypeError) and "NoneType" in reason:
            reason = "a value is null. Test for `!= null` first"
        elif not isinstance(cause, ArithmeticError | IndexError | ValueError | InputError):
            reason = f"{type(cause).__name__}: {reason}"
        values = ", ".join(f"${name} = {show_value(value)[:LONGEST_VALUE]}" for name, value in bindings.items())
        message = f"the rule '{rule}' failed{f' with {values}' if values else ''}: {reason}"
        super().__init__(message if message.endswith((".", "?")) else f"{message}.", where)
        self.args = (rule, cause, bindings, where)
        self.rule = rule
        self.bindings = bindings


def only_derived(table: Table, identity: int) -> InputError:
    fact = table.fact_class._of(table.by_id[identity])
    return InputError(f"{fact} is only derived, so it cannot be removed or changed. Change what supports it.")
