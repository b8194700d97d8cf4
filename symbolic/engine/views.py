"""Negations and aggregates, kept up to date for each group as matches come and go."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NoReturn

from exgate.errors import RunError
from exgate.symbolic.compiler.clauses import ViewShape
from exgate.symbolic.engine.audiences import Audience
from exgate.symbolic.language.types import MAX_INT, MAX_LENGTH

if TYPE_CHECKING:
    from exgate.symbolic.engine.network import Network

FLOAT_BITS = 1074  # every float is a whole multiple of 2**-1074, so sums of them can be kept exactly


class View:
    """A value for every key: `values.get(key, default)`. None means that the condition does not hold.

    Clauses update `groups` at once and list the key in `pending`. The value follows when the view is published.
    """

    def __init__(self, shape: ViewShape, network: Network, rank: int) -> None:
        self.shape = shape
        self.network = network
        self.rank = rank
        self.groups: dict[Any, Any] = {}
        self.pending: dict[Any, int | None] = {}
        self.values: dict[Any, Any] = {}
        self.audience = Audience(network.visited)
        self.joins_itself = False
        zero = 0.0 if shape.is_float else 0
        self.default = {"not": True, "count": 0, "sum": zero, "collect": ()}.get(shape.function)
        self.result = _RESULTS[shape.function, shape.is_float and shape.function in ("sum", "mean")]
        adds = shape.function in ("sum", "mean")
        self.gather = (self._add_float if shape.is_float else self._add) if adds else self._keep_sorted

    def _add(self, key: Any, amount: int, sign: int) -> None:
        group = self.groups.get(key)
        if group is None:
            self.groups[key] = [amount, sign]
        elif group[1] + sign:
            group[0] += sign * amount
            group[1] += sign
        else:
            del self.groups[key]

    def _add_float(self, key: Any, amount: float, sign: int) -> None:
        numerator, denominator = amount.as_integer_ratio()
        self._add(key, numerator << (FLOAT_BITS + 1 - denominator.bit_length()), sign)

    def _keep_sorted(self, key: Any, value: Any, sign: int) -> None:
        group = self.groups.get(key)
        if sign > 0:
            if group is None:
                self.groups[key] = [value]
            else:
                insort(group, value)
        elif group is not None:
            if len(group) == 1:
                del self.groups[key]
            else:
                del group[bisect_left(group, value, 0, len(group) - 1)]

    def publish(self) -> None:
        if self.joins_itself:  # a clause that reads the view twice must meet one change at a time
            for key in self.pending:
                self._publish([key])
        else:
            self._publish(self.pending)
        self.pending.clear()

    def _publish(self, keys: Iterable[Any]) -> None:
        groups, values, default, audience = self.groups, self.values, self.default, self.audience
        gone, changed = [], []
        for key in keys:
            group, old = groups.get(key), values.get(key, default)
            try:
                new = default if group is None else self.result(group)
            except OverflowError:
                raise self.network.overflow(self._over_limit()) from None
            if new != old:
                changed.append((key, new))
                if old is not None:
                    gone.append((key, old))
        for site in audience.counting if gone else ():
            site.run(gone, -1)
        come = []
        for key, new in changed:
            if new == default:
                del values[key]
            else:
                values[key] = new
            if new is not None:
                come.append((key, new))
        for site in (*audience.counting, *audience.acting) if come else ():
            site.run(come, 1)

    def _over_limit(self) -> RunError:
        clause = next(part for part in self.network.lowered.clauses if self.network.views.get(part.target) is self)
        limit = f"{MAX_LENGTH:,} items" if self.shape.function == "collect" else "64 bits"
        message = f"a `{self.shape.function}` in the rule '{clause.rule}' is over the limit of {limit}."
        return RunError(message, clause.body[-1].where if clause.body else None)

    def publish_absence(self) -> None:
        """`publish` for a negation. Acting rules need not hear that a key is blocked, which is most of the traffic."""
        if self.audience.counting:
            self.publish()
            return
        values, freed = self.values, []
        for key, is_blocked in self.pending.items():
            if is_blocked:
                values[key] = None
            elif values.pop(key, True) is None:
                freed.append((key, True))
        self.pending.clear()
        if freed:
            for site in self.audience.acting:
                run = site.run
                run(freed, 1)

    def clear(self) -> None:
        for held in (self.groups, self.pending, self.values):
            held.clear()


def _too_large() -> NoReturn:
    raise OverflowError


_ONE = 1 << FLOAT_BITS
_RESULTS: dict[tuple[str, bool], Callable[[Any], Any]] = {
    ("not", False): lambda count: None,
    ("count", False): int,
    ("sum", False): lambda group: group[0] if -MAX_INT <= group[0] <= MAX_INT else _too_large(),
    ("sum", True): lambda group: group[0] / _ONE,
    ("mean", False): lambda group: group[0] / group[1],
    ("mean", True): lambda group: group[0] / (group[1] << FLOAT_BITS),
    ("min", False): lambda group: group[0],
    ("max", False): lambda group: group[-1],
    ("collect", False): lambda group: tuple(group) if len(group) <= MAX_LENGTH else _too_large(),
    ("best", False): lambda group: group[-1][-1],
}
