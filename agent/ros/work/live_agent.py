"""An agent on a robot's clock, which outlives its rules' errors."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from threading import Lock
from typing import Any

from exgate.agent.asking.consultants import Background
from exgate.agent.intake import FactData
from exgate.agent.ros.parameters import Parameters
from exgate.agent.ros.work.health import Health
from exgate.agent.ros.work.inbox import Inbox
from exgate.agent.ros.work.sight import Answer, Model
from exgate.agent.ros.work.surroundings import Stopwatch, pose_fact
from exgate.agent.tick import Agent, Tick
from exgate.agent.trace.live import LiveTrace
from exgate.errors import ExgateError, InputError
from exgate.perception import Percept, Searcher
from exgate.perception.language import Language
from exgate.symbolic import Engine, Program

MOST_FIRINGS = 100_000  # in a tick, so that rules that loop hold the robot up for a moment only
MOST_STARTS = 10  # of one tick


class LiveAgent:
    """One thread steps it. Any may `reload` it, give it `odometry`, or put messages in its `inbox`."""

    def __init__(self, program: Program, model: Model, parameters: Parameters, health: Health, name: str) -> None:
        self.inbox = Inbox(health)
        self.odometry: Any = None
        """The newest `geometry_msgs/Pose`."""
        self._health, self._lock, self._stopwatch = health, Lock(), Stopwatch()
        self._eyes = _ForgivingEyes(model, health)
        self._engine = Engine(program, max_firings=MOST_FIRINGS, record=True)
        self._consultant = Background(
            Language(parameters.caption_model or None, parameters.answer_model or None, eyes=self._eyes)
        )
        self.agent = Agent(
            program,
            self._eyes,
            parameters.agent_settings(),
            skills={},
            record=True,
            engine=self._engine,
            consultant=self._consultant,
        )
        self._posed: Any = None
        self._blind_seconds = 0.0
        self._untraced: tuple[Tick, Any, dict[str, Any]] | None = None
        self.trace = None
        if parameters.trace:
            self.trace = LiveTrace(self.agent, parameters.trace, name, parameters.trace_megabytes)

    def step(
        self, model: Model, picture: Any, now: int, age: float, parameters: Parameters
    ) -> tuple[Answer, Tick | None]:
        """`now` is ROS time in nanoseconds, and `age` the picture's in seconds. Follow it with `write_trace`."""
        with self._lock:
            self._write_trace()
            self._eyes.model, self._eyes.answer = model, Answer()
            facts, withdraw = self.inbox.take(self._engine.program)
            facts += self._new_pose(facts, parameters.place_radius)
            seconds, is_broken = self._stopwatch.lap(now)
            self._blind_seconds = self._blind_seconds + seconds if picture is None else 0.0
            if is_broken or self._blind_seconds > parameters.percept_lifetime:
                withdraw += self._things_in_view()
            before = self.agent.last
            # A rule can break as the last tick is closed. This one has then not begun, and has taken nothing in.
            for _ in range(MOST_STARTS):
                about: dict[str, Any] = {"time": now / 1e9}
                try:
                    self.agent.step(picture, facts, withdraw=withdraw, seconds=seconds, age=age)
                except ExgateError as error:
                    self._health.report("rules", error)
                    about["error"] = str(error)
                if (tick := self.agent.last) and tick is not before:
                    self._untraced = (tick, picture, about)
                    return self._eyes.answer, tick
            return self._eyes.answer, None

    def write_trace(self) -> None:
        """Apart from `step`, so that results need not wait for a thumbnail and the disk."""
        with self._lock:
            self._write_trace()

    def reload(self, program: Program) -> None:
        """Keeps working memory. If that does not fit the new rules, nothing changes."""
        with self._lock:
            self._write_trace()
            try:
                (self.trace or self.agent).reload(program)
            except OSError as error:
                self._give_up_trace(error)

    def close(self) -> None:
        self._consultant.close()
        with self._lock:
            self._write_trace()
            self._close_trace()

    def _write_trace(self) -> None:
        untraced, self._untraced = self._untraced, None
        if self.trace and untraced:
            tick, picture, about = untraced
            try:
                self.trace.tick(tick, picture, **about)
            except OSError as error:
                self._give_up_trace(error)

    def _give_up_trace(self, error: OSError) -> None:
        self._health.report("trace", f"it is no longer written: {error}.", lasting=True)
        self._close_trace()

    def _close_trace(self) -> None:
        trace, self.trace = self.trace, None
        if trace:
            with suppress(OSError, ValueError):  # it is readable without its end
                trace.close()

    def _new_pose(self, arriving: list[FactData], radius: float) -> list[FactData]:
        pose = self.odometry
        if pose is self._posed:
            return []
        self._posed = pose
        try:
            return [pose_fact(pose, self._engine, arriving, radius)]
        except InputError as error:
            self._health.report("odometry", error)
            return []

    def _things_in_view(self) -> list[FactData]:
        """Percepts expire by the clock, and tracks by being missed. These are for when that cannot happen."""
        track = self._engine.program.types.get("track")
        kinds = ["percept", "track"] if track and "sightings" in track.slots else ["percept"]
        return [{kind: {}} for kind in kinds if self._engine.facts(kind)]


class _ForgivingEyes:
    """What the rules ask and the model cannot do is reported and left out, so that the tick still acts."""

    def __init__(self, model: Model, health: Health) -> None:
        self.model, self.answer = model, Answer()
        self._health = health

    @property
    def categories(self) -> Mapping[str, Sequence[str]]:
        return self.model.categories

    def gains(self) -> Mapping[str, Any]:
        """For the trace, which shows what each cue does to the gates."""
        return self.model.gains()

    def see(self, frame: Any, cue: Any = None, **options: Any) -> Sequence[Percept]:
        cues = []
        for name in [cue] if isinstance(cue, str) else cue or ():
            try:
                self.model.card.category_index(name)
                cues.append(name)
            except InputError as error:
                self._health.report("cue", error)
        if options and not isinstance(self.model, Searcher):
            self._health.report("cue", f"a cue sets {' and '.join(options)}, which needs the parameter `search`.")
            options = {}
        return self.answer.ask(self.model, frame, cues, **options)
