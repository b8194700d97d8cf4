"""Follows an explanation through the agent: from beliefs to percepts to cues, and from proposals to what was done."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import ClassVar, NamedTuple

from exgate.agent.acting.actions import channel_of
from exgate.agent.asking import REPLY_TYPES
from exgate.agent.explain.choices import Choices
from exgate.agent.seeing.evidence import WINDOW
from exgate.symbolic.engine.events import FIRED, OUTSIDE
from exgate.symbolic.engine.facts import Fact
from exgate.symbolic.explain.causes import DEPTH, Causes
from exgate.symbolic.explain.explainer import MOST_ANSWERS, Explainer
from exgate.symbolic.explain.history import History, Span, has_values
from exgate.symbolic.explain.matching import Bindings, Match, known_slots
from exgate.symbolic.explain.obstacles import Obstacles
from exgate.symbolic.explain.questions import Shape
from exgate.symbolic.explain.reasons import Reason
from exgate.symbolic.explain.wording import say_fact, say_slots, say_value
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.spelling import counted

PROPOSALS = ("cue", "act")
_SOURCES = {"tick": "the clock", "pose": "odometry", "place": "the map", "cell": "the map"}
REQUEST_TYPES = {reply: request for request, reply in REPLY_TYPES.items()}
MOST_LOSERS = 5
KEPT_CHOICES = 16


class Proposal(NamedTuple):
    """A cue or an act, a position at which it was in memory, and what became of it."""

    fact: Fact
    position: int
    won: bool
    fate: tuple[Reason, ...]


class AgentExplainer(Explainer):
    removals: ClassVar[Mapping[str, str]] = {"act": "it was carried out"}

    def __init__(self, program: ir.Program, history: History, choices: Mapping[int, Choices], depth: int = DEPTH):
        super().__init__(program, history, depth)
        self.choices = choices
        self._chosen = lru_cache(KEPT_CHOICES)(self._find_chosen)

    def why_tick(self, tick: int | None = None) -> Reason:
        """Why the agent did what it did, and looked for what it did. By default, in the latest tick."""
        tick = self.history.ticks[-1] if tick is None else tick
        self.history.span(tick)
        causes, chosen = Causes(self.program, self.history, self.intake), self.choices.get(tick, Choices((), {}))
        deeds = [self._proposal(causes, *found) for found in self._chosen("act", tick)]
        cues = [self._proposal(causes, *found) for found in self._chosen("cue", tick)]
        text = f"tick {tick}: {counted(len(chosen.deeds), 'act')}, {counted(len(chosen.cues), 'cue')}"
        return Reason(text, because=(*deeds, *cues), tick=tick)

    def why_for(self, rule: ir.Rule, tick: int, wanted: Bindings) -> Reason:
        """Why a rule fired in a tick with these values of its variables, or else why not."""
        span, causes = self.history.span(tick), Causes(self.program, self.history, self.intake)
        for position, fired in self.history.firings(rule.name, span):
            if Match(fired.bindings).agrees(wanted):
                because = causes.grounds(causes.match_of(fired, position), position, self.depth)
                return Reason(f"{rule.name} fired in tick {tick}", "", because, rule.where, rule=rule.name, tick=tick)
        reason = Obstacles(causes, span, self.absence, self.removals).rule(rule, span, wanted, 1)
        return replace(reason, text=f"{reason.text} in tick {tick}")

    def proposals(self, tick: int) -> Iterator[Proposal]:
        """The cues that a tick chose from, then its acts. Of each kind, those that won come first."""
        for kind in PROPOSALS:
            won, turn = self._chosen(kind, tick), self._turn(kind, self.history.span(tick))
            winners = {fact._id for fact, _ in won}
            lost = [(fact, turn) for fact in self.history.memory(turn).find(kind, {}) if fact._id not in winners]
            for fact, position in [*won, *lost[:MOST_LOSERS]]:
                yield Proposal(fact, position, fact._id in winners, tuple(self._fate(fact, tick)))

    def _find_chosen(self, kind: str, tick: int) -> list[tuple[Fact, int]]:
        """The cues that won a tick, or its acts that were carried out, each with a position where it was in memory."""
        if tick not in self.choices or tick not in self.history.ticks:
            return []
        sightings = list(self.history.sightings(kind, {}, self.history.span(tick)))
        by_id = {fact._id: (fact, position) for fact, position in reversed(sightings)}
        if kind == "cue":
            position = self._turn(kind, self.history.span(tick))
            by_id |= {cue._id: (cue, position) for cue in self.history.memory(position).find(kind, {})}
        chosen = self.choices[tick]
        return [by_id[key] for key in (chosen.cues if kind == "cue" else chosen.deeds) if key in by_id]

    def _ticks_back(self, span: Span) -> range:
        return range(self.history.tick_at(span.end), self.history.tick_at(span.start) - 1, -1)

    def about_facts(self, obstacles: Obstacles, shape: Shape, span: Span) -> Reason:
        if shape.type not in PROPOSALS:
            return super().about_facts(obstacles, shape, span)
        found: dict[Fact, int] = {}
        for tick in self._ticks_back(span):
            for fact, position in self._chosen(shape.type, tick):
                step = self.choices[tick].deeds.get(fact._id, {}).get("action", {})
                if has_values(fact, shape.slots) or (step and shape.slots.items() <= step.items()):
                    found.setdefault(fact, position)
        for tick in () if found else self._ticks_back(span):
            turn = self._turn(shape.type, self.history.span(tick))
            for fact in self.history.memory(turn).find(*shape):
                found.setdefault(fact, turn)
        if not (found := found or dict(self.history.sightings(*shape, span))):
            return super().about_facts(obstacles, shape, span)
        reasons = [self._proposal(obstacles.causes, *entry) for entry in islice(found.items(), MOST_ANSWERS)]
        return self.several(reasons, len(found), f"{shape} in {self.during(span)}")

    def _proposal(self, causes: Causes, fact: Fact, position: int) -> Reason:
        reason = causes.fact(fact, position, self.depth)
        return replace(reason, because=(*self._fate(fact, self.history.tick_at(position)), *reason.because))

    def outcome(self, rule: ir.Rule, match: Match, position: int) -> list[Reason]:
        tick = self.history.tick_at(position)
        span = Span(position, self.history.span(tick).end)
        return [
            replace(fate, text=f"its {say_fact(fact, self.program)} {fate.text.removeprefix('it ')}")
            for action in rule.then
            if isinstance(action, ir.Add | ir.Derive) and action.type in PROPOSALS
            for fact, _ in islice(
                self.history.sightings(action.type, known_slots(action.slots, match.bindings), span), 1
            )
            for fate in self._fate(fact, tick)
        ]

    def _fate(self, fact: Fact, tick: int) -> Iterator[Reason]:
        """What became of a cue or an act in a tick."""
        if tick not in self.choices:
            return
        history, span, is_cue = self.history, self.history.span(tick), fact._type == "cue"
        chosen = self._chosen(fact._type, tick)
        if is_cue and any(cue.category == fact.category for cue, _ in chosen):
            yield Reason(f"it was looked for in tick {tick}")
        elif deed := self.choices[tick].deeds.get(fact._id):
            step = dict(deed.get("action") or deed["ended"])
            name = step.pop("name", "it ended with")
            yield Reason(f"it was carried out in tick {tick}" + f": {say_slots(name, step)}" * (name != fact.name))
        elif fact not in history.memory(self._turn(fact._type, span)):
            gone = next((change for _, change in history.changes(fact._type, span) if change.old == fact), None)
            text = (
                f"it came after the look of tick {tick}"
                if gone is None
                else f"it was gone before its turn in tick {tick}"
            )
            yield Reason(text, f"{gone.rule} removed it" if gone and gone.cause == FIRED else "")
        else:
            for winner, position in chosen:
                if is_cue or channel_of(winner) == channel_of(fact):
                    yield self._defeat(fact, winner, position, tick)

    def _defeat(self, loser: Fact, winner: Fact, position: int, tick: int) -> Reason:
        order = f"priority {say_value(winner.priority)}, against {say_value(loser.priority)}"
        order += ", and it is older" * (winner.priority == loser.priority)
        channel = f" on the channel '{channel_of(loser)}'" if loser._type == "act" else ""
        origin = replace(Causes(self.program, self.history).fact(winner, position, 0), because=())
        return Reason(f"it lost{channel} in tick {tick} to one with {order}", because=(origin,), rule=origin.rule)

    def _turn(self, kind: str, span: Span) -> int:
        """Where in a tick memory held the cues that the agent chose from, or the acts that it left."""
        changes = self.history.changes("percept", span) if kind == "cue" else ()
        return min((index for index, change in changes if change.new and change.cause == OUTSIDE), default=span.end)

    def intake(self, causes: Causes, reason: Reason, position: int, depth: int) -> Reason:
        fact = reason.fact
        assert fact is not None
        assert reason.tick is not None
        if fact._type in _SOURCES:
            return replace(reason, note=f"from {_SOURCES[fact._type]}, in tick {reason.tick}")
        if fact._type == "percept" and fact.tick in self.choices:
            cues = [found for found in self._chosen("cue", fact.tick) if fact.cue and found[0].category == fact.cue]
            note = f"from the frame of tick {fact.tick}, {f'under the cue {fact.cue}' if fact.cue else 'with no cue'}"
            because = tuple(causes.fact(*found, depth - 1) for found in cues if depth > 1)
            return replace(reason, note=note, because=because, picture=self.choices[fact.tick].picture)
        if fact._type == "belief" and (looks := self._looks(fact, position)):
            note = f"weighed from {counted(fact.looks, 'look')}, the latest in tick {fact.tick}"
            return replace(
                reason, note=note, because=tuple(causes.fact(*look, depth - 1) for look in looks if depth > 1)
            )
        if fact._type in REQUEST_TYPES and "region" in fact._slots and fact.tick in self.choices:
            note = f"the reply about the frame of tick {fact.tick}, in tick {reason.tick}"
            because = tuple(causes.fact(*asked, depth - 1) for asked in self._request(fact, position) if depth > 1)
            return replace(reason, note=note, because=because, picture=self.choices[fact.tick].picture)
        if fact._type == "result":
            acts = [found for found in self._chosen("act", reason.tick - 1) if found[0].name == fact.name]
            return replace(reason, because=tuple(causes.fact(*act, depth - 1) for act in acts if depth > 1))
        return reason

    def _request(self, reply: Fact, position: int) -> Iterator[tuple[Fact, int]]:
        """The `ask` or `describe` that a reply answers. It was in memory when the reply's tick began."""
        asked: Bindings = {slot: reply[slot] for slot in ("question", "id", "region", "cue") if slot in reply._slots}
        span = Span(self.history.span(self.history.tick_at(position)).start, position)
        found = self.history.sightings(REQUEST_TYPES[reply._type], asked, span)
        return islice((one for one in found if one[0].place in (None, reply.place)), 1)

    def _looks(self, belief: Fact, position: int) -> list[tuple[Fact, int]]:
        """The percepts behind a belief: those of the frames that moved it."""
        history, found = self.history, []
        earlier: Fact | None = belief
        for _ in range(WINDOW):
            if earlier is None or not (origin := history.origin(earlier, position)):
                break
            position, change = origin
            before = Span(history.span(history.tick_at(position)).start, position)
            found += [
                (percept, index + 1)
                for index, seen in history.changes("percept", before)
                if (percept := seen.new) and percept.tick == earlier.tick and percept.place == belief.place
                if (percept.category or percept.cue) == belief.category and (percept.cue is not None) == belief.cued
            ]
            earlier = change.old if earlier.looks > 1 else None
        return list(dict.fromkeys(found))[::-1]

    def absence(self, obstacles: Obstacles, kind: str, slots: Bindings, span: Span, depth: int) -> list[Reason]:
        if kind not in ("percept", "belief"):
            return [Reason(f"it comes from {_SOURCES[kind]}")] if kind in _SOURCES else []
        tick, category = self.history.tick_at(span.end), slots.get("category") or slots.get("cue")
        if kind == "belief" and not any(pose.place for pose in self.history.memory(span.end).find("pose", {})):
            return [Reason("beliefs are kept only for looks from a place, and the pose has none")]
        cued = {cue.category for back in self._ticks_back(span) for cue, _ in self._chosen("cue", back)}
        if category is None or category in cued or tick not in self.choices:
            return [Reason("it comes from what the eyes see")]
        proposed = next(self.history.sightings("cue", {"category": category}, span), None)
        if proposed:
            because = [*self._fate(proposed[0], self.history.tick_at(proposed[1]))]
        else:
            because = obstacles.missing("cue", [{"category": category}], span, depth)
        return [Reason(f"the eyes were not cued for {category}", because=tuple(because))]
