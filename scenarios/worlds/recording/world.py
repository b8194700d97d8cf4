"""Plays a recording to an agent, and judges its reports."""

import math
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from exgate.agent import Action
from exgate.agent.intake import FactData
from exgate.errors import InputError, Location
from exgate.perception.cameras import TimedFrame, read_frames
from exgate.perception.cameras.inputs import is_camera
from exgate.perception.cameras.timed_frame import SECOND
from exgate.scenarios.worlds.adapter import SearchAdapter
from exgate.scenarios.worlds.contract import Score
from exgate.scenarios.worlds.recording.settings import RecordingSettings
from exgate.scenarios.worlds.vocabulary import judged_report

GRACE = 1.0  # seconds after a thing has left the view in which a report of it is still right


class RecordingWorld(gymnasium.Env[dict[str, Any], Sequence[Mapping[str, Any]]]):
    """An action is the tick's reports. Frames are read as they are needed, so the footage may be of any length."""

    def __init__(self, settings: RecordingSettings, categories: Mapping[str, Sequence[str]]) -> None:
        if is_camera(settings.source):
            raise InputError("a run must repeat, so it cannot use a live camera. Record it first.")
        self.settings, self.score = settings, Score()
        self.places = {"scene": (0.0, math.inf)} if settings.places is None else settings.places
        self._categories = categories
        self._frames: Generator[TimedFrame, None, None] | None = None
        height, width = self._rewind().picture.shape[:2]
        frame, seconds = spaces.Box(0, 255, (height, width, 3), np.uint8), spaces.Box(0, np.inf, (), np.float64)
        self.observation_space = spaces.Dict({"frame": frame, "seconds": seconds})
        report = spaces.Dict({slot: spaces.Text(200) for slot in ("label", "category", "place")})
        self.action_space = spaces.Sequence(report)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        super().reset(seed=seed)
        self._frame, self._seconds = self._rewind(), 0.0
        self._unfound = set((self.settings.shows or {}).get(self.settings.target or "", ()))
        self.score = Score(targets=len(self._unfound))
        return self._observe(), {"facts": []}

    def step(self, action: Sequence[Mapping[str, Any]]) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        facts = [fact for report in action for fact in self._judge(report)]
        facts.append({"world.found": {"count": self.score.found}})
        assert self._frames is not None
        if frame := next(self._frames, None):
            self._seconds += _between(self._frame, frame)
            self._frame = frame
        return self._observe(), 0.0, frame is None, False, {"facts": facts}

    def close(self) -> None:
        if self._frames:
            self._frames.close()

    def describe(self) -> dict[str, Any]:
        return {}

    def _rewind(self) -> TimedFrame:
        self.close()
        self._frames = read_frames(self.settings.source, topic=self.settings.topic, every=self.settings.every)
        if (first := next(self._frames, None)) is None:
            raise InputError("this recording has no frames.", Location(self.settings.source))
        return first

    def _observe(self) -> dict[str, Any]:
        return {"frame": self._frame.picture, "seconds": np.array(self._seconds)}

    def _judge(self, report: Mapping[str, Any]) -> list[dict[str, Any]]:
        """A report of one of the file's places is about the time spent there. Any other is about now."""
        if self.settings.shows is None:  # to count it would be to call it right
            return []
        self.score.reports += 1
        label, place, target = report.get("label"), report.get("place") or "", self.settings.target
        owners = [name for name, members in self._categories.items() if label in members]
        category = report.get("category") or (target if target in owners or not owners else owners[0]) or ""
        start, end = (self.settings.places or {}).get(place, (self._seconds - GRACE, self._seconds))
        spans = {span for span in self.settings.shows.get(category, ()) if span[0] <= end and start <= span[1]}
        self.score.false_reports += not spans
        if category == target:
            self.score.found += len(self._unfound & spans)
            self._unfound -= spans
        return judged_report(place, category, label or category, correct=bool(spans))


def _between(earlier: TimedFrame, later: TimedFrame) -> float:
    """Seconds. Time stands still where stamps go back, as between two files."""
    if earlier.stamp is None or later.stamp is None:
        return max(0, later.index - earlier.index)
    return max(0, later.stamp - earlier.stamp) / SECOND


class _AnyName(Collection[str]):
    def __contains__(self, name: object) -> bool:
        return True

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __len__(self) -> int:
        return 0


class RecordingAdapter(SearchAdapter):
    """Every action is taken and has no effect, so the rules of a real robot run unchanged."""

    actions = _AnyName()

    def __init__(self, world: RecordingWorld) -> None:
        super().__init__(world)
        self.lapse = 0.0
        """The seconds from the frame before to this one."""
        self._seconds: float | None = None
        self._sent: Sequence[Action] = ()

    def facts(self, observation: Any) -> list[FactData]:
        """Places lie along x, in the order of the file."""
        now, places = float(observation["seconds"]), list(self.env.places.items())
        facts: list[FactData] = []
        if self._seconds is None:
            facts += [{"place": {"id": name, "x": x}} for x, (name, _) in enumerate(places)]
        self.lapse, self._seconds = now - (self._seconds or 0.0), now
        reached = [(x, name, end) for x, (name, (start, end)) in enumerate(places) if start <= now + 1e-6]
        x, name, end = max(reached, key=lambda one: self.env.places[one[1]], default=(-1, "", math.inf))
        facts.append({"pose": {"x": x, "place": name} if now <= end + 1e-6 else {"x": x + 0.5}})
        return facts + [{"result": {"name": one.name, "place": one.arguments.get("place")}} for one in self._sent]

    def command(self, actions: Sequence[Action]) -> list[Mapping[str, Any]]:
        self._sent = actions
        return [action.arguments for action in actions if action.name == "report"]
