"""Makes a site cheaper once it has proved costly: first by ordering its join on measured sizes, then by caching.

A cache stores the matches of the literals that the site joins to, and keeps them up to date. It pays when those are
stable and the site's own fact is not, as with a mode that flips over a large join. Every decision rests on counts,
never on time, so runs repeat exactly.
"""

from __future__ import annotations

from dataclasses import field
from operator import itemgetter
from typing import TYPE_CHECKING

from exgate.symbolic.compiler.clauses import Assign, Check, Literal, Lookup, Recall, Scan, names_in
from exgate.symbolic.compiler.planning import plan
from exgate.symbolic.engine.joins import compile_search
from exgate.symbolic.engine.matchers import MOST_CREDIT, Matcher, Site
from exgate.symbolic.engine.sinks import cache_sink
from exgate.symbolic.language.lean import lean_dataclass
from exgate.symbolic.language.terms import is_partial

if TYPE_CHECKING:
    from exgate.symbolic.engine.network import Network

COSTLY = 24  # mean rows of a large scan
CACHE_ROWS_PER_FACT = 4


class _OverBudgetError(Exception):
    pass


@lean_dataclass
class _Record:
    scanned: int = 0
    next_tuning: int = 0
    tunings: int = 0
    caches: list[tuple[Matcher, Recall]] = field(default_factory=list)


class Tuner:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.records: dict[Site, _Record] = {}
        self.owners: dict[Matcher, Site] = {}  # the site that each cache serves

    def review(self, site: Site) -> None:
        scanned, scans, site.scanned, site.large_scans = site.scanned, site.large_scans, 0, 0
        owner = self.owners.get(site.matcher)
        if owner and not all(self.is_small(matcher.body, recall) for matcher, recall in self.records[owner].caches):
            self.drop_caches(owner)
            return
        if scanned > COSTLY * scans:
            record = self.records.setdefault(site, _Record())
            record.scanned += scanned
            if record.scanned >= max(record.next_tuning, MOST_CREDIT, self.facts_read(site.matcher.body) // 4):
                record.next_tuning = 2 * record.scanned
                self.tune(site, record)
        site.matcher.rest(site)

    def facts_read(self, body: list[Literal]) -> int:
        return sum(len(self.network.tables[part.source].by_id) for part in body if isinstance(part, Scan))

    def is_small(self, body: list[Literal], recall: Recall) -> bool:
        return sum(map(len, recall.matches.values())) <= CACHE_ROWS_PER_FACT * self.facts_read(body) + MOST_CREDIT

    def measure(self, scan: Scan, known: list[int]) -> float:
        """The mean number of rows that have given values in the known columns."""
        rows = list(self.network.tables[scan.source].by_id.values())
        for column, value in scan.constants.items():
            rows = [row for row in rows if row[column] == value]
        return len(rows) / len(set(map(itemgetter(*known), rows))) if known and rows else len(rows)

    def tune(self, site: Site, record: _Record) -> None:
        record.tunings += 1
        rest = [literal for literal in site.matcher.body if literal is not site.literal]
        if record.tunings > 1 and not record.caches and site.matcher not in self.owners:
            for group in _cacheable(rest, site.literal.source):
                self.cache(site, group, record)
        for matcher, recall in record.caches:
            rest = [recall, *(literal for literal in rest if literal not in matcher.body)]
        site.compile(self.measure, rest)

    def cache(self, site: Site, group: list[Literal], record: _Record) -> None:
        known, names = {*site.literal.inputs, *site.literal.outputs}, names_in(group)
        keys, others = [name for name in names if name in known], [name for name in names if name not in known]
        budget = 2 * record.scanned

        def spend(rows: int) -> None:
            nonlocal budget
            budget -= rows
            if budget < 0:
                raise _OverBudgetError

        rule = site.matcher.rule
        try:
            found = compile_search(self.network, rule, group, plan(group, [], self.measure), [], keys + others, spend)()
        except _OverBudgetError:
            return
        recall = Recall({}, tuple(keys), tuple(others), group[0].where)
        for match in found:
            recall.matches.setdefault(match[0] if len(keys) == 1 else match[: len(keys)], {})[match[len(keys) :]] = None
        if self.is_small(group, recall):
            matcher = Matcher(self.network, rule, group, cache_sink(recall))
            matcher.start()
            record.caches.append((matcher, recall))
            self.owners[matcher] = site

    def drop_caches(self, site: Site) -> None:
        for matcher, _ in self.records[site].caches:
            matcher.stop()
            del self.owners[matcher]
        self.records[site].caches.clear()
        site.compile(self.measure)


def _cacheable(literals: list[Literal], changing: str) -> list[list[Literal]]:
    """The connected groups of literals that can be matched without the changing table, and are worth storing."""
    usable = [part for part in literals if getattr(part, "source", None) != changing]
    chosen: list[Literal] = [part for part in usable if isinstance(part, Scan)]
    for part in usable:
        is_safe = isinstance(part, Lookup) or (isinstance(part, Check | Assign) and not is_partial(part.term))
        if is_safe and set(part.inputs) <= set(names_in(chosen)):
            chosen.append(part)
    groups: list[list[Literal]] = []
    for part in chosen:
        names = set(names_in([part]))
        touching = [group for group in groups if names.intersection(names_in(group))]
        groups = [group for group in groups if group not in touching]
        groups.append([*(literal for group in touching for literal in group), part])
    groups = [sorted(group, key=literals.index) for group in groups]
    return [group for group in groups if len(group) > 1 and any(isinstance(part, Scan) for part in group)]
