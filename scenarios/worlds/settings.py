"""What a scenario file can say about each kind of world. Importing this loads no world."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias, get_args

from pydantic import ConfigDict, Field, model_validator

from exgate.errors import require_extra
from exgate.scenarios.worlds.base import Share, Supplies, World
from exgate.scenarios.worlds.gallery.settings import GallerySettings
from exgate.scenarios.worlds.recording.settings import RecordingSettings
from exgate.scenarios.worlds.rubble.classes import CATEGORIES

if TYPE_CHECKING:
    from exgate.scenarios.worlds.contract import Adapter

Count: TypeAlias = Annotated[int, Field(ge=0, le=10_000)]
Side: TypeAlias = Annotated[int, Field(ge=2, le=100)]
Views: TypeAlias = Annotated[int, Field(ge=1, le=20)]
Pixels: TypeAlias = Annotated[int, Field(ge=8, le=4096)]

MOST_PANORAMA_PIXELS = 40_000_000


class RubbleSettings(World):
    """A collapsed building with piles of rubble, some of which hide a figure."""

    kind: Literal["rubble"] = "rubble"
    size: tuple[Side, Side] = (12, 12)
    """Columns and rows."""
    walls: Annotated[float, Field(ge=0, le=0.5)] = 0.15
    """The share of cells that cannot be entered."""
    piles: Count | None = None
    """The places to search. By default a fifth of the cells, and at least one for each object."""
    clutter: Share = 0.5
    """How much debris lies over each pile."""
    objects: dict[Literal["person", "animal", "hazard", "vehicle"], Count] = {"person": 3, "hazard": 4}  # noqa: RUF012
    """How many piles hide a figure of each category."""

    @property
    def wall_count(self) -> int:
        return round(self.walls * self.size[0] * self.size[1])

    @property
    def pile_count(self) -> int:
        usual = max(self.size[0] * self.size[1] // 5, sum(self.objects.values()))
        return usual if self.piles is None else self.piles

    @property
    def categories(self) -> dict[str, tuple[str, ...]]:
        return CATEGORIES

    @model_validator(mode="after")
    def _fits(self) -> Self:
        room, objects = self.size[0] * self.size[1] - self.wall_count - 1, sum(self.objects.values())
        if objects > self.pile_count:
            raise ValueError(f"{objects} objects do not fit in {self.pile_count} piles. Raise `piles`")
        if self.pile_count > room:
            raise ValueError(f"there is room for {room} piles, not {self.pile_count}. Raise `size`")
        return self

    def make(self, supplies: Supplies) -> Adapter:
        from exgate.scenarios.worlds.adapter import GridAdapter
        from exgate.scenarios.worlds.rubble.world import RubbleWorld

        return GridAdapter(RubbleWorld(self))


class PhotoSettings(World):
    """A grid of places, each of which shows a photograph."""

    paths = ("pictures",)

    kind: Literal["photos"] = "photos"
    pictures: str | None = None
    """A labelled data set. Its test pictures are used, or all of them if it marks none."""
    places: Annotated[int, Field(ge=1, le=10_000)] = 40
    targets: Count = 4
    """How many places show the target category."""
    overlaid: Share = 0.5
    """The share of places that are blended half and half with a second photograph, which is never a target."""
    shift: Annotated[float, Field(ge=0, le=0.5)] = 3 / 32
    """How far a look's crop can move, as a share of the picture's side."""
    noise: Annotated[float, Field(ge=0, le=255)] = 8
    """The standard deviation of each look's noise, in grey levels out of 255."""

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.targets > self.places:
            raise ValueError(f"{self.targets} targets do not fit in {self.places} places. Raise `places`")
        return self

    def make(self, supplies: Supplies) -> Adapter:
        from exgate.scenarios.worlds.adapter import GridAdapter
        from exgate.scenarios.worlds.photos import PhotoWorld, load_photographs

        dataset = supplies.once(load_photographs, self.pictures)
        return GridAdapter(PhotoWorld(self, dataset, supplies.card.side, supplies.card.categories))


