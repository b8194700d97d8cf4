"""Keeps the model's answers, for frames that come again."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np

from exgate.agent import Eyes
from exgate.perception import Percept

MOST_KEPT = 40_000


class Question(NamedTuple):
    """Equal for the same pixels under the same cue."""

    pixels: bytes
    shape: tuple[int, ...]
    cue: str | tuple[str, ...] | None


class MeasuredEyes:
    """Asks the model only about a frame and a cue that it has not met."""

    def __init__(self, eyes: Eyes) -> None:
        self._eyes = eyes
        self._answers: dict[Question, Sequence[Percept]] = {}

    def see(self, frame: Any, cue: Any = None) -> Sequence[Percept]:
        key = question(frame, cue)
        if (answer := self._answers.get(key)) is None:
            answer = self._answers[key] = self._eyes.see(frame, cue=cue)
            if len(self._answers) > MOST_KEPT:
                del self._answers[next(iter(self._answers))]
        return answer

    def __getattr__(self, name: str) -> Any:
        return getattr(self._eyes, name)


def question(frame: Any, cue: Any) -> Question:
    pixels = np.ascontiguousarray(frame)
    return Question(sha256(pixels.data).digest(), pixels.shape, tuple(cue) if isinstance(cue, list) else cue)
