"""Looks at a frame of equal tiles, such as a board or a grid world, one tile at a time."""

from dataclasses import replace

from exgate.errors import InputError
from exgate.perception.data.pictures import Frame, Picture, read_picture
from exgate.perception.percept import Percept
from exgate.perception.runtime.perception import Cue, Perception

ANSWERS_KEPT = 1024


class Tiled:
    """Gives `eyes` each of `tiles` = (columns, rows). The same pixels under the same cue are looked at only once."""

    def __init__(self, eyes: Perception, tiles: tuple[int, int]) -> None:
        self.eyes, self.tiles = eyes, tiles
        self.card, self.classes, self.categories = eyes.card, eyes.classes, eyes.categories
        self._answers: dict[tuple[object, ...], list[Percept]] = {}

    def see(self, frame: Frame, cue: Cue = None) -> list[Percept]:
        """What is `seen` or `unknown` in each tile, with the tile as its box. A cue that none answers is `absent`."""
        cues = (cue,) if isinstance(cue, str) else tuple(cue or ())
        tiles = self._cut(read_picture(frame))
        keys = {box: (cues, tile.shape, tile.tobytes()) for box, tile in tiles.items()}
        if len(answers := self._answers) > ANSWERS_KEPT:
            answers = self._answers = {}
        new = {key: tiles[box] for box, key in keys.items() if key not in answers}
        answers.update(zip(new, self.eyes.see_many(new.values(), cues), strict=True))

        percepts = [(box, percept) for box, key in keys.items() for percept in answers[key]]
        found = [replace(percept, box=box) for box, percept in percepts if percept.status != "absent"]
        answered = {percept.cue for percept in found}
        absent = [percept for _, percept in percepts if percept.cue not in answered]
        # The frame is only as surely empty as its most doubtful tile.
        return found + list({one.cue: one for one in sorted(absent, key=lambda one: -one.confidence)}.values())

    def _cut(self, picture: Picture) -> dict[tuple[int, int, int, int], Picture]:
        (columns, rows), (frame_height, frame_width) = self.tiles, picture.shape[:2]
        if frame_height % rows or frame_width % columns:
            raise InputError(
                f"a frame of {frame_width} x {frame_height} pixels does not divide into {columns} x {rows} equal tiles."
                " Change `tiles`."
            )
        height, width = frame_height // rows, frame_width // columns
        return {
            (left, top, left + width, top + height): picture[top : top + height, left : left + width]
            for top in range(0, frame_height, height)
            for left in range(0, frame_width, width)
        }
