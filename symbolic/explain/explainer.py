"""Answers "why?" and "why not?" about a history."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, ClassVar

from exgate.symbolic.engine.facts import Fact
from exgate.symbolic.explain.causes import DEEPEST, DEPTH, Causes
from exgate.symbolic.explain.history import History, Span
from exgate.symbolic.explain.matching import Bindings, Match
from exgate.symbolic.explain.obstacles import Obstacles
from exgate.symbolic.explain.questions import Question, Shape, read_question
from exgate.symbolic.explain.reasons import Reason
from exgate.symbolic.explain.wording import say_ticks
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.spelling import counted

MOST_ANSWERS = 3
RULES_BACK = 3  # how far "why not" follows the rules that could have made a missing fact


class Explainer:
    """`depth` is how many facts deep a tree goes."""

    removals: ClassVar[Mapping[str, str]] = {}
    """What it means when a fact of some type is removed from outside the rules."""

    def __init__(self, program: ir.Program, history: History, depth: int = DEPTH) -> None:
        self.program = program
        self.history = history
        self.depth = min(depth, DEEPEST)

    def why(self, subject: str | Fact, tick: int | None = None, /, **slots: Any) -> Reason:
        """Why a rule fired or a fact was there, or else why not. With no tick, at the latest time that it was so.

        `subject` is a rule's name, a fact, a type with `slots`, or text such as "cue: {category: person}".
        """
        return self.answer(read_question(subject, slots, self.program), self.history.span(tick))

    def why_not(self, subject: str | Fact, tick: int | None = None, /, **slots: Any) -> Reason:
        """Like `why`, but with no tick it asks about the latest one."""
        return self.why(subject, self.history.ticks[-1] if tick is None else tick, **slots)

    def answer(self, question: Question, span: Span) -> Reason:
        obstacles = Obstacles(Causes(self.program, self.history, self.intake), span, self.absence, self.removals)
        if isinstance(question, Shape):
            return self.about_facts(obstacles, question, span)
        return self.about_rule(obstacles, question, span)

    def intake(self, causes: Causes, reason: Reason, position: int, depth: int) -> Reason:
        """For a subclass that knows where facts from outside the rules come from."""
        return reason

    def absence(self, obstacles: Obstacles, kind: str, slots: Bindings, span: Span, depth: int) -> list[Reason]:
        """For a subclass that knows why a fact did not come from outside the rules."""
        return []

    def outcome(self, rule: ir.Rule, match: Match, position: int) -> list[Reason]:
        """For a subclass that knows what became of the facts that a rule made."""
        return []

    def during(self, span: Span) -> str:
        first, last = self.history.tick_at(span.start), self.history.tick_at(span.end)
        return say_ticks([last]) if first == last else f"ticks {max(first, 1)}-{last}"

    def about_facts(self, obstacles: Obstacles, shape: Shape, span: Span) -> Reason:
        found = list(self.history.sightings(*shape, span))
        if not found:
            because = obstacles.missing(shape.type, [dict(shape.slots)], span, min(self.depth, RULES_BACK))
            return Reason(f"no {shape} in {self.during(span)}", because=tuple(because))
        reasons = [obstacles.causes.fact(fact, position, self.depth) for fact, position in found[:MOST_ANSWERS]]
        return self.several(reasons, len(found), f"{shape} in {self.during(span)}")

    def several(self, reasons: list[Reason], count: int, what: str) -> Reason:
        if count == 1:
            return reasons[0]
        note = f"the latest {len(reasons)}; name more slots or a tick for the others" if count > len(reasons) else ""
        return Reason(f"{counted(count, 'answer')} for {what}", note, tuple(reasons))

    def about_rule(self, obstacles: Obstacles, rule: ir.Rule, span: Span) -> Reason:
        causes, history = obstacles.causes, self.history
        if firings := list(history.firings(rule.name, span)):
            position, verb = firings[0][0], "fired"
            ticks, match = [history.tick_at(at + 1) for at, _ in firings], causes.match_of(firings[0][1], position)
        elif rule.only_derives and (held := self._held(causes, rule, span)):
            (position, match), verb = held[-1], "held"
            ticks = [history.tick_at(at) for at, _ in held]
        else:
            reason = obstacles.rule(rule, span, {}, min(self.depth, RULES_BACK) - 1)
            return replace(reason, text=f"{reason.text} in {self.during(span)}")
        because = (*self.outcome(rule, match, position), *causes.grounds(match, position, self.depth))
        note = f"this is the latest time, in tick {max(ticks)}" if len(set(ticks)) > 1 or len(firings) > 1 else ""
        text = f"{rule.name} {verb} in {say_ticks(ticks)}"
        return Reason(text, note, because, rule.where, rule=rule.name, tick=max(ticks))

    def _held(self, causes: Causes, rule: ir.Rule, span: Span) -> list[tuple[int, Match]]:
        return [
            (moment, match)
            for moment in self.history.moments(span)
            for match in islice(causes.search(moment).matches(rule.when, {}), 1)
        ]
