"""Why a rule did not fire, or a fact was not in memory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, Protocol

from exgate.symbolic.engine.events import DERIVED, EXPIRED, FIRED, Changed, Fired
from exgate.symbolic.engine.facts import Fact
from exgate.symbolic.explain.attempts import Attempt, attempt_at, attempts_in
from exgate.symbolic.explain.causes import Causes
from exgate.symbolic.explain.history import Span, has_values
from exgate.symbolic.explain.matching import Bindings, Match, known_slots, value_of, wanted_for
from exgate.symbolic.explain.nearness import MOST_NEAR, contrast, gap, near_misses, nearest_facts, untrue
from exgate.symbolic.explain.reasons import Reason
from exgate.symbolic.explain.wording import (
    say_condition,
    say_fact,
    say_slots,
    say_ticks,
    say_value,
    say_variables,
)
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.spelling import counted
from exgate.symbolic.language.terms import Term, show_term

MOST_MAKERS = 4


class Absence(Protocol):
    def __call__(self, obstacles: Obstacles, kind: str, slots: Bindings, span: Span, depth: int) -> list[Reason]:
        """Says why such a fact did not come from outside the rules."""


class Obstacles:
    """Builds one tree, about one span. Its `depth` is how many more rules it may follow back."""

    def __init__(self, causes: Causes, span: Span, absence: Absence, removals: Mapping[str, str]) -> None:
        self._removals = removals
        self.causes = causes
        self.span = span
        self.program = causes.program
        self.history = causes.history
        self._absence = absence
        self._asked: set[str] = set()

    def rule(self, rule: ir.Rule, span: Span, wanted: Bindings, depth: int) -> Reason:
        """For a rule that has no firing in the span, or none with the wanted values."""
        attempts = attempts_in(self.causes, rule, span, wanted)
        acts = not rule.only_derives
        head = Reason(f"{rule.name} did not {'fire' if acts else 'hold'}", where=rule.where, rule=rule.name)
        whole = [attempt for attempt in attempts if attempt.passed == len(rule.when)]
        if whole and not acts:
            return replace(head, text=f"{rule.name} held, and derived other values")
        for attempt, after in reversed(list(pairwise([*attempts, None]))):
            assert attempt is not None
            if attempt.passed == len(rule.when):
                fresh = [match for match in attempt.matches if not self._fired_on(rule, match, attempt.position)]
                if fresh:
                    return replace(head, because=(self._outrun(rule, fresh[0], attempt, after, wanted, depth),))
        if whole and whole[-1] is attempts[-1]:
            return replace(head, because=(self._spent(rule, whole[-1]),))
        passed = max(attempt.passed for attempt in attempts if attempt.passed < len(rule.when))
        furthest = {id(attempt.matches): attempt for attempt in attempts if attempt.passed == passed}
        nearest = min(reversed(furthest.values()), key=lambda one: self._distance(rule.when[passed], one, wanted))
        tick = self.history.tick_at(nearest.position)
        if self.history.tick_at(span.start) != self.history.tick_at(span.end):
            head = replace(head, note=f"it came nearest in tick {tick}")
        return replace(head, because=(self._failure(rule.when, nearest, wanted, depth),), tick=tick)

    def _fired_on(self, rule: ir.Rule, match: Match, position: int) -> int | None:
        """The position after the latest firing on this match."""
        ids = [fact._id for fact in match.facts]
        for index, fired in self.history.firings(rule.name, Span(0, position)):
            if [fact._id for fact in fired.facts] == ids and match.agrees(fired.bindings):
                return index + 1
        return None

    def _spent(self, rule: ir.Rule, attempt: Attempt) -> Reason:
        match = attempt.matches[0]
        tick = self.history.tick_at(self._fired_on(rule, match, attempt.position) or 0)
        note = "a match fires once. It is new again when a slot that its patterns mention changes, or after it lapses"
        facts = tuple(Reason(say_fact(fact, self.program), fact=fact) for fact in match.facts)
        return Reason(f"it had already fired on this match, in tick {tick}", note, facts, tick=tick)

    def _outrun(
        self, rule: ir.Rule, match: Match, attempt: Attempt, after: Attempt | None, wanted: Bindings, depth: int
    ) -> Reason:
        """The rule had a match that never got its turn."""
        history, tick = self.history, self.history.tick_at(attempt.position)
        events = history.events[attempt.position : after.position if after else attempt.position]
        winner = next((self.causes.rules.get(event.rule) for event in events if isinstance(event, Fired)), None)
        if winner and after and winner.module == rule.module:
            order = (
                f"its priority is {winner.priority}, against {rule.priority}"
                if winner.priority != rule.priority
                else f"both have priority {rule.priority}, and it stands first"
                if winner is not rule
                else "on older facts"
            )
            own = {**match.bindings, **wanted}
            lapsed = attempt_at(self.causes, rule.when, [Match({})], after.position, own)
            because = (self._failure(rule.when, lapsed, own, 0),) if lapsed.passed < len(rule.when) else ()
            text = f"it lost to {winner.name} in tick {tick}"
            note = f"that fired first ({order}), and after it this no longer held"
            return Reason(text, note, because, winner.where, rule=winner.name, tick=tick)
        latest = history.firing_before(attempt.position)
        last = latest and history.tick_at(latest[0] + 1) == tick and self.causes.rules.get(latest[1].rule)
        if last and any(isinstance(action, ir.Halt) for action in last.then):
            text = f"it had a match, but {last.name} halted the run first, in tick {tick}"
            return Reason(text, where=last.where, rule=last.name, tick=tick)
        if rule.module != ir.MAIN or winner:
            return Reason(f"it had a match in tick {tick}, but its module '{rule.module}' did not have the focus")
        if after:
            return Reason(f"it had a match in tick {tick}, which lapsed before the rules were run")
        note = "it waits for the rules to run, unless it fired before the history that is kept"
        return Reason(f"it has a match in tick {tick}", note)

    def _distance(self, condition: ir.Condition, attempt: Attempt, wanted: Bindings) -> float:
        """How far the first failing condition was from holding, to compare two moments by."""
        if isinstance(condition, ir.Test):
            return min(gap(condition.term, match.bindings) for match in attempt.matches)
        if isinstance(condition, ir.Pattern):
            near = nearest_facts(self.history, condition.type, self._asks(condition, attempt, wanted), attempt.position)
            return min((len(unlike) for _, unlike in near), default=len(condition.slots) + 1)
        if isinstance(condition, ir.Not):
            return 0
        tried = [self._inner(condition, branch, attempt, wanted) for branch in ir.branches_of(condition)]
        best = max(tried, key=lambda inner: inner.passed, default=None)
        if best and isinstance(condition, ir.Temporal):
            return -best.passed - self._lasted(condition, _furthest(best, attempt), attempt.position)
        return -best.passed if best else 0

    def _asks(self, pattern: ir.Pattern, attempt: Attempt, wanted: Bindings) -> list[dict[str, Any]]:
        asks = (known_slots(pattern.slots, {**wanted, **match.bindings}) for match in attempt.matches)
        return list({tuple(ask.items()): ask for ask in asks}.values())[:MOST_NEAR]

    def _inner(
        self, condition: ir.Condition, branch: list[ir.Condition], attempt: Attempt, wanted: Bindings
    ) -> Attempt:
        starts = attempt.matches[:MOST_NEAR]
        return attempt_at(self.causes, branch, starts, attempt.position, _inside(condition, wanted))

    def _failure(self, conditions: Sequence[ir.Condition], attempt: Attempt, wanted: Bindings, depth: int) -> Reason:
        condition, first, position = conditions[attempt.passed], attempt.matches[0], attempt.position
        bindings = {**wanted, **first.bindings} if isinstance(condition, ir.Pattern) else first.bindings
        head = Reason(f"it stops at {say_condition(condition, bindings)}", where=condition.where)
        because: Sequence[Reason]
        if isinstance(condition, ir.Pattern):
            asks = self._asks(condition, attempt, wanted)
            because = self.missing(condition.type, asks, Span(position, position), depth)
        elif other := next(self.causes.search(position).step(condition, first, {}), None):
            unlike = {name: value for name, value in wanted.items() if other.bindings.get(name, value) != value}
            text = ", ".join(contrast(f"${name}", other.bindings[name], value) for name, value in unlike.items())
            because = [
                Reason(text, because=self.causes.grounds(Match(other.bindings, other.grounds[-1:]), position, 1))
            ]
        elif isinstance(condition, ir.Test):
            ranked = sorted(attempt.matches, key=lambda match: gap(condition.term, match.bindings))
            reasons = [untrue(condition.term, match, self.program) for match in ranked[: MOST_NEAR**3]]
            because = list({reason.text: reason for reason in reasons}.values())[:MOST_NEAR]
        elif isinstance(condition, ir.Let | ir.Each):
            value = say_value(value_of(condition.term, first.bindings))
            because = [Reason(f"{show_term(condition.term)} is {value}", say_variables(condition.term, first.bindings))]
        elif isinstance(condition, ir.Not):
            because = [self._blocker(condition, attempt, depth)]
        else:
            because = []
            for branch in ir.branches_of(condition):
                inner = self._inner(condition, branch, attempt, wanted)
                if isinstance(condition, ir.Temporal) and (condition.times or inner.passed == len(branch)):
                    because.append(self._too_brief(condition, _furthest(inner, attempt), position))
                if inner.passed < len(branch):
                    because.append(self._failure(branch, inner, _inside(condition, wanted), depth))
        return replace(head, because=tuple(because))

    def _blocker(self, condition: ir.Not, attempt: Attempt, depth: int) -> Reason:
        position = attempt.position
        blocker = next(self.causes.search(position).matches(condition.conditions, attempt.matches[0].bindings))
        holds = condition.conditions[-1]
        if condition.keyword != "forall" or not isinstance(holds, ir.Not):
            return Reason("it is blocked by", because=self._origins(blocker, position))
        lacking = attempt_at(self.causes, holds.conditions, [blocker], position, {})
        group = self._origins(Match(blocker.bindings, blocker.grounds[:-1]), position)
        return Reason("it fails for", because=(*group, self._failure(holds.conditions, lacking, {}, depth)))

    def _origins(self, match: Match, position: int) -> tuple[Reason, ...]:
        """Its grounds, and how each fact came, but no further."""
        grounds = self.causes.grounds(match, position, 1)
        return tuple(replace(reason, because=()) if reason.fact else reason for reason in grounds)

    def _lasted(self, temporal: ir.Temporal, match: Match, position: int) -> int:
        """The ticks for which `held` has held, or in which `recently` had a new match."""
        search = self.causes.search(position)
        shared = {one.name: match.bindings[one.name] for one in temporal.variables if one.name in match.bindings}
        records = search.memory.find(search.timer(temporal).types[0].name, shared)
        if temporal.times:
            return max(Counter(record._row[1:-1] for record in records).values(), default=0)
        origin = records and self.history.origin(records[0], position)
        return self.history.tick_at(position) - self.history.tick_at(origin[0] if origin else position)

    def _too_brief(self, temporal: ir.Temporal, match: Match, position: int) -> Reason:
        ticks = self._lasted(temporal, match, position)
        if temporal.times:
            return Reason(f"a new match came in {counted(ticks, 'tick')} of that time, needs {temporal.times}")
        needed = f"{say_value(value_of(temporal.duration.amount, {}))} {temporal.duration.unit}"
        since = self.history.tick_at(position) - ticks
        return Reason(f"it has held since tick {since}, for {counted(ticks, 'tick')}, needs {needed}")

    def missing(self, kind: str, asks: list[dict[str, Any]], span: Span, depth: int) -> list[Reason]:
        """Why no fact had the values of one of the `asks`: the nearest, one that went, and the rules that make it."""
        history, ask, everything = self.history, asks[0], self.history.span()
        reasons = near_misses(history, self.program, kind, asks, span)
        for index, change in history.changes(kind, Span(0, span.start)):
            if change.old and has_values(change.old, ask):
                reasons.append(self._departure(change.old, change, index))
                break
        later = history.changes(kind, Span(span.end, everything.end))
        if came := [index for index, change in later if change.new and has_values(change.new, ask)]:
            reasons.append(Reason(f"one came later, in tick {history.tick_at(came[-1] + 1)}"))
        if depth > 0 and (question := say_slots(kind, ask)) not in self._asked:
            self._asked.add(question)
            reasons += self._makers(kind, ask, self.span, depth - 1)
        return reasons

    def _departure(self, fact: Fact, change: Changed, index: int) -> Reason:
        verb = "changed" if change.new else "removed"
        how = {EXPIRED: "it expired", DERIVED: "it lapsed with its support", FIRED: f"{change.rule} {verb} it"}
        tick, rule = self.history.tick_at(index + 1), self.causes.rules.get(change.rule or "")
        outside = self._removals.get(fact._type, f"it was {verb} from outside the rules")
        note = f"{how.get(change.cause, outside)} in tick {tick}"
        text = f"earlier: {say_fact(fact, self.program)}"
        return Reason(text, note, where=rule.where if rule else None, fact=fact, rule=change.rule, tick=tick)

    def _makers(self, kind: str, ask: Mapping[str, Any], span: Span, depth: int) -> list[Reason]:
        reasons = self._absence(self, kind, ask, span, depth)
        makers = list(self.causes.makers(kind))
        able = {
            rule.name: (rule, action, wanted)
            for rule, action in makers
            if (wanted := wanted_for(_slots_after(rule, action), ask)) is not None
            and (not isinstance(action, ir.Change) or action.slots.keys() & ask.keys())
        }
        tried = []
        for rule, action, wanted in able.values():
            fired = [at for at, one in self.history.firings(rule.name, span) if Match(one.bindings).agrees(wanted)]
            if fired:
                text = f"{rule.name} fired in {say_ticks(self.history.tick_at(at + 1) for at in fired)}"
                reasons.append(Reason(text, where=rule.where, rule=rule.name))
            else:
                passed = attempt_at(self.causes, rule.when, [Match({})], span.end, wanted).passed
                tried.append(((len(_constants(action, ask)), (passed + 1) / (len(rule.when) + 1)), rule, wanted))
        tried.sort(key=lambda entry: entry[0], reverse=True)
        reasons += [self.rule(rule, span, wanted, depth) for _, rule, wanted in tried[:MOST_MAKERS]]
        if rest := [rule.name for _, rule, _ in tried[MOST_MAKERS:]]:
            reasons.append(Reason(f"nor did {', '.join(rest)}"))
        if able or reasons:
            return reasons
        others = [
            Reason(f"{rule.name} gives {say_slots(kind, _constants(action, ask))}", where=action.where, rule=rule.name)
            for rule, action in makers
            if _constants(action, ask)
        ]
        return [Reason("no rule makes such a fact", because=tuple(others[:MOST_MAKERS]))]


def _inside(condition: ir.Condition, wanted: Bindings) -> Bindings:
    """What is wanted of the conditions inside one."""
    names = [variable.name for variable in condition.variables] if isinstance(condition, ir.Temporal) else []
    return {name: wanted[name] for name in names if name in wanted}


def _furthest(inner: Attempt, outer: Attempt) -> Match:
    return (inner.matches if inner.passed else outer.matches)[0]


def _slots_after(rule: ir.Rule, action: ir.Add | ir.Derive | ir.Change) -> dict[str, Term]:
    """A changed fact keeps what its pattern matched in the other slots."""
    pattern = ir.pattern_of(action.fact, rule) if isinstance(action, ir.Change) else None
    return (pattern.slots if pattern else {}) | action.slots


def _constants(action: ir.Add | ir.Derive | ir.Change, ask: Mapping[str, Any]) -> dict[str, Any]:
    return {slot: value for slot, value in known_slots(action.slots, {}).items() if slot in ask}
