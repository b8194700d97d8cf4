"""The corridor, and the notes that an agent reports from it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from exgate.agent import Action
from exgate.agent.acting.go_to import Cell
from exgate.agent.intake import FactData
from exgate.errors import InputError, Location, RunError, suggest
from exgate.perception.data.pictures import gather_pictures
from exgate.perception.runtime.resize import prepare
from exgate.scenarios.worlds.adapter import GridAdapter
from exgate.scenarios.worlds.base import NoPicturesError
from exgate.scenarios.worlds.contract import Info, Score
from exgate.scenarios.worlds.gallery.page import PAGE_FILE, Exhibit, write_page
from exgate.scenarios.worlds.grid import Command, GridWorld, Layout, Picture, place_name

SIDE = 308  # pixels of a frame
SPACING = 2  # cells from one photograph to the next


def find_photographs(source: str | None) -> list[Path]:
    if source is None:
        raise NoPicturesError(
            "this world needs photographs, and exgate ships none. Give a folder of them:\n  --set world.pictures=PATH"
        )
    if not Path(source).exists():
        raise InputError("no such folder of photographs.", Location(source))
    return gather_pictures([Path(source)])


class GalleryWorld(GridWorld):
    def __init__(self, photographs: Sequence[Path], places: int) -> None:
        self._photographs, self._count = photographs, min(places, len(photographs))
        super().__init__((SPACING * self._count + 1, 1), SIDE, {}, None)

    def lay_out(self, random: np.random.Generator) -> Layout:
        drawn = random.choice(len(self._photographs), self._count, replace=False)
        self.hung = {(SPACING * number, 0): self._photographs[index] for number, index in enumerate(drawn, 1)}
        return Layout(frozenset(), (0, 0), {cell: (path.name,) for cell, path in self.hung.items()})

    def picture(self, cell: Cell, random: np.random.Generator) -> Picture:
        return prepare(self.hung[cell], SIDE) if cell in self.hung else np.full((SIDE, SIDE, 3), 128, np.uint8)


class GalleryAdapter(GridAdapter):
    """Nothing here knows whether a note is true. A place counts as found once it has one."""

    def __init__(self, world: GalleryWorld) -> None:
        super().__init__(world)
        self._notes: dict[str, list[str]] = {}
        self._fresh: list[FactData] = []

    def command(self, actions: Sequence[Action]) -> Command:
        self._fresh = [self._note(action) for action in actions if action.name == "report"]
        command = super().command([action for action in actions if action.name != "report"])
        self._sent = actions
        return command

    def truth(self, reward: float, info: Info) -> Sequence[FactData]:
        moves = [fact for fact in info["facts"] if "world.found" not in fact]
        return [*self._fresh, *moves, {"world.found": {"count": len(self._notes)}}]

    def score(self) -> Score:
        return Score(len(self.env.hung), len(self._notes), sum(map(len, self._notes.values())))

    def write(self, folder: Path) -> None:
        places = {place_name(cell): path for cell, path in self.env.hung.items()}
        write_page(
            folder / PAGE_FILE, [Exhibit(name, path, self._notes.get(name, [])) for name, path in places.items()]
        )

    def _note(self, action: Action) -> FactData:
        places = [place_name(cell) for cell in self.env.hung]
        place, text = action.arguments.get("place") or place_name(self._position), action.arguments.get("text")
        if text is None:
            raise RunError("a report in a gallery needs a `text`.")
        if place not in places:
            raise RunError(f"there is no photograph at '{place}' to report on.{suggest(place, places)}")
        self._notes.setdefault(place, []).append(str(text))
        return {"world.note": {"place": place, "text": str(text)}}