class PanoramaSettings(World):
    """One wide scene of photographs among scraps of others, before a camera that pans and zooms."""

    paths = ("pictures",)

    kind: Literal["panorama"] = "panorama"
    pictures: str | None = None
    """A labelled data set. Its test pictures are used, or all of them if it marks none."""
    size: tuple[Views, Views] = (3, 2)
    """Columns and rows of wide views."""
    frame: tuple[Pixels, Pixels] = (512, 384)
    """The camera's width and height."""
    targets: Annotated[int, Field(ge=0, le=1000)] = 4
    others: Annotated[int, Field(ge=0, le=2000)] = 80
    """How many photographs of other categories there are."""
    sides: tuple[Pixels, Pixels] = (32, 56)
    """The least and the greatest side of a photograph, in the pixels of a wide view."""
    noise: Annotated[float, Field(ge=0, le=255)] = 4
    """The standard deviation of each frame's noise, in grey levels out of 255."""

    @property
    def step(self) -> tuple[int, int]:
        """From one wide view to the next. They overlap, so that each photograph is whole in one of them."""
        return self.frame[0] - self.sides[1], self.frame[1] - self.sides[1]

    @property
    def extent(self) -> tuple[int, int]:
        return self.size[0] * self.step[0] + self.sides[1], self.size[1] * self.step[1] + self.sides[1]

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if not self.sides[0] <= self.sides[1] <= min(self.frame) / 2:
            raise ValueError("`sides` is the least and then the greatest, and at most half of the `frame`")
        area = self.extent[0] * self.extent[1]
        if area > MOST_PANORAMA_PIXELS:
            raise ValueError(f"the scene would have more than {MOST_PANORAMA_PIXELS:,} pixels. Lower `size`")
        if (count := self.targets + self.others) * (sum(self.sides) / 2) ** 2 > 0.4 * area:
            raise ValueError(f"{count} photographs do not fit in the scene. Raise `size`, or lower `others`")
        return self

    def make(self, supplies: Supplies) -> Adapter:
        from exgate.scenarios.worlds.panorama import CameraAdapter, PanoramaWorld
        from exgate.scenarios.worlds.photos import load_photographs

        dataset = supplies.once(load_photographs, self.pictures)
        return CameraAdapter(PanoramaWorld(self, dataset, supplies.card.categories))


class MiniGridSettings(World):
    """A MiniGrid or BabyAI environment, seen as pixels."""

    kind: Literal["minigrid"] = "minigrid"
    id: str = "BabyAI-GoToLocal"
    """Its name in Gymnasium's registry. The version may be left out."""

    def make(self, supplies: Supplies) -> Adapter:
        require_extra("minigrid", "minigrid")
        from exgate.scenarios.worlds.minigrid.adapter import MiniGridAdapter
        from exgate.scenarios.worlds.plugins import make_adapter

        return make_adapter(MiniGridAdapter, {"id": self.id})


class GymnasiumSettings(World):
    """Any Gymnasium environment, through an adapter of your own."""

    model_config = ConfigDict(json_schema_extra={"required": ["kind", "adapter"]})

    kind: Literal["gymnasium"] = "gymnasium"
    adapter: str
    """The name of a class in a `--plugin` file, or of an installed `exgate.worlds` entry point."""
    options: dict[str, Any] = Field(default={})
    """The arguments of the adapter's `make`."""

    def make(self, supplies: Supplies) -> Adapter:
        from exgate.scenarios.worlds.plugins import find_adapter, make_adapter

        return make_adapter(supplies.once(find_adapter, self.adapter, tuple(supplies.adapters)), self.options)


WorldSettings: TypeAlias = (
    RubbleSettings
    | PhotoSettings
    | PanoramaSettings
    | MiniGridSettings
    | RecordingSettings
    | GallerySettings
    | GymnasiumSettings
)
KINDS: dict[str, type[World]] = {kind.model_fields["kind"].default: kind for kind in get_args(WorldSettings)}
