"""The agent, and its tick: take in, settle, look, settle, act."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from exgate.agent.acting.actions import Action, Deed, Ended, Skill, carry_out
from exgate.agent.acting.go_to import go_to
from exgate.agent.asking import asks_for_words
from exgate.agent.intake import FactData, Facts, take_in
from exgate.agent.seeing.evidence import Evidence
from exgate.agent.seeing.eyes import Eyes, Look, fingerprint
from exgate.agent.seeing.requests import ask
from exgate.agent.seeing.tracks import Tracks
from exgate.agent.seeing.whereabouts import Whereabouts
from exgate.agent.settings import Settings
from exgate.errors import InputError
from exgate.symbolic import Engine, Event, Fact, Program

if TYPE_CHECKING:
    from exgate.agent.asking.consultants import Consultant
    from exgate.agent.asking.desk import Desk
    from exgate.agent.asking.messages import Reply, Request
    from exgate.symbolic.explain.reasons import Reason

SKILLS: Mapping[str, Skill] = {"go_to": go_to}
RECENT_TICKS = 1000
BUILT_IN_TYPES = ("goal", "active", "cue", "percept", "belief", "act", "result", "tick", "pose", "place", "cell")


class Given(NamedTuple):
    """What a step was passed, besides its frame."""

    facts: tuple[FactData, ...] = ()
    withdraw: tuple[FactData, ...] = ()
    seconds: float = 0.0
    age: float = 0.0


NOTHING_GIVEN = Given()


@dataclass
class Tick:
    """What happened in one step. For a step that broke, what happened until then."""

    count: int
    goal: str | None = None
    """The goal that was active when the cues were read."""
    cues: tuple[Fact, ...] = ()
    """The `cue` facts that won, whether or not there was a frame to look at."""
    percepts: tuple[Fact, ...] = ()
    deeds: tuple[Deed, ...] = ()
    halted: bool = False
    events: tuple[Event, ...] = ()
    """Every engine event, if the agent records."""
    looked_at: int = 0
    """How many of the events came before the cues were read."""
    acted_at: int = 0
    """How many of the events came before the acts were read."""
    given: Given = NOTHING_GIVEN
    look: Look | None = None
    """The look that began in this tick."""
    requests: tuple[Request, ...] = ()
    """The requests for words that were taken up in this tick."""
    replies: tuple[Reply, ...] = ()
    """The replies that entered memory in this tick."""


class Agent:
    """Rules that steer a pair of eyes.

    `skills` replaces the built-in ones: with `{}`, a `go_to` is handed out as an action for your own navigation.
    `engine` is a ready engine for this program, such as one that profiles. To be traced, it must record too.
    `consultant` answers the requests of `agent/language`. By default the shipped models do, in the background.
    """

    def __init__(
        self,
        program: Program,
        eyes: Eyes | None = None,
        settings: Settings | None = None,
        *,
        skills: Mapping[str, Skill] = SKILLS,
        record: bool = False,
        engine: Engine | None = None,
        consultant: Consultant | None = None,
    ) -> None:
        _require_built_in_types(program)
        self.eyes = eyes
        self.settings = settings or Settings()
        self.skills = skills
        self.engine = engine or Engine(program, record=record)
        self.consultant = consultant
        self.records = record
        self._request_numbers = count(1)
        self._start()

    @property
    def last(self) -> Tick | None:
        return self.recent[-1] if self.recent else None

    def reset(self) -> None:
        """Returns to the program's initial facts, before the first tick."""
        self.engine.reset()
        self._start()

    def reload(self, program: Program) -> None:
        """Goes on under other rules, with the facts, beliefs and requests that it has."""
        _require_built_in_types(program)
        self.engine.reload(program)
        self._open_desk()

    def _start(self) -> None:
        self.recent: deque[Tick] = deque(maxlen=RECENT_TICKS)
        self._evidence = Evidence(self.engine, self.settings)
        self._tracks = Tracks(self.engine)
        self._whereabouts = Whereabouts(self.engine)
        self._awaited: deque[Look] = deque()
        self._results: list[FactData] = []
        self._desk: Desk | None = None
        self._open_desk()

    def _open_desk(self) -> None:
        if not asks_for_words(self.engine.program):
            self._desk = None
        elif self._desk is None:
            from exgate.agent.asking.consultants import Background
            from exgate.agent.asking.desk import Desk
            from exgate.perception.language import Language

            self.consultant = self.consultant or Background(Language(eyes=self.eyes))
            self._desk = Desk(self.engine, self.consultant, self._request_numbers)

    def step(
        self,
        frame: Any = None,
        facts: Facts = (),
        *,
        withdraw: Facts = (),
        seconds: float = 0.0,
        age: float = 0.0,
    ) -> list[Action]:
        """Runs one tick, and leaves the account of it in `last`, also when it breaks.

        Args:
            frame: What the eyes are to look at, or None when no new frame has come.
            facts: Odometry, events and results, each as `{TYPE: {slot: value}}`.
            withdraw: Added facts with these values are removed first.
            seconds: The time since the last step.
            age: The seconds since the frame was taken.
        """
        added, withdrawn = ((each,) if isinstance(each, Mapping) else tuple(each) for each in (facts, withdraw))
        given = Given(added, withdrawn, seconds, age)
        self.engine.advance(seconds)
        tick, marks = Tick(self.engine.tick, given=given), []
        try:
            self._take_in(tick)
            marks.append(self._take_events(tick))
            if not tick.halted:
                self._see(tick, frame)
            marks.append(self._take_events(tick))
            return self._act(tick)
        finally:
            end = self._take_events(tick)
            tick.looked_at, tick.acted_at = [*marks, end, end][:2]
            self.recent.append(tick)

    def _take_in(self, tick: Tick) -> None:
        engine = self.engine
        for pattern in tick.given.withdraw:
            for kind, slots in pattern.items():
                for fact in list(filter(engine.is_added, engine.facts(kind, **slots))):
                    engine.remove(fact)
        results, self._results = self._results, []
        take_in(engine, [{"tick": {"count": engine.tick, "seconds": engine.seconds}}, *results, *tick.given.facts])
        tick.halted = engine.run().halted
        self._whereabouts.note()
        tick.goal = next((active.goal for active in engine.facts("active")), None)
        tick.cues = self._chosen_cues()

    def _see(self, tick: Tick, frame: Any) -> None:
        if frame is not None:
            tick.look = self._look(frame, tick.cues, tick.given.age)
            self._awaited.append(tick.look)
        while self._awaited and self._awaited[0].tick + self.settings.latency <= tick.count:
            tick.percepts += tuple(self._perceive(self._awaited.popleft()))
        if self._desk:
            tick.replies = tuple(self._desk.receive())
        tick.halted = self.engine.run().halted

    def _act(self, tick: Tick) -> list[Action]:
        if self._desk and not tick.halted:
            tick.requests = tuple(self._desk.send())
        tick.deeds = tuple(carry_out(self.engine, self.skills))
        self._results = [_result(deed.act, deed.outcome) for deed in tick.deeds if isinstance(deed.outcome, Ended)]
        return [deed.outcome for deed in tick.deeds if isinstance(deed.outcome, Action)]

    def why(self, subject: str | Fact | None = None, tick: int | None = None, /, **slots: Any) -> Reason:
        """As `Engine.why`, but on through beliefs, percepts and cues. With no subject, a tick's acts and cues."""
        from exgate.agent.explain.sources import explain_agent

        explainer = explain_agent(self)
        return explainer.why_tick(tick) if subject is None else explainer.why(subject, tick, **slots)

    def why_not(self, subject: str | Fact, tick: int | None = None, /, **slots: Any) -> Reason:
        """Like `why`, but about the latest tick unless another is given."""
        return self.why(subject, self.engine.tick if tick is None else tick, **slots)

    def _chosen_cues(self) -> tuple[Fact, ...]:
        by_category: dict[str | None, Fact] = {}
        for cue in sorted(self.engine.facts("cue"), key=lambda cue: -cue.priority):
            by_category.setdefault(cue.category, cue)
        return tuple(by_category.values())[: self.settings.cues_per_tick]

    def _look(self, frame: Any, cues: tuple[Fact, ...], age: float) -> Look:
        place, view = self._whereabouts.ago(age)
        if self._desk:
            self._desk.keep(frame, place, view)
        elif self.eyes is None:
            raise InputError("this agent was given a frame but has no eyes. Pass them as Agent(program, eyes).")
        calls = () if self.eyes is None else tuple(ask(self.eyes, frame, cues, view))
        percepts = tuple(percept for call in calls for percept in call.percepts)
        return Look(percepts, place, self.engine.tick, self.engine.seconds - age, fingerprint(frame), cues, view, calls)

    def _perceive(self, look: Look) -> list[Fact]:
        """A percept's lifetime counts from when its frame was taken, so one that comes too late never enters."""
        engine = self.engine
        left: dict[str, Any]
        if (seconds := self.settings.lifetime_seconds) is None:
            left = {"ticks": look.tick + int(self.settings.percept_lifetime) - engine.tick}
        else:
            left = {"seconds": look.seconds + seconds - engine.seconds}
        if min(left.values()) <= 0:
            return []
        facts = [
            engine.add(
                "percept",
                status=percept.status,
                label=percept.label,
                category=percept.category,
                confidence=percept.confidence,
                presence=percept.presence,
                guess=percept.guess,
                box=() if percept.box is None else percept.box,
                cue=percept.cue,
                place=look.place,
                tick=look.tick,
            )
            for percept in look.percepts
        ]
        for fact in facts:
            engine.expire(fact, **left)
        self._evidence.weigh(look)
        self._tracks.follow(look)
        return facts

    def _take_events(self, tick: Tick) -> int:
        """How many the tick has had so far."""
        if self.records:
            tick.events += tuple(self.engine.take_events())
        return len(tick.events)


def _require_built_in_types(program: Program) -> None:
    if missing := [name for name in BUILT_IN_TYPES if name not in program.types]:
        raise InputError(f"an agent's rules need the built-in types, such as '{missing[0]}'. Add `include: [agent]`.")


def _result(act: Fact, ended: Ended) -> FactData:
    slots = {"name": act.name, "status": ended.status, "reason": ended.reason}
    return {"result": {**slots, "place": act.place, "x": act.x, "y": act.y}}
