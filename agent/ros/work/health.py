"""What the node says of itself: its problems, and its pace."""

import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock
from typing import Literal, TypeAlias

import numpy as np

from exgate.errors import ExgateError

Level: TypeAlias = Literal["ok", "warn", "error"]

SHOWN_FOR = 5.0  # seconds for which a problem that does not come again stays in the diagnostics
LOGGED_EVERY = 60.0  # seconds between log lines for one problem, so that days of it do not fill the disk
LONGEST_TEXT = 2000
TIMED_FRAMES = 300


@dataclass
class _Problem:
    level: Level
    text: str
    until: float


@dataclass(frozen=True)
class Status:
    level: Level
    message: str
    values: dict[str, str]


class Health:
    """Any thread may report. Each topic, such as `camera` or `cue`, keeps its latest problem."""

    def __init__(self, log: Callable[[Level, str], None], clock: Callable[[], float] = time.monotonic) -> None:
        self._log, self._clock, self._lock = log, clock, Lock()
        self._problems: dict[str, _Problem] = {}
        self._logged: dict[str, tuple[str, float]] = {}
        self._counts: Counter[str] = Counter()
        self._timings: deque[tuple[float, float]] = deque(maxlen=TIMED_FRAMES)

    def report(self, topic: str, problem: object, level: Level = "error", *, lasting: bool = False) -> None:
        """A `lasting` problem stays until it is cleared."""
        unforeseen = isinstance(problem, Exception) and not isinstance(problem, ExgateError | OSError)
        text, now = (f"{type(problem).__name__}: " * unforeseen + str(problem))[:LONGEST_TEXT], self._clock()
        with self._lock:
            self._counts[f"{topic} problems"] += not (lasting and topic in self._problems)
            self._problems[topic] = _Problem(level, text, float("inf") if lasting else now + SHOWN_FOR)
            last_text, last_time = self._logged.get(topic, ("", -LOGGED_EVERY))
            if due := now - last_time >= (LOGGED_EVERY if text == last_text else SHOWN_FOR):
                self._logged[topic] = (text, now)
        if due:
            self._log(level, f"{topic}: {text}")

    def clear(self, topic: str) -> None:
        with self._lock:
            self._problems.pop(topic, None)

    def answered(self, delay: float, model: float) -> None:
        """Seconds from a frame's arrival to its result, and those that the model took."""
        with self._lock:
            self._counts["frames answered"] += 1
            self._timings.append((delay, model))

    def status(self) -> Status:
        with self._lock:
            now = self._clock()
            current = {topic: problem for topic, problem in self._problems.items() if problem.until > now}
            values = {name: str(count) for name, count in sorted(self._counts.items())}
            timings = np.array(self._timings) * 1000
        if len(timings):
            delays, models = np.sort(timings.T)
            values["delay median (ms)"] = f"{delays[len(delays) // 2]:.2f}"
            values["delay 99th percentile (ms)"] = f"{delays[len(delays) * 99 // 100]:.2f}"
            values["model median (ms)"] = f"{models[len(models) // 2]:.2f}"
        levels = {problem.level for problem in current.values()}
        message = " | ".join(f"{topic}: {problem.text}" for topic, problem in current.items())
        return Status("error" if "error" in levels else "warn" if levels else "ok", message, values)
