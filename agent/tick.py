"""The agent, and its tick: take in, settle, look, settle, act."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from exgate.agent.acting.actions import Action, Deed, Ended, Skill, carry_out
from exgate.agent.acting.go_to import go_to
from exgate.agent.intake import FactData, Facts, take_in
from exgate.agent.seeing.evidence import Evidence
from exgate.agent.seeing.eyes import Eyes, Look, View, fingerprint
from exgate.agent.seeing.requests import ask
from exgate.agent.seeing.tracks import Tracks
from exgate.agent.settings import Settings
from exgate.errors import InputError
from exgate.symbolic import Engine, Event, Fact, Program

if TYPE_CHECKING:
    from exgate.symbolic.explain.reasons import Reason

SKILLS: Mapping[str, Skill] = {"go_to": go_to}
RECENT_TICKS = 1000
BUILT_IN_TYPES = ("goal", "active", "cue", "percept", "belief", "act", "result", "tick", "pose", "place", "cell")


@dataclass(frozen=True)
class Tick:
    """What happened in one step."""

    count: int
    goal: str | None
    """The goal that was active when the cues were read."""
    cues: tuple[Fact, ...]
    """The `cue` facts that won, whether or not there was a frame to look at."""
    percepts: tuple[Fact, ...]
    deeds: tuple[Deed, ...]
    halted: bool
    events: tuple[Event, ...]
    """Every engine event, if the agent records."""
    looked_at: int
    """How many of the events came before the cues were read."""
    acted_at: int
    """How many of the events came before the acts were read."""


class Agent:
    """Rules that steer a pair of eyes.

    `skills` replaces the built-in ones: with `{}`, a `go_to` is handed out as an action for your own navigation.
    `engine` is a ready engine for this program, such as one that profiles. To be traced, it must record too.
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
    ) -> None:
        _require_built_in_types(program)
        self.eyes = eyes
        self.settings = settings or Settings()
        self.skills = skills
        self.engine = engine or Engine(program, record=record)
        self._record = record
        self._start()

    @property
    def last(self) -> Tick | None:
        return self.recent[-1] if self.recent else None

    def reset(self) -> None:
        """Returns to the program's initial facts, before the first tick."""
        self.engine.reset()
        self._start()

    def _start(self) -> None:
        self.recent: deque[Tick] = deque(maxlen=RECENT_TICKS)
        self._evidence = Evidence(self.engine, self.settings)
        self._tracks = Tracks(self.engine)
        self._awaited: deque[Look] = deque()
        self._results: list[FactData] = []

    def step(
        self,
        frame: Any = None,
        facts: Facts = (),
        *,
        withdraw: Iterable[FactData] = (),
        seconds: float = 0.0,
        age: float = 0.0,
    ) -> list[Action]:
        """Runs one tick, and leaves the account of it in `last`.

        Args:
            frame: What the eyes are to look at, or None when no new frame has come.
            facts: Odometry, events and results, each as `{TYPE: {slot: value}}`.
            withdraw: Added facts with these values are removed first.
            seconds: The time since the last step.
            age: The seconds since the frame was taken.
        """
        engine = self.engine
        engine.advance(seconds)
        for pattern in withdraw:
            for kind, slots in pattern.items():
                for fact in list(filter(engine.is_added, engine.facts(kind, **slots))):
                    engine.remove(fact)
        results, self._results = self._results, []
        take_in(engine, [{"tick": {"count": engine.tick, "seconds": engine.seconds}}, *results])
        take_in(engine, facts)
        halted = engine.run().halted

        goal = next((active.goal for active in engine.facts("active")), None)
        cues = self._chosen_cues()
        events = self._take_events()
        looked_at = len(events)
        percepts: list[Fact] = []
        if not halted:
            self._look(frame, cues, age)
            while self._awaited and self._awaited[0].tick + self.settings.latency <= engine.tick:
                percepts += self._perceive(self._awaited.popleft())
            halted = engine.run().halted

        events += self._take_events()
        acted_at = len(events)
        deeds = carry_out(engine, self.skills)
        self._results = [_result(deed.act, deed.outcome) for deed in deeds if isinstance(deed.outcome, Ended)]
        events += self._take_events()
        self.recent.append(
            Tick(engine.tick, goal, cues, tuple(percepts), tuple(deeds), halted, tuple(events), looked_at, acted_at)
        )
        return [deed.outcome for deed in deeds if isinstance(deed.outcome, Action)]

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

    def _look(self, frame: Any, cues: tuple[Fact, ...], age: float) -> None:
        if frame is None:
            return
        if self.eyes is None:
            raise InputError("this agent was given a frame but has no eyes. Pass them as Agent(program, eyes).")
        pose = next(reversed(self.engine.facts("pose")), None)
        place, view = getattr(pose, "place", ""), View(getattr(pose, "view", ()), getattr(pose, "zoom", 1.0))
        percepts = ask(self.eyes, frame, cues, view)
        taken = self.engine.seconds - age
        self._awaited.append(Look(tuple(percepts), place, self.engine.tick, taken, fingerprint(frame), cues, view))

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

    def _take_events(self) -> list[Event]:
        return list(self.engine.take_events()) if self._record else []


def _require_built_in_types(program: Program) -> None:
    if missing := [name for name in BUILT_IN_TYPES if name not in program.types]:
        raise InputError(f"an agent's rules need the built-in types, such as '{missing[0]}'. Add `include: [agent]`.")


def _result(act: Fact, ended: Ended) -> FactData:
    slots = {"name": act.name, "status": ended.status, "reason": ended.reason}
    return {"result": {**slots, "place": act.place, "x": act.x, "y": act.y}}
