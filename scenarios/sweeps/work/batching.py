"""Interleaves runs, so that their looks reach the model together.

Each run is a greenlet, which waits in `see` until all the others wait too. `Perception.see_many` gives bit for bit what
`see` gives, so a run's result does not depend on its company.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from greenlet import getcurrent, greenlet

from exgate.perception import Percept, Perception
from exgate.scenarios.running.answers import Question, question

Result = TypeVar("Result")

MOST_ANSWERS = 4096


class _Look(NamedTuple):
    eyes: "BatchedEyes"
    frame: Any
    question: Question


class BatchedEyes:
    """For use inside `interleave`. Paired runs meet the same frames, which the model then gets only once."""

    def __init__(self, model: Perception) -> None:
        self._model = model
        self._answers: dict[Question, Sequence[Percept]] = {}

    def see(self, frame: Any, cue: Any = None) -> Sequence[Percept]:
        asked, scheduler = question(frame, cue), getcurrent().parent
        if asked not in self._answers and scheduler is not None:
            scheduler.switch(_Look(self, frame, asked))
        return self._answers.get(asked) or self._model.see(frame, cue)

    def answer(self, looks: Iterable[_Look]) -> None:
        if len(self._answers) > MOST_ANSWERS:
            self._answers = {}
        by_cue: defaultdict[Any, dict[Question, Any]] = defaultdict(dict)
        for look in looks:
            by_cue[look.question.cue][look.question] = look.frame
        for cue, frames in by_cue.items():
            try:
                self._answers.update(zip(frames, self._model.see_many(frames.values(), cue), strict=True))
            except Exception:  # each of these runs then asks on its own, and only the guilty one breaks
                continue

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)


def interleave(plays: Iterable[Callable[[], Result]]) -> Iterator[Result]:
    """The results, in the order in which the plays end."""
    waiting = [greenlet(play) for play in plays]
    while waiting:
        looks: defaultdict[BatchedEyes, list[_Look]] = defaultdict(list)
        for play in waiting:
            given = play.switch()
            if play.dead:
                yield given
            else:
                looks[given.eyes].append(given)
        waiting = [play for play in waiting if not play.dead]
        for eyes, asked in looks.items():
            eyes.answer(asked)
