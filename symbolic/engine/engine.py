"""The engine as users call it."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from exgate.errors import InputError, Location, suggest
from exgate.symbolic.engine.derivation import DerivedTable
from exgate.symbolic.engine.events import OUTSIDE, Event, Fired, Journal
from exgate.symbolic.engine.facts import Fact
from exgate.symbolic.engine.failures import only_derived
from exgate.symbolic.engine.limits import MAX_FACTS, MAX_FIRINGS, unsettled
from exgate.symbolic.engine.listing import listing
from exgate.symbolic.engine.network import Network
from exgate.symbolic.engine.pacing import fire_in_batches
from exgate.symbolic.engine.queries import answer
from exgate.symbolic.engine.snapshots import Snapshot, apply_snapshot, log_differences, save_snapshot, take_snapshot
from exgate.symbolic.engine.tables import Table
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.types import HIDDEN

if TYPE_CHECKING:
    from exgate.symbolic.engine.profiling import Profiler, RuleProfile
    from exgate.symbolic.explain.explainer import Explainer
    from exgate.symbolic.explain.reasons import Reason

HISTORY = 10_000
SHORTEST_HISTORY = 200  # enough to name the rules of a loop

_CAUSE = (OUTSIDE, None)


class RunResult(NamedTuple):
    """`derived` counts the facts derived since the run before."""

    firings: int
    derived: int
    halted: bool


class Engine:
    """Working memory and the rules that act on it.

    `max_firings` limits one run, and `max_facts` the facts of one type and the matches of one rule. `history` is how
    many events are kept, `record` keeps all for `take_events`, and `profile` measures each rule. `quick_start` suits
    short runs: rules take half as long to compile, and longer to run, and the events are the same.
    """

    def __init__(
        self,
        program: ir.Program,
        *,
        max_firings: int = MAX_FIRINGS,
        max_facts: int = MAX_FACTS,
        history: int = HISTORY,
        record: bool = False,
        profile: bool = False,
        quick_start: bool = False,
    ) -> None:
        self.max_firings = max_firings
        self._max_facts = max_facts
        self._journal = Journal(max(history, SHORTEST_HISTORY), record)
        self._quick_start = quick_start
        self._profiler: Profiler | None = None
        if profile:
            from exgate.symbolic.engine import profiling

            self._profiler = profiling.Profiler()
        self._use(self._new_network(program))
        self._add_initial_facts([])

    def _new_network(self, program: ir.Program) -> Network:
        if broken := next((rule for rule in program.rules if rule.broken), None):
            raise InputError(f"the rule '{broken.name}' has errors, so it cannot run.", broken.where)
        return Network(program, self._journal, self._max_facts, self._profiler, quick_start=self._quick_start)

    def _use(self, network: Network) -> None:
        self._network = network
        self._tables = {name: network.tables[name] for name in network.program.types}
        self._reviews = network.reviews
        self._searches: dict[str, Callable[..., list[tuple[Any, ...]]]] = {}

    def _add_initial_facts(self, known: list[ir.InitialFact]) -> None:
        """Add the program's initial facts, except those that `known` already listed."""
        listed = {(fact.type, self._values_now(fact)) for fact in known}
        for fact in self.program.facts:
            values = tuple(fact.slots.values())
            if (fact.type, values) not in listed:
                self._tables[fact.type].add(values, _CAUSE)
                if self._reviews:
                    self._review()

    def _values_now(self, fact: ir.InitialFact) -> tuple[Any, ...] | None:
        try:
            return self.program.types[fact.type].accept(fact.slots)
        except (KeyError, ValueError):
            return None

    def _review(self) -> None:
        if not self._network.overflowed:
            self._network.review()

    def _table(self, name: str) -> Table:
        if name not in self._tables:
            raise InputError(f"there is no type '{name}'.{suggest(str(name), self._tables)}")
        return self._tables[name]

    @property
    def program(self) -> ir.Program:
        return self._network.program

    @property
    def tick(self) -> int:
        return self._network.clock.tick

    @property
    def seconds(self) -> float:
        return self._network.clock.seconds

    @property
    def modules(self) -> list[str]:
        """The module in focus, then those that get it back in turn."""
        return self._network.modules[::-1]

    def add(self, type: str, /, **slots: Any) -> Fact:
        """Add a fact. If an equal one is there, return that one, which then no longer expires."""
        try:
            accept = (self._tables.get(type) or self._table(type)).accept
            fact = accept(slots)
        except ValueError as error:
            raise InputError(str(error)) from None
        if self._reviews:
            self._review()
        return fact

    def remove(self, fact: Fact) -> bool:
        """Remove an added fact. Returns False if it has already gone."""
        remove = (self._tables.get(fact._type) or self._table(fact._type)).remove
        if remove(fact._row[0], _CAUSE):
            return True
        self._is_present(fact)
        return False

    def _is_present(self, fact: Fact) -> bool:
        """Raises for a fact that is only derived."""
        table = self._table(fact._type)
        if table.is_added(fact._row[0]):
            return True
        self._network.settle()
        if fact._row[0] in table.by_id:
            raise only_derived(table, fact._row[0])
        return False

    def change(self, fact: Fact, /, **slots: Any) -> Fact:
        """Change some slots of an added fact, and return it as it now is."""
        if not self._is_present(fact):
            raise InputError(f"{fact} is no longer in memory, so it cannot be changed.")
        table = self._tables[fact._type]
        old = table.by_id[fact._row[0]]
        try:
            values = table.type.changed(old[1:], slots)
        except ValueError as error:
            raise InputError(str(error)) from None
        if not table.can_change:
            self._network.allow_changes(table)
        return table.fact_class._of(table.change(old, values, _CAUSE))

    def expire(self, fact: Fact, *, ticks: int | None = None, seconds: float | None = None) -> None:
        """Have an added fact removed that many ticks, or seconds, from now."""
        amount = seconds if ticks is None else ticks
        if amount is None or not amount > 0 or None not in (ticks, seconds):
            raise InputError("give either `ticks` or `seconds`, above zero.")
        if self._is_present(fact):
            unit = "seconds" if ticks is None else "ticks"
            self._network.clock.expire(self._tables[fact._type], fact._row[0], unit, amount)

    def is_added(self, fact: Fact) -> bool:
        return self._table(fact._type).is_added(fact._row[0])

    def facts(self, type: str | None = None, /, **slots: Any) -> list[Fact]:
        """The facts of one type, or of all, that have these values, oldest first."""
        if type is None:
            self._network.settle()
            having = [name for name, declared in self.program.types.items() if slots.keys() <= declared.slots.keys()]
            return sorted(
                (fact for name in having for fact in self.facts(name, **slots)), key=lambda fact: fact._row[0]
            )
        table = self._table(type)
        if self._network.work and isinstance(table, DerivedTable):
            self._network.settle()
        if not slots:
            return table.fact_class._of_each(sorted(table.by_id.values()))
        try:
            values = {name: table.type.value_for(name, value) for name, value in slots.items()}
        except ValueError as error:
            raise InputError(str(error)) from None
        columns = {table.type.columns[name]: value for name, value in values.items()}
        return table.fact_class._of_each(table.find(columns))

    def query(self, name: str, /, **given: Any) -> list[dict[str, Any]]:
        """The variables of each match of a named query, in the order that the matches of a rule would fire."""
        if name not in self.program.queries:
            raise InputError(f"there is no query '{name}'.{suggest(name, self.program.queries)}")
        return answer(self._network, self.program.queries[name], given, self._searches)

    def run(self, firings: int | None = None) -> RunResult:
        """Fire rules until none is left, one halts, or that many have fired."""
        network = self._network
        most = self.max_firings if firings is None else max(firings, 0)
        fired = fire_in_batches(network, most)
        if fired == most and firings is None and not network.is_halted and self.agenda():
            raise unsettled(network, self.max_firings)
        derived, network.derived = network.derived, 0
        return tuple.__new__(RunResult, (fired, derived, network.is_halted))

    def agenda(self) -> list[Fired]:
        """The matches that wait in the modules that have or will get back the focus, in firing order."""
        network = self._network
        network.settle()
        matches: list[Fired] = []
        for module in dict.fromkeys(self.modules):
            for rank in sorted(network.agendas[module]):
                rule = network.rules[rank]
                rule.sweep()
                matches += map(rule.describe, rule.waiting)
        return matches

    def focus(self, *modules: str) -> None:
        """Give these modules their turns, the first one first."""
        known = [module for module in self._network.agendas if not module.startswith(HIDDEN)]
        for module in modules:
            if module not in known:
                raise InputError(f"no rule is in a module '{module}'.{suggest(module, known)}")
        self._network.focus(modules)

    def advance(self, seconds: float = 0.0) -> None:
        """End the tick, move the clock on by one tick and that many seconds, and remove what has expired."""
        if not 0 <= seconds < float("inf"):
            raise InputError(f"the clock cannot advance by {seconds} seconds.")
        network = self._network
        clock = network.clock
        network.end_tick()
        clock.tick += 1
        clock.seconds += seconds
        self._journal.log((clock, clock.tick, clock.seconds, None))
        clock.remove_expired()

    def reset(self) -> None:
        """Return to the program's initial facts, at tick 0, with no history."""
        self._journal.clear()
        network = self._network
        if network.tuner.records or network.overflowed:  # tuned joins would order derived facts another way
            self._use(self._new_network(self.program))
        else:
            network.restart()
        self._add_initial_facts([])

    def reload(self, program: ir.Program) -> None:
        """Swap the rules and keep working memory. Only initial facts that are new to the program are added."""
        known = self.program.facts
        self._refill(program, self.snapshot())
        self._add_initial_facts(known)

    def snapshot(self) -> Snapshot:
        """Working memory as data that JSON can hold."""
        return take_snapshot(self._network)

    def save(self, path: Path | str) -> None:
        save_snapshot(self.snapshot(), path)

    def restore(self, saved: Snapshot | Path | str) -> None:
        """Replace working memory with a snapshot, or with the file that `save` wrote."""
        if isinstance(saved, dict):
            self._refill(self.program, saved)
            return
        try:
            self._refill(self.program, json.loads(Path(saved).read_bytes()))
        except (OSError, ValueError, RecursionError, InputError) as error:
            raise InputError(f"memory cannot be restored from here: {error}", Location(str(saved))) from None

    def _refill(self, program: ir.Program, snapshot: Snapshot) -> None:
        """Move to a new network, and log only how its memory differs."""
        with self._journal.paused():
            apply_snapshot(new := self._new_network(program), snapshot)
        log_differences(self._network, new)
        self._use(new)

    def history(self) -> list[Event]:
        """The latest events, oldest first."""
        return self._journal.latest()

    def take_events(self) -> list[Event]:
        """Every event since the last call. The engine must have been made with `record=True`."""
        return self._journal.take()

    def why(self, subject: str | Fact, tick: int | None = None, /, **slots: Any) -> Reason:
        """Why a rule fired or a fact was there, the latest time that it was so. If it never was, why not.

        `subject` is a rule's name, a fact, or a type with some `slots`.
        """
        return self._explainer().why(subject, tick, **slots)

    def why_not(self, subject: str | Fact, tick: int | None = None, /, **slots: Any) -> Reason:
        """Like `why`, but about this tick unless another is given."""
        return self._explainer().why_not(subject, tick, **slots)

    def _explainer(self) -> Explainer:
        from exgate.symbolic.explain.explainer import Explainer
        from exgate.symbolic.explain.history import History

        return Explainer(self.program, History.of(self))

    def profile(self) -> list[RuleProfile]:
        """Each rule that has done any work, costliest first. The engine must have been made with `profile=True`."""
        if self._profiler is None:
            raise InputError("this engine does not measure its rules. Make it with profile=True.")
        return sorted(self._profiler.rules.values(), key=lambda profile: -profile.seconds)

    def source(self, rule: str) -> str:
        """The Python that is generated for a rule, before any tuning."""
        names = [written.name for written in self.program.rules]
        if rule not in names:
            raise InputError(f"there is no rule '{rule}'.{suggest(rule, names)}")
        # Writing a join makes its indexes, which this engine may not need.
        return listing(self._new_network(self.program), rule)
