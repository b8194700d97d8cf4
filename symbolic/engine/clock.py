"""Ticks, seconds, the ids that give facts their age, and when facts expire."""

from __future__ import annotations

from heapq import heappop, heappush
from typing import TYPE_CHECKING, Any

from exgate.symbolic.engine.events import EXPIRED, Entry, Ticked

if TYPE_CHECKING:
    from exgate.symbolic.engine.tables import Table

FIRST_SWEEP = 1024
SLACK = 1e-9  # so that ten steps of 0.1 s make a second
_CAUSE = (EXPIRED, None)

Deadline = tuple[float, int, str, Any]  # when, the fact's id, the unit, its table


class Clock:
    __slots__ = ("_next_sweep", "last_id", "queues", "seconds", "tick")

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.tick = 0
        self.seconds = 0.0
        self.last_id = 0
        self.queues: dict[str, list[Deadline]] = {"ticks": [], "seconds": []}
        self._next_sweep = FIRST_SWEEP

    def expire(self, table: Table, identity: int, unit: str, amount: float) -> None:
        self.expire_at(table, identity, unit, amount + (self.tick if unit == "ticks" else self.seconds))

    def expire_at(self, table: Table, identity: int, unit: str, moment: float) -> None:
        queue = self.queues[unit]
        table.deadlines[identity] = deadline = (moment, identity, unit, table)
        heappush(queue, deadline)
        if len(queue) > self._next_sweep:  # renewed and removed facts leave their old deadlines behind
            queue[:] = sorted(entry for entry in queue if entry[3].deadlines.get(entry[1]) is entry)
            self._next_sweep = 2 * sum(map(len, self.queues.values())) + FIRST_SWEEP

    def remove_expired(self) -> None:
        for queue, now in ((self.queues["ticks"], self.tick), (self.queues["seconds"], self.seconds + SLACK)):
            while queue and queue[0][0] <= now:
                _, identity, _, table = deadline = heappop(queue)
                if table.deadlines.get(identity) is deadline:
                    table.remove(identity, _CAUSE)

    def event(self, entry: Entry) -> Ticked:
        return Ticked(entry[1], entry[2])
