"""What a scenario file can say about a gallery."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from exgate.scenarios.worlds.base import Supplies, World

if TYPE_CHECKING:
    from exgate.scenarios.worlds.contract import Adapter


class GallerySettings(World):
    """A corridor with a photograph at each place. A report is a line of text about a place."""

    paths = ("pictures",)

    kind: Literal["gallery"] = "gallery"
    pictures: str | None = None
    """A folder of photographs. They need no labels."""
    places: Annotated[int, Field(ge=1, le=1000)] = 6
    """How many of them the seed draws, or all if there are fewer."""

    def make(self, supplies: Supplies) -> Adapter:
        from exgate.scenarios.worlds.gallery.world import GalleryAdapter, GalleryWorld, find_photographs

        return GalleryAdapter(GalleryWorld(supplies.once(find_photographs, self.pictures), self.places))
