"""Where the agent was, so that a late frame is credited to the place that it shows."""

from collections import deque

from exgate.agent.seeing.eyes import View
from exgate.symbolic import Engine

MOST_MOVES = 1000
ROUNDING = 1e-6  # seconds


class Whereabouts:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._moves: deque[tuple[float, tuple[str, tuple[float, ...], float]]] = deque(maxlen=MOST_MOVES)

    def note(self) -> None:
        pose = next(reversed(self._engine.facts("pose")), None)
        now = getattr(pose, "place", ""), getattr(pose, "view", ()), getattr(pose, "zoom", 1.0)
        if not self._moves or self._moves[-1][1] != now:
            self._moves.append((self._engine.seconds, now))

    def ago(self, age: float) -> tuple[str, View]:
        """The place and the view of that many seconds ago. The first pose also stands for the time before it."""
        then = max(self._engine.seconds - age, self._moves[0][0]) + ROUNDING
        place, box, zoom = next(pose for seconds, pose in reversed(self._moves) if seconds <= then)
        return place, View(box, zoom)
