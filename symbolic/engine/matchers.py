"""Keeps one clause up to date. Each literal that can change is a site: a function that joins changed rows to the rest.

While one of its patterns has no fact at all, a clause sleeps: it hears only of that pattern. This is what makes idle
rules free.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from exgate.errors import RunError
from exgate.symbolic.compiler.clauses import Literal, Lookup, Scan
from exgate.symbolic.compiler.planning import Estimate, guess_rows, plan
from exgate.symbolic.engine.audiences import Audience
from exgate.symbolic.engine.joins import JoinWriter
from exgate.symbolic.engine.sinks import Sink
from exgate.symbolic.engine.writer import Writer

if TYPE_CHECKING:
    from exgate.symbolic.engine.network import Network

SMALL_CROWD = 8  # so few sites hear of the same rows that it costs more to put them to sleep than to run them
MOST_SCANNED = 1_000_000_000  # rows that one site may scan before memory settles
FIRST_CREDIT, MOST_CREDIT = 2, 4096  # calls of a site between two reviews


class Site:
    __slots__ = (
        "audience",
        "columns",
        "compiled",
        "credit",
        "first_code",
        "granted",
        "is_plain",
        "large_scans",
        "listeners",
        "literal",
        "matcher",
        "run",
        "scanned",
        "seat",
    )
    run: Callable[[Any, int], None]

    def __init__(self, matcher: Matcher, literal: Scan | Lookup, audience: Audience, columns: int) -> None:
        self.matcher = matcher
        self.literal = literal
        self.audience = audience
        self.listeners: dict[Site, None] = getattr(audience, matcher.sink.kind)
        self.seat = audience.crowd
        audience.crowd += 1
        self.columns = columns  # a bit for each column whose change matters
        self.compiled: Callable[[Any, int], None] | None = None
        self.first_code: Callable[[Any, int], None] | None = None  # unlike `compiled`, it outlives a reset
        self.is_plain = False  # compiled as written and for speed, with no count of calls or time
        self.credit = self.granted = FIRST_CREDIT
        self.scanned = self.large_scans = 0  # rows in large scans, and such scans, since the last review

    @property
    def counts_calls(self) -> bool:
        return len(self.matcher.sites) > 1 and self.audience.crowd > SMALL_CROWD

    def listen(self) -> None:
        self.listeners[self] = None
        self.audience.unfuse()

    def wake(self, rows: Any, sign: int) -> None:
        self.run = self.compiled or self.first_run
        self.matcher.network.woken[self.matcher] = None
        for site in self.matcher.sites:
            site.listen()
        self.run(rows, sign)

    def first_run(self, rows: Any, sign: int) -> None:
        if self.matcher.empty_guard(self):
            self.matcher.network.ask_review(self)
        else:
            self.compile()
            self.run(rows, sign)

    def compile(self, estimate: Estimate = guess_rows, rest: list[Literal] | None = None) -> None:
        matcher = self.matcher
        asleep = self.run == self.wake
        if estimate is guess_rows:
            self.compiled = self.first_code = self.first_code or matcher.build(matcher.write(self))
        else:
            self.compiled = matcher.build(matcher.write(self, estimate, rest))
        self.run = self.wake if asleep else self.compiled
        network = matcher.network
        self.is_plain = estimate is guess_rows and not (self.counts_calls or network.profiler or network.quick_start)
        self.audience.unfuse()

    def spend(self, rows: int) -> None:
        matcher = self.matcher
        self.scanned += rows
        self.large_scans += 1
        if self.scanned > MOST_CREDIT:
            matcher.network.ask_review(self)
            if len(matcher.sink.store) > matcher.network.max_facts or self.scanned > MOST_SCANNED:
                excess = f"has over {matcher.network.max_facts:,} matches"
                excess = f"tries over {MOST_SCANNED:,} facts in one step" if self.scanned > MOST_SCANNED else excess
                message = f"the rule '{matcher.rule}' {excess}. Join its patterns by a variable."
                raise matcher.network.overflow(RunError(message, self.literal.where))


class Matcher:
    def __init__(self, network: Network, rule: str, body: list[Literal], sink: Sink) -> None:
        self.network = network
        self.rule = rule
        self.body = body
        self.sink = sink
        scans = [literal for literal in body if isinstance(literal, Scan)]
        self.sites: list[Site] = []
        self.guards: list[Site] = []  # a table that is read twice cannot be one: waking would edit a list in use
        for literal in body:
            if isinstance(literal, Lookup):
                view = network.views[literal.source]
                view.joins_itself |= any(site.audience is view.audience for site in self.sites)
                self.sites.append(Site(self, literal, view.audience, 0))
            elif isinstance(literal, Scan):
                table = network.tables[literal.source]
                # Counts stay exact only if all of a clause's sites on one table hear of a change, or none.
                readers = [other for other in scans if other.source == literal.source]
                scanned = readers if sink.kind == "counting" else [literal]
                read = sum({1 << column for scan in scanned for column in scan.columns})
                site = Site(self, literal, table.audience(literal.constants, sink.kind, read), read)
                self.sites.append(site)
                if len(readers) == 1:
                    self.guards.append(site)
                elif sink.kind == "counting" and not table.joins_itself:
                    table.joins_itself = True
                    table.outdate()  # a cache comes later than the code that passes on rows in batches
        self.guards.sort(key=lambda site: -len(site.literal.constants))  # type: ignore[union-attr]
        self._taker: Callable[..., None] | None = None
        self._needs_facts = bool(scans)

    def start(self) -> None:
        """Begin to listen. Matches that memory already holds are not reported, except those that need no fact."""
        for site in self.sites:
            site.run, site.compiled = site.first_run, None
            site.credit = site.granted = FIRST_CREDIT
            site.scanned = site.large_scans = 0
        guard = self.empty_guard(None)
        for site in [guard] if guard else self.sites:
            site.listen()
        if guard:
            guard.run = guard.wake
        else:
            self.network.woken[self] = None
        if not self._needs_facts:
            self._primer(None, 1)

    @cached_property
    def _primer(self) -> Callable[[Any, int], None]:
        return self.build(self.write(None))

    def prepare(self) -> None:
        """Compile what a busy clause is bound to need, so that it does not delay a later tick.

        The sites of other patterns still wait: their facts may never change, and their joins would add indexes.
        """
        self.sink.prepare()
        for site in self.sites:
            if not site.compiled and isinstance(site.literal, Lookup):
                site.compile()

    def stop(self, but: Site | None = None) -> None:
        for site in self.sites:
            site.audience.unfuse()
            if site is not but:
                site.listeners.pop(site, None)

    def empty_guard(self, but: Site | None) -> Site | None:
        for guard in self.guards:
            if not guard.audience.size and guard is not but:
                return guard
        return None

    def rest(self, site: Site) -> None:
        """Sleep if a pattern has no fact. If not, wait twice as long before looking again."""
        guard = self.empty_guard(site) if site in site.listeners and site.run != site.wake else None
        if guard:
            self.stop(but=guard)
            guard.run = guard.wake
        site.credit = site.granted = FIRST_CREDIT if guard else min(2 * site.granted, MOST_CREDIT)

    def write(
        self,
        site: Site | None,
        estimate: Estimate = guess_rows,
        rest: list[Literal] | None = None,
        part_of: Writer | None = None,
    ) -> JoinWriter:
        """The join that follows a change at one site. `rest` stands in for the other literals.

        As `part_of` a larger function, it follows that function's one `row`.
        """
        seed = site and site.literal
        rest = [literal for literal in self.body if literal is not seed] if rest is None else rest
        code = JoinWriter(
            "on_change(rows, sign)", self.network, self.rule, self.body, self.sink.names, site.spend if site else None
        )
        code.names = (part_of or code).names
        if site and seed:
            if site.counts_calls:
                name, ask = code.hold(site, "site"), code.hold_aside(self.network.ask_review)
                code.write(f"{name}.credit -= 1", f"if not {name}.credit: {ask}({name})")
            if self.sink.kind == "counting":
                earlier = self.body[: self.body.index(seed)]
                code.excluded = [part for part in earlier if getattr(part, "source", None) == seed.source]
            code.start_from(seed, has_one_row=bool(part_of))
        code.join(plan(rest, [*seed.inputs, *seed.outputs] if seed else [], estimate))
        if self.network.profiler:
            code.write(f"{code.hold(self.network.profiler.rule(self.rule), 'tally')}.matches += sign > 0")
        arguments = self.sink.arguments(code)
        if self.network.quick_start:
            code.write(f"{code.hold(self._take(len(arguments)), 'take')}(sign, {', '.join(arguments)})")
        else:
            self.sink.write(code, *arguments)
        return code

    def _take(self, count: int) -> Callable[..., None]:
        """The sink as a function of its own, of which there are only a few shapes."""
        if self._taker is None:
            parameters = [f"given{number}" for number in range(count)]
            code = Writer(f"take(sign, {', '.join(parameters)})")
            self.sink.write(code, *parameters)
            self._taker = code.build_quickly()
        return self._taker

    def build(self, code: JoinWriter) -> Callable[[Any, int], None]:
        return self.network.timed(self.rule, code.build())
