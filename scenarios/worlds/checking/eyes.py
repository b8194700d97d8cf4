"""Shows frames to a perceiver, and reports the answers that an agent could not use or should not trust."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Real
from reprlib import repr as brief
from typing import Any, get_args

import numpy as np

from exgate.agent import Eyes
from exgate.errors import ExgateError, InputError
from exgate.perception.data.pictures import Frame, Picture, read_picture
from exgate.perception.percept import Percept, Status
from exgate.scenarios.worlds.checking.problems import Problem, first_of_each
from exgate.scenarios.worlds.contract import guarding

USUAL_SHAPE = (240, 320, 3)


def check_eyes(eyes: Eyes, cues: Sequence[str] = (), frames: Iterable[Frame] = ()) -> list[Problem]:
    """Asks with no cue, with each cue and with all at once. An empty list means no problem.

    Args:
        cues: Categories that the eyes know. By default, those of `eyes.categories`.
        frames: Pictures as they come in use, some with objects in them. A black and a grey one are added.
    """
    cues = [cues] if isinstance(cues, str) else list(cues or getattr(eyes, "categories", ()))
    if not cues:
        raise InputError("name the categories to ask for, as with --cue: these eyes have no `categories`.")
    pictures = [read_picture(frame) for frame in frames]
    blanks = [np.full(pictures[0].shape if pictures else USUAL_SHAPE, level, np.uint8) for level in (0, 128)]
    questions: list[Any] = [None, *cues, *([cues] if len(cues) > 1 else [])]
    problems: list[Problem] = []
    for index, picture in enumerate([*pictures, *blanks]):
        for cue in questions:
            try:
                with guarding(f"see(frame, cue={cue!r}) broke"):
                    problems += _look(eyes, picture, cue, is_blank=index >= len(pictures))
            except ExgateError as error:
                hint = " An agent with `cues_per_tick` above 1 gives a list." if isinstance(cue, list) else ""
                problems.append(Problem("error", f"{error}{hint}"))
    return first_of_each(problems)


def _look(eyes: Eyes, picture: Picture, cue: Any, *, is_blank: bool) -> list[Problem]:
    frame, call = picture.copy(), f"see(frame, cue={cue!r})"
    percepts = eyes.see(frame, cue=cue)
    if not isinstance(percepts, list | tuple) or not all(isinstance(one, Percept) for one in percepts):
        return [Problem("percepts", f"{call} must return a list of exgate.perception.Percept, not {brief(percepts)}.")]
    percepts, asked = list(percepts), [cue] if isinstance(cue, str) else cue or []
    faults = [fault for percept in percepts for fault in _faults(percept, asked, picture.shape)]
    if not np.array_equal(frame, picture):
        faults.append(("shared-frame", "changed the frame, which the trace also reads. Work on a copy"))
    if not faults and list(eyes.see(picture.copy(), cue=cue)) != percepts:
        faults.append(("repeat", "answered the same frame in two ways, so a seed would not fix a run"))
    if unanswered := [one for one in asked if all(percept.cue != one for percept in percepts)]:
        fix = "Set `cue` on the answers, and answer `absent` when nothing is there, or no belief can fall"
        faults.append(("unanswered", f"gave no percept with cue={unanswered[0]!r}. {fix}"))
    if is_blank and any(percept.status == "seen" and percept.cue for percept in percepts):
        faults.append(("suggestible", "saw what was asked for in a blank frame. A cue is a question: answer `absent`"))
    return [Problem(code, f"{call} {message}.") for code, message in faults]


def _faults(percept: Percept, asked: Sequence[str], shape: tuple[int, ...]) -> Iterator[tuple[str, str]]:
    if percept.status not in get_args(Status):
        yield "status", f"gave the status {percept.status!r}. Choose from: {', '.join(get_args(Status))}"
    for slot in ("label", "category", "cue", "guess"):
        if not isinstance(value := getattr(percept, slot), str | None):
            yield "names", f"gave the {slot} {brief(value)}, which must be text or None"
    if percept.status == "seen" and (percept.label is None or percept.category is None):
        yield "names", "gave a `seen` percept without a label and a category"
    for slot, value in (("confidence", percept.confidence), ("presence", percept.presence or 0)):
        if not isinstance(value, Real) or not 0 <= float(value) <= 1:
            yield "probability", f"gave the {slot} {brief(value)}, which must be a number from 0 to 1"
    if percept.cue is not None and (percept.cue not in asked or percept.category != percept.cue):
        fix = "An answer has the cue as both, and something else that is noticed has cue=None"
        yield "cue", f"gave cue={percept.cue!r} with category={percept.category!r}. {fix}"
    if percept.box is not None and not _is_box(percept.box, shape):
        size = f"{shape[1]} x {shape[0]}"
        yield "box", f"gave the box {brief(percept.box)}. A box is (left, top, right, bottom) in the {size} pixels"


def _is_box(box: Any, shape: tuple[int, ...]) -> bool:
    """It may reach past the frame's edge. One that is no larger than a pixel is in shares of the frame."""
    if not isinstance(box, tuple | list) or len(box) != 4 or not all(isinstance(edge, Real) for edge in box):
        return False
    left, top, right, bottom = box
    in_view = max(left, 0) < min(right, shape[1]) and max(top, 0) < min(bottom, shape[0])
    return bool(in_view and max(right, bottom) > 1)
