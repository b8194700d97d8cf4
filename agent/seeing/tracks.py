"""Gives each object that is seen with a box one identity from frame to frame."""

import math
from collections.abc import Sequence

from exgate.agent.seeing.eyes import Box, Look
from exgate.perception.percept import Percept
from exgate.symbolic import Engine, Fact

REACH = 0.8  # how far from where it was expected an object may turn up, in its own sizes
GROWTH = 2.5  # the most that it may grow or shrink between two sightings
OTHER_LABEL = 0.2  # what a change of class costs a match, in the same units
FORESIGHT = 3  # ticks for which an unseen object is taken to move on
MOST_MISSES = 5
MOST_TRACKS = 200


class Tracks:
    """Keeps the `track` facts of `agent/scenes`. All its state is in them, so a rule may change or remove one."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._made = 0
        self._latest: int | None = None

    def follow(self, look: Look) -> None:
        declared = self._engine.program.types.get("track")
        if declared is None or "sightings" not in declared.slots:
            return
        is_new, self._latest = look.fingerprint is None or look.fingerprint != self._latest, look.fingerprint
        # Without a view to relate them, the pixels of two places have nothing to do with each other.
        place = "" if look.view.box else look.place
        tracks = list(filter(self._engine.is_added, self._engine.facts("track", place=place)))
        sightings = _distinct([one for one in look.percepts if one.status == "seen" and one.box])
        boxes = [look.view.in_scene(one.box or ()) for one in sightings]
        costs = [
            (cost, row, column)
            for row, track in enumerate(tracks)
            for column, box in enumerate(boxes)
            if (cost := _cost(track, sightings[column], box, look.tick)) is not None
        ]
        unseen, strange = dict(enumerate(tracks)), dict(enumerate(sightings))
        for _, row, column in sorted(costs):
            if row in unseen and column in strange:
                self._update(unseen.pop(row), strange.pop(column), boxes[column], look.tick, is_new=is_new)
        for track in unseen.values():
            if is_new and _was_sought(track, look):
                self._miss(track)
        for column, percept in strange.items():
            self._made = max([self._made, *(track.id for track in self._engine.facts("track"))]) + 1
            self._engine.add("track", id=self._made, place=place, tick=look.tick, **_slots(percept, boxes[column]))
        kept = sorted(filter(self._engine.is_added, self._engine.facts("track")), key=lambda track: -track.tick)
        for track in kept[MOST_TRACKS:]:
            self._engine.remove(track)

    def _update(self, track: Fact, percept: Percept, box: Box, tick: int, *, is_new: bool) -> None:
        slots = _slots(percept, box) | {"cued": track.cued or percept.cue is not None, "misses": 0, "tick": tick}
        if is_new:
            (x, y), ticks = _centre(box), max(1, tick - track.tick)
            trust = 1 / min(track.sightings, 2)  # later steps are averaged in, since boxes jitter
            slots["dx"] = track.dx + trust * ((x - track.x) / ticks - track.dx)
            slots["dy"] = track.dy + trust * ((y - track.y) / ticks - track.dy)
            slots["sightings"] = track.sightings + 1
        self._engine.change(track, **slots)

    def _miss(self, track: Fact) -> None:
        if track.misses + 1 >= MOST_MISSES:
            self._engine.remove(track)
        else:
            self._engine.change(track, misses=track.misses + 1)


def _slots(percept: Percept, box: Box) -> dict[str, object]:
    (left, top, right, bottom), (x, y) = box, _centre(box)
    named = {"category": percept.category, "label": percept.label, "confidence": percept.confidence}
    return named | {"cued": percept.cue is not None, "x": x, "y": y, "width": right - left, "height": bottom - top}


def _centre(box: Sequence[float]) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def _distinct(percepts: list[Percept]) -> list[Percept]:
    """An object that one call noticed and another was asked for is one object. The cued percept stands for it."""
    ranked = sorted(percepts, key=lambda percept: percept.cue is not None)
    return list({(percept.category, tuple(percept.box or ())): percept for percept in ranked}.values())


def _cost(track: Fact, percept: Percept, box: Box, tick: int) -> float | None:
    """None when they cannot be the same object. It may have gone on as before, or have stopped."""
    if track.category != percept.category:
        return None
    old, new = max(track.width, track.height, 1e-9), max(box[2] - box[0], box[3] - box[1], 1e-9)
    ticks = min(tick - track.tick, FORESIGHT)
    onward = math.dist(_centre(box), (track.x + track.dx * ticks, track.y + track.dy * ticks)) / max(old, new)
    stopped = math.dist(_centre(box), (track.x, track.y)) / max(old, new)
    growth = abs(math.log(new / old))
    if min(onward, stopped) > REACH or growth > math.log(GROWTH):
        return None
    return min(onward, stopped + REACH / 2) + growth / 2 + (0 if track.label == percept.label else OTHER_LABEL)


def _was_sought(track: Fact, look: Look) -> bool:
    """Not seeing something counts only where the camera pointed, and under a cue that would have found it."""

    def holds(box: Sequence[float]) -> bool:
        return not box or (box[0] <= track.x <= box[2] and box[1] <= track.y <= box[3])

    asked = not look.cues or not track.cued
    return holds(look.view.box) and (
        asked or any(cue.category in (None, track.category) and holds(getattr(cue, "region", ())) for cue in look.cues)
    )
