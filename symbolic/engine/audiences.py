"""The sites that hear of the same rows. Where rows keep coming, a few sites are fused into one function of one row."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import TYPE_CHECKING

from exgate.symbolic.engine.facts import Row
from exgate.symbolic.engine.writer import Writer

if TYPE_CHECKING:
    from exgate.symbolic.engine.matchers import Site

FIRST_TRY = 4  # arrivals before the first try at fusing. Each later one waits twice as long.
MOST_FUSED = 8
MOST_KEPT = 32  # fused functions, for when the same sites are awake again
_SEAT = attrgetter("seat")


class Audience:
    """Hears of a view, or of a table's rows with some constant values. `size` is how many such rows there are."""

    __slots__ = (
        "acting", "arrivals", "counting", "crowd", "fusions", "next_try", "on_arrival", "on_departure", "size",
        "visited",
    )  # fmt: skip
    on_arrival: Callable[[Row], None]
    on_departure: Callable[[Row], None]

    def __init__(self, visited: list[Audience]) -> None:
        self.visited = visited  # it joins these when its first row comes, so that a reset can find it
        self.crowd = 0  # sites that listen here, awake or not
        self.counting: dict[Site, None] = {}  # hear of rows that come and go
        self.acting: dict[Site, None] = {}  # hear only of rows that come
        self.fusions: dict[tuple[int, tuple[Site, ...]], Callable[[Row], None]] = {}
        self.on_arrival, self.on_departure = self._arrive, self._depart
        self.forget_rows()

    def forget_rows(self) -> None:
        self.size = self.arrivals = 0
        self.next_try = 1
        self.unfuse()

    def unfuse(self) -> None:
        """Call this on any change to the sites."""
        if self.fusions:
            self.on_arrival, self.on_departure = self._arrive, self._depart

    def restore_order(self) -> None:
        for listeners in (self.counting, self.acting):
            if len(listeners) > 1:
                sites = sorted(listeners, key=_SEAT)
                listeners.clear()
                listeners.update(dict.fromkeys(sites))

    def _arrive(self, row: Row) -> None:
        rows = (row,)
        for site in (*self.counting, *self.acting):
            run = site.run
            run(rows, 1)
        self.arrivals += 1
        if self.arrivals == self.next_try:
            self.next_try *= 2
            if self.arrivals == 1:
                self.visited.append(self)
            if self.arrivals >= FIRST_TRY:
                self._fuse()

    def _depart(self, row: Row) -> None:
        rows = (row,)
        for site in self.counting:
            run = site.run
            run(rows, -1)

    def tell_change(self, row: Row, sign: int, columns: int) -> None:
        """Of a row's old or new values. `columns` has a bit for each that differs."""
        rows = (row,)
        for site in (*self.counting, *self.acting) if sign > 0 else self.counting:
            if site.columns & columns:
                run = site.run
                run(rows, sign)

    def _fuse(self) -> None:
        """Only sites that all run their first, untuned code can be fused."""
        sites = [*self.counting, *self.acting]
        running = [site for site in sites if site.run is site.compiled]
        for site in running:
            site.matcher.prepare()
        if len(running) == len(sites) <= MOST_FUSED and all(site.is_plain for site in sites):
            self.on_arrival, self.on_departure = self._fused(1, *sites), self._fused(-1, *self.counting)

    def _fused(self, sign: int, *sites: Site) -> Callable[[Row], None]:
        if (key := (sign, sites)) not in self.fusions:
            if len(self.fusions) == MOST_KEPT:
                self.fusions.clear()
            fused = Writer("fused(row)")
            fused.write(f"sign = {sign}")
            for site in sites:
                fused.lines += site.matcher.write(site, part_of=fused).source.split("\n")[1:]
            self.fusions[key] = fused.build()
        return self.fusions[key]
