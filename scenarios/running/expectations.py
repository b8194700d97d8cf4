"""Judges a scenario's expectations, tick by tick."""

from exgate.scenarios.files.conditions import Threshold
from exgate.scenarios.files.script import Expectation
from exgate.scenarios.running.events import Edge
from exgate.scenarios.running.outcome import Verdict
from exgate.scenarios.running.watching import Watch


class Judge:
    """Follows one expectation. A stretch of judging opens at the start, or each time that `after` becomes true."""

    def __init__(self, expectation: Expectation, max_ticks: int) -> None:
        self._expectation = expectation
        self._allowed = expectation.within or max_ticks
        self._awaited = expectation.condition if expectation.mode == "eventually" else expectation.until
        self._after = expectation.after and Edge(expectation.after)
        self._opened: int | None = None if self._after else 0
        self._tick: int | None = None
        self._cause: str | None = None
        self._margin: float | None = None

    def watch(self, now: Watch) -> None:
        """Call at the end of each tick."""
        expectation = self._expectation
        if expectation.mode == "metric":
            self._tick = None if expectation.condition.holds(now) else self._tick or now.tick
            return
        if self._cause is not None:
            return
        # Of stretches that overlap, the first has the nearest deadline, and the last reaches furthest.
        if self._after and self._after.rises(now) and (self._opened is None or not self._awaited):
            self._opened = now.tick
        if self._opened is None:
            return
        left = self._opened + self._allowed - now.tick
        if self._awaited and self._awaited.holds(now):
            self._near(left / self._allowed)
            self._opened, self._tick = None, now.tick
        elif expectation.mode != "eventually" and not self._keeps(now):
            self._fail(now, expectation.condition.account(now))
        elif left == 0 and self._awaited and expectation.within:
            self._fail(now, f"time is up, and {self._awaited.account(now)}")
        elif left == 0 and not self._awaited:
            self._opened = None

    def verdict(self, now: Watch) -> Verdict:
        """Call once, after the last tick."""
        expectation = self._expectation
        if expectation.mode == "metric":
            if not self._keeps(now):  # the tick is the one since which it has been out of bounds
                self._cause = f"{expectation.condition.account(now)} at the end"
        elif self._cause is None and self._opened is not None and self._awaited:
            self._fail(now, f"the run is over, and {self._awaited.account(now)}")
        where = f"{expectation.where.file}:{expectation.where.line}"
        return Verdict(str(expectation), self._cause is None, self._tick, self._cause, self._margin, where)

    def _keeps(self, now: Watch) -> bool:
        condition, wanted = self._expectation.condition, self._expectation.mode != "never"
        if isinstance(condition, Threshold) and (value := now.metric(condition.metric)) is not None:
            self._near(condition.bounds.margin(value) * (1 if wanted else -1))
        return condition.holds(now) == wanted

    def _near(self, margin: float) -> None:
        self._margin = round(margin if self._margin is None else min(margin, self._margin), 6) + 0.0  # never -0.0

    def _fail(self, now: Watch, cause: str) -> None:
        if self._after:
            cause += f" (judged since tick {self._opened})"
        if self._margin is not None:
            self._near(0)
        self._tick, self._cause = now.tick, cause
