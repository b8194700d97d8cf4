"""Explains every fact of a history at once, in time that grows with its length and no faster.

Each explanation goes one fact deep and links to the facts below it, so that a reader can unfold any tree of
`exgate why` without the rules.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from exgate.agent.explain.explainer import AgentExplainer
from exgate.agent.explain.watch import Watch
from exgate.symbolic.engine.events import DERIVED, Changed, Fired
from exgate.symbolic.engine.facts import Fact
from exgate.symbolic.explain.causes import DEPTH, Causes
from exgate.symbolic.explain.history import History
from exgate.symbolic.explain.matching import Bindings, Ground, Match, Search
from exgate.symbolic.explain.reasons import Reason
from exgate.symbolic.explain.wording import say_fact
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.types import HIDDEN


@dataclass(eq=False, slots=True)
class Entry:
    """One fact, for as long as it kept its values: it is in memory from position `born` until before `gone`."""

    number: int
    fact: Fact
    born: int
    gone: int | None = None
    reasons: list[tuple[int, Reason]] = field(default_factory=list)
    """Each holds from its position on. Only a derived fact has several, since its support can change."""


@dataclass(frozen=True, repr=False)
class Link(Reason):
    """Stands for the explanation of an entry at a position. With no position, at the one that was asked about."""

    entry: Entry | None = None
    position: int | None = None


class _Recall(Search):
    """Finds a match that is known to have fired. So its `best` needs no second look at every rival."""

    def step(self, condition: ir.Condition, match: Match, wanted: Bindings) -> Iterator[Match]:
        if not (wanted and isinstance(condition, ir.Best)):
            return super().step(condition, match, wanted)
        winners = self.matches(condition.conditions, match.bindings, wanted)
        return (match.extended(Ground(condition, None, [winner]), winner.bindings) for winner in winners)


class _Firing(NamedTuple):
    """The latest one. Each fact that it adds or changes has the same grounds."""

    position: int
    match: Match
    because: tuple[Reason, ...]


class _OneDeep(Causes):
    """Explains one fact or firing at a time. `support` is the match that it found for the latest fact."""

    def __init__(self, ledger: Ledger, explainer: AgentExplainer) -> None:
        super().__init__(explainer.program, explainer.history, explainer.intake)
        self.explainer = explainer
        self.support: Match | None = None
        self._ledger, self._is_lasting = ledger, False
        self._firing: _Firing | None = None

    def explain(self, fact: Fact, position: int, *, is_lasting: bool = False) -> Reason:
        for noted in (self._shown, self._changes_shown, self._founded):  # each explanation stands alone
            noted.clear()
        self.support, self._is_lasting = None, is_lasting
        return super().fact(fact, position, DEPTH)

    def explain_firing(self, fired: Fired, position: int) -> Reason:
        self._is_lasting, match = False, self.match_of(fired, position)
        self._firing = _Firing(position, match, self.grounds(match, position, DEPTH))
        rule, tick = self.rules.get(fired.rule), self.history.tick_at(position + 1)
        where = rule.where if rule else None
        return Reason(fired.rule, f"fired in tick {tick}", self._firing.because, where, rule=fired.rule, tick=tick)

    def fact(self, fact: Fact, position: int, depth: int) -> Reason:
        if not (entry := self._ledger.find(fact, position)):  # it came and went in the part of a loop that was cut
            return Reason(say_fact(fact, self.program), fact=fact)
        return Link("", fact=fact, entry=entry, position=None if self._is_lasting else position)

    def grounds(self, match: Match, position: int, depth: int) -> tuple[Reason, ...]:
        self.support = self.support or match
        if self._firing and match is self._firing.match:
            return self._firing.because
        return super().grounds(match, position, depth)

    def match_of(self, fired: Fired, position: int) -> Match:
        if self._firing and position == self._firing.position:
            return self._firing.match
        when = self.rules[fired.rule].when if fired.rule in self.rules else ()
        matches = _Recall(self.history.memory(position)).matches(when, {}, fired.bindings) if when else ()
        return next((one for one in matches if tuple(one.facts) == fired.facts), None) or super().match_of(
            fired, position
        )


class Ledger:
    """Call `advance` for each tick in turn."""

    def __init__(self, history: History) -> None:
        self.entries: list[Entry] = []
        self._history = history
        self._position = 0
        self._by_birth: dict[int, Entry] = {}
        self._alive: dict[Fact, Entry] = {}
        self._watch: Watch[Entry] = Watch()
        self._older: dict[Fact, Entry] = {}
        self._causes: _OneDeep | None = None

    def find(self, fact: Fact, position: int) -> Entry | None:
        origin = self._history.origin(fact, position)
        return self._by_birth[origin[0] + 1] if origin else self._older.get(fact)

    def advance(self, explainer: AgentExplainer, tick: int) -> list[Reason]:
        """Explains the facts that came about up to the end of a tick. Returns the reason for each firing in it."""
        history, firings = self._history, []
        if self._causes is None or self._causes.explainer is not explainer:
            self._causes = _OneDeep(self, explainer)
        causes = self._causes
        stale: dict[Entry, None] = {}
        if not self._position:
            memory = history.memory(0)
            kept = [fact for kind in explainer.program.types for fact in memory.find(kind, {})]
            self._older = {fact: self._enter(fact, 0) for fact in kept}
            stale = dict.fromkeys(self._older.values())
        for moment in history.moments(history.span(tick)._replace(start=self._position)):
            for position, event in enumerate(history.events[self._position : moment], self._position):
                if isinstance(event, Fired):
                    firings.append(causes.explain_firing(event, position))
                elif isinstance(event, Changed):
                    stale |= self._apply(causes, event, position + 1)
            self._position = moment
            for entry in stale:
                if entry.gone is None or not entry.reasons:
                    self._explain_derived(causes, entry, moment if entry.gone is None else entry.born)
            stale = {}
        return firings

    def _enter(self, fact: Fact, born: int) -> Entry:
        entry = self._alive[fact] = self._by_birth[born] = Entry(len(self.entries), fact, born)
        self.entries.append(entry)
        return entry

    def _apply(self, causes: _OneDeep, change: Changed, position: int) -> dict[Entry, None]:
        """Returns the derived facts that now need an explanation."""
        stale = dict.fromkeys(entry for fact in (change.old, change.new) if fact for entry in self._watch.stirred(fact))
        if change.old and (entry := self._alive.pop(change.old, None)):
            entry.gone = position
        if change.new and not change.new._type.startswith(HIDDEN):
            entry = self._enter(change.new, position)
            if change.cause == DERIVED:
                stale[entry] = None
            else:
                entry.reasons.append((position, causes.explain(entry.fact, position)))
        return stale

    def _explain_derived(self, causes: _OneDeep, entry: Entry, position: int) -> None:
        reason = causes.explain(entry.fact, position, is_lasting=entry.gone is None)
        if not entry.reasons or reason != entry.reasons[-1][1]:
            entry.reasons.append((position, reason))
        if causes.support and entry.gone is None:
            self._watch.add(entry, causes.support)
