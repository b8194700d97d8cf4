"""All the tables, views and rules of one program, wired together, and the loops that settle and fire them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from heapq import heappop, heappush
from typing import TYPE_CHECKING, Any

from exgate.errors import RunError
from exgate.symbolic.compiler.clauses import Literal, names_in
from exgate.symbolic.compiler.lowering import lower
from exgate.symbolic.compiler.planning import plan
from exgate.symbolic.compiler.timers import AT_ONCE, AT_TICK_END
from exgate.symbolic.engine.audiences import Audience
from exgate.symbolic.engine.clock import Clock
from exgate.symbolic.engine.derivation import DerivedTable, RecursiveStratum
from exgate.symbolic.engine.events import Journal
from exgate.symbolic.engine.failures import RuleError
from exgate.symbolic.engine.firing import ActingRule
from exgate.symbolic.engine.joins import compile_search
from exgate.symbolic.engine.matchers import Matcher, Site
from exgate.symbolic.engine.sinks import is_recursive, table_sink, view_sink
from exgate.symbolic.engine.tables import Table
from exgate.symbolic.engine.tuning import Tuner
from exgate.symbolic.engine.views import View
from exgate.symbolic.language.program import MAIN, Change, Program
from exgate.symbolic.language.types import HIDDEN

if TYPE_CHECKING:
    from exgate.symbolic.engine.profiling import Profiler

ALL = -1  # as a number of firings
FIRST_SWEEP = 1024  # waiting matches at which the lapsed ones are first swept out


class Network:
    """`work` is a heap of the ranks of the `steps` that must run before memory is settled.

    In rank order: an earlier overflow, the strata and the rules behind `recently`, failed expressions, and reviews.
    """

    def __init__(
        self, program: Program, journal: Journal, max_facts: int, profiler: Profiler | None, *, quick_start: bool
    ) -> None:
        self.program = program
        self.lowered = lower(program)
        self.journal = journal
        self.max_facts = max_facts
        self.profiler = profiler
        self.quick_start = quick_start
        self.clock = Clock()
        self.tuner = Tuner(self)
        self.work: list[int] = []
        self.steps: list[Callable[[], Any]] = [self._raise_overflow]
        self.tables: dict[str, Table] = {}
        self.views: dict[str, View] = {}
        self.matchers: list[Matcher] = []
        self.woken: dict[Matcher, None] = {}  # those that are no longer as `start` left them
        self.visited: list[Audience] = []
        self.rules: list[ActingRule] = []
        self.agendas: dict[str, list[int]] = {MAIN: [], AT_TICK_END: []}
        self.suspects: dict[tuple[Literal, tuple[Any, ...]], tuple[str, list[Literal], Exception]] = {}
        self.reviews: dict[Site, None] = {}
        self._prefix_searches: dict[Literal, Callable[..., list[tuple[Any, ...]]]] = {}
        self._build_strata()
        self.strata_end = self._add_step(self._judge_suspects)
        self._build_rules()
        self._add_step(self.review)
        self._start(self.matchers)

    def _add_step(self, step: Callable[[], Any]) -> int:
        self.steps.append(step)
        return len(self.steps) - 1

    def _build_strata(self) -> None:
        lowered = self.lowered
        ranks = {name: rank for rank, names in enumerate(lowered.strata, len(self.steps)) for name in names}
        self.timer_ranks = {
            clause.rule.name: ranks.pop(clause.rule.name) for clause in lowered.acting if clause.rule.module == AT_ONCE
        }
        self.views |= {name: View(shape, self, ranks[name]) for name, shape in lowered.views.items()}
        derived = {
            name: DerivedTable(lowered.types[name], self, ranks[name]) for name in ranks if name in lowered.types
        }
        self.tables |= {name: derived.get(name) or Table(declared, self) for name, declared in lowered.types.items()}
        for clause in lowered.clauses:
            if table := derived.get(clause.target):
                table.is_recursive |= is_recursive(clause, table)
            sink = table_sink(clause, table) if table else view_sink(clause, self.views[clause.target])
            self.matchers.append(Matcher(self, clause.rule, clause.body, sink))
        for names in lowered.strata:
            if names[0] in self.timer_ranks:
                self._add_step(self._raise_overflow)  # keeps the place until its rule is built
                continue
            first = derived.get(names[0]) or self.views[names[0]]
            if isinstance(first, DerivedTable) and first.is_recursive:
                self._add_step(RecursiveStratum([derived[name] for name in names], self).publish)
            elif isinstance(first, View) and first.shape.function == "not":
                self._add_step(first.publish_absence)
            else:
                self._add_step(first.publish)

    def _build_rules(self) -> None:
        for clause in self.lowered.acting:
            if clause.rule.module == AT_ONCE:
                rule = ActingRule(clause, self, self.work, self.timer_ranks[clause.rule.name])
                self.steps[rule.rank] = partial(self._fire_timer, rule)
            else:
                rule = ActingRule(clause, self, self.agendas.setdefault(clause.rule.module, []), len(self.rules))
            self.rules.append(rule)
            for action in clause.rule.then:
                if isinstance(action, Change):
                    self.tables[action.type].can_change = True
            self.matchers.append(Matcher(self, rule.name, rule.body, rule.sink))
        for written in self.program.rules:
            self.agendas.setdefault(written.module, [])

    def _start(self, matchers: list[Matcher]) -> None:
        self.modules = [MAIN]  # the last is in focus
        self.agenda = self.agendas[MAIN]
        self.derived = self.runs = self.ids_at_look = 0
        self.is_halted = False
        self.overflowed: RunError | None = None
        for matcher in matchers:
            matcher.start()

    def restart(self) -> None:
        """Begin again with empty memory, exactly as a new network would. Rules that slept throughout cost little."""
        woken = list(self.woken)
        for matcher in woken:
            matcher.stop()
            matcher.sink.clear()
        for audience in self.visited:
            audience.forget_rows()
        used: list[Any] = [self.clock, self.work, self.suspects, self.reviews, self.woken, self.visited]
        tables = [table for table in self.tables.values() if table.by_id]
        for part in (*used, *self.agendas.values(), *tables):
            part.clear()
        self._start(woken)
        for audience in {site.audience for matcher in woken for site in matcher.sites}:
            audience.restore_order()

    def allow_changes(self, table: Table) -> None:
        """Call this before a fact is changed from outside, since waiting matches must then be checked in full."""
        table.can_change = True
        for rule in self.rules:
            if any(scan.source == table.type.name for scan in rule.scans):
                rule.outdate()

    def timed(self, rule: str, function: Callable[..., Any]) -> Callable[..., Any]:
        return self.profiler.timed(rule, function) if self.profiler else function

    def settle(self) -> None:
        work, steps = self.work, self.steps
        while work:
            steps[heappop(work)]()

    def settle_strata(self, end: int = 0) -> None:
        """Bring derived facts up to date, or those below the rank `end`, and leave the later steps waiting."""
        while self.work and self.work[0] < (end or self.strata_end):
            self.steps[heappop(self.work)]()

    def fire(self, most: int) -> int:
        """Fire until nothing is left, a rule halts, or `most` have fired."""
        work, steps, rules, fired = self.work, self.steps, self.rules, 0
        while True:
            while work:
                step = steps[heappop(work)]
                step()
            agenda = self.agenda
            if self.is_halted or fired == most:
                return fired
            if not agenda:
                if len(self.modules) == 1:
                    return fired
                self.modules.pop()
                self.agenda = self.agendas[self.modules[-1]]
                continue
            rule = rules[heappop(agenda)]
            fire = rule.fire  # calling an attribute in one step takes the interpreter's slow path
            try:
                fired += fire(most - fired)
            finally:
                if rule.waiting:
                    heappush(agenda, rule.rank)
                else:
                    rule.is_queued = False

    def focus(self, modules: Sequence[str]) -> None:
        for module in reversed(modules):
            if module != self.modules[-1]:
                self.modules.append(module)
        self.agenda = self.agendas[self.modules[-1]]

    def _fire_timer(self, rule: ActingRule) -> None:
        rule.fire(ALL)
        rule.is_queued = False

    def end_tick(self) -> None:
        if self.work:
            self.settle()
        agenda = self.agendas[AT_TICK_END]
        while agenda:
            self._fire_timer(self.rules[heappop(agenda)])

    def ask_review(self, site: Site) -> None:
        if not self.reviews:
            heappush(self.work, self.strata_end + 1)
        self.reviews[site] = None

    def review(self) -> None:
        """Let sites sleep or be tuned. Never call this while a table is changing or a stratum is half settled."""
        sites = list(self.reviews)
        self.reviews.clear()
        for site in sites:
            if site.scanned or self.tuner.owners:
                self.tuner.review(site)
            else:
                site.matcher.rest(site)

    def sweep(self, allowed: int) -> None:
        """Keep the waiting matches of rules that do not get their turn from piling up. Memory must be settled."""
        for agenda in self.agendas.values():
            for rank in agenda:
                rule = self.rules[rank]
                if len(rule.waiting) > allowed + FIRST_SWEEP + 2 * (rule.swept_to + self.tuner.facts_read(rule.body)):
                    rule.sweep()

    def suspect(
        self, rule: str, body: list[Literal], literal: Literal, error: Exception, values: tuple[Any, ...]
    ) -> None:
        """Note that an expression failed. Joins run out of order and on half-settled memory, so it may be innocent."""
        if not self.suspects:
            heappush(self.work, self.strata_end)
        self.suspects[literal, values] = rule, body, error

    def _judge_suspects(self) -> None:
        """Raise for an expression that failed on values which the conditions written above it still give."""
        while self.suspects:
            (literal, values), (rule, body, error) = self.suspects.popitem()
            above = body[: body.index(literal)]
            names = [name for name in names_in(above) if not name.startswith(HIDDEN)]
            if literal not in self._prefix_searches:
                steps = plan(above, literal.inputs)
                self._prefix_searches[literal] = compile_search(self, rule, above, steps, literal.inputs, names)
            if found := self._prefix_searches[literal](*values):
                self.suspects.clear()
                facts = {getattr(part, "identity", None) for part in above}
                bindings = {name: value for name, value in zip(names, found[0], strict=True) if name not in facts}
                raise RuleError(rule, error, bindings, literal.where) from error

    def overflow(self, error: RunError) -> RunError:
        """Give up halfway through a change. Nothing can settle again until the engine is reset or reloaded."""
        self.overflowed = error
        heappush(self.work, 0)
        return error

    def _raise_overflow(self) -> None:
        assert self.overflowed
        raise self.overflow(self.overflowed)
