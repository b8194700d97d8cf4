"""Truth maintenance: a derived row is in its table while its count of supports is above zero.

Counting alone would let a cycle support itself. So in a recursive stratum, supports from inside the stratum are
counted apart. A row that loses any support and has none from outside is withdrawn, with all that follows from it, and
the rows that still have a support are then put back under their old ids (delete and rederive, with counts).
"""

from __future__ import annotations

from heapq import heappush
from itertools import count, repeat
from operator import add
from typing import TYPE_CHECKING, Any

from exgate.symbolic.engine.events import DERIVED
from exgate.symbolic.engine.facts import Row
from exgate.symbolic.engine.limits import too_many
from exgate.symbolic.engine.tables import Cause, Table
from exgate.symbolic.language.types import FactType

if TYPE_CHECKING:
    from exgate.symbolic.engine.network import Network

UNATTRIBUTED: Cause = (DERIVED, None)


class DerivedTable(Table):
    """A table that rules derive into. Having been added counts as one support."""

    is_derived = True

    def __init__(self, declared: FactType, network: Network, rank: int) -> None:
        super().__init__(declared, network)
        self.rank = rank
        self.is_recursive = False
        self.added: set[int] = set()
        self.supports: dict[Row, int] = {}
        self.inner_supports: dict[Row, int] = {}
        self.pending: dict[Row, Any] = {}  # values whose row may have to come, with the cause, or go, with None
        self.doubted: dict[Row, None] = {}  # values that lost a support, in a recursive stratum

    def bind_changes(self) -> None:
        self.add, self.remove, self.change = self._add, self._remove, self._change

    def is_added(self, identity: int) -> bool:
        return identity in self.added

    def _add(self, values: Row, cause: Cause) -> Row:
        row = self.insert(values, cause)
        if row[0] not in self.added:
            self.mark_added(row)
        return row

    def mark_added(self, row: Row) -> None:
        self.added.add(row[0])
        values = row[1:]
        self.supports[values] = self.supports.get(values, 0) + 1
        self.pending.pop(values, None)

    def _withdraw(self, row: Row) -> bool:
        """Take away the support of having been added. Says whether any other is left."""
        self.added.remove(row[0])
        values = row[1:]
        if left := self.supports.pop(values) - 1:
            self.supports[values] = left
        return bool(left) or values in self.inner_supports

    def _remove(self, identity: int, cause: Cause) -> bool:
        if identity not in self.added:
            return False
        row = self.by_id[identity]
        self.deadlines.pop(identity, None)
        if self._withdraw(row):
            self.reconsider(row[1:])
        else:
            self.delete(identity, cause)
        return True

    def _change(self, old: Row, values: Row, cause: Cause) -> Row:
        twin = self.by_values.get(values)
        if twin is old or old[0] not in self.added:
            return old
        if twin is not None:
            deadline = self.deadlines.get(old[0])
            self._remove(old[0], cause)
            if twin[0] not in self.added:
                self.mark_added(twin)
                if deadline:
                    self.network.clock.expire_at(self, twin[0], deadline[2], deadline[0])
            return twin
        if self._withdraw(old):
            self.reconsider(old[1:])
        self.mark_added(new := self.replace(old, values, cause))
        return new

    def reconsider(self, values: Row) -> None:
        if not self.pending:
            heappush(self.network.work, self.rank)
        if self.pending.get(values) is None:
            self.pending[values] = UNATTRIBUTED if self.is_recursive or values in self.supports else None
        if self.is_recursive:
            self.doubted[values] = None

    def publish(self) -> None:
        """Bring the rows of a table that is not recursive in line with their supports."""
        network = self.network
        if len(self.supports) > network.max_facts:
            raise network.overflow(too_many(self))
        network.derived += self.publish_rows(self.pending) * self.is_logged
        self.pending.clear()

    def clear(self) -> None:
        if self.by_id or self.pending or self.supports or self.inner_supports or self.doubted:
            super().clear()
            for held in (self.added, self.supports, self.inner_supports, self.pending, self.doubted):
                held.clear()


class RecursiveStratum:
    """Settles tables that derive into each other, one round a call, so that lower strata can catch up in between."""

    def __init__(self, tables: list[DerivedTable], network: Network) -> None:
        self.tables = tables
        self.network = network
        self.rank = tables[0].rank
        self.withdrawn: list[dict[Row, Row]] = [{} for _ in tables]
        self.fresh: list[tuple[list[Row], list[Cause]]] = [([], []) for _ in tables]
        self.has_doubted = False

    def publish(self) -> None:
        work = self.network.work
        while self._withdraw_doubted() or self._store_supported():
            if work and work[0] < self.rank:
                heappush(work, self.rank)
                return
        self._announce()

    def _withdraw_doubted(self) -> bool:
        was_busy = False
        for table, withdrawn in zip(self.tables, self.withdrawn, strict=True):
            while table.doubted:
                was_busy = self.has_doubted = True
                stored, outer = table.by_values, table.supports
                rows = {values: stored[values] for values in table.doubted if values in stored and values not in outer}
                table.doubted.clear()
                table.unstore(rows)
                withdrawn |= rows
                for values in rows:
                    table.pending.setdefault(values, UNATTRIBUTED)
        return was_busy

    def _store_supported(self) -> bool:
        batches = [self._supported(table) for table in self.tables]
        clock = self.network.clock
        for table, batch, withdrawn, (fresh, causes) in zip(
            self.tables, batches, self.withdrawn, self.fresh, strict=True
        ):
            if withdrawn and (back := [values for values in batch if values in withdrawn]):
                table.store(back, [withdrawn.pop(values) for values in back])
                for values in back:
                    del batch[values]
            if batch:
                rows = list(map(add, zip(count(clock.last_id + 1)), batch))
                clock.last_id += len(rows)
                fresh += rows
                causes += batch.values()
                table.store(batch, rows)
        return any(table.pending for table in self.tables) or bool(
            self.network.work and self.network.work[0] < self.rank
        )

    def _supported(self, table: DerivedTable) -> dict[Row, Cause]:
        """Take the pending values that have a support and no row."""
        stored, inner, outer, pending = table.by_values, table.inner_supports, table.supports, table.pending
        if len(stored) > self.network.max_facts:
            raise self.network.overflow(too_many(table))
        if self.has_doubted or not stored.keys().isdisjoint(pending):
            batch = {v: cause for v, cause in pending.items() if v not in stored and (v in inner or v in outer)}
        else:
            batch = pending.copy()
        pending.clear()
        return batch

    def _announce(self) -> None:
        """Acting rules and the journal hear only of the net change, once every row is back."""
        journal = self.network.journal
        for table, withdrawn, (fresh, causes) in zip(self.tables, self.withdrawn, self.fresh, strict=True):
            if table.is_logged:
                self.network.derived += len(fresh)
                journal.log_all(zip(repeat(table), withdrawn.values(), repeat(None), repeat(UNATTRIBUTED)))
                journal.log_all(zip(repeat(table), repeat(None), fresh, causes))
            if fresh:
                table.announce(fresh)
            for held in (withdrawn, fresh, causes):
                held.clear()
        self.has_doubted = False
