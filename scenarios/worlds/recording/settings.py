"""What a scenario file can say about a recording."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, TypeAlias

from pydantic import AfterValidator, ConfigDict, Field

from exgate.scenarios.worlds.base import Supplies, World

if TYPE_CHECKING:
    from exgate.scenarios.worlds.contract import Adapter


def _in_order(span: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= span[0] <= span[1]:
        raise ValueError("give the first and then the last second, counted from the first frame")
    return span


Span: TypeAlias = Annotated[tuple[float, float], AfterValidator(_in_order)]


class RecordingSettings(World):
    """Footage that plays whatever the agent does. Times are seconds from its first frame; pictures are 1 s apart."""

    model_config = ConfigDict(json_schema_extra={"required": ["kind", "source"]})

    paths = ("source",)
    ends_by_itself: ClassVar[bool] = True

    kind: Literal["recording"] = "recording"
    source: str
    """A video file, a ROS bag, or a folder of pictures."""
    topic: str | None = None
    """The camera in a bag that has several."""
    every: Annotated[int, Field(ge=1)] = 1
    """Take one frame in this many."""
    places: dict[str, Span] | None = None
    """When the robot was at each place. By default it is at one place, `scene`, throughout."""
    shows: dict[str, list[Span]] | None = None
    """When each category is in view. Only scoring reads it. Without it, reports are counted but not judged."""

    def make(self, supplies: Supplies) -> Adapter:
        from exgate.scenarios.worlds.recording.world import RecordingAdapter, RecordingWorld

        categories = supplies.card.categories if supplies.card else {}
        for category in self.shows or () if supplies.card else ():
            supplies.card.category_index(category)
        return RecordingAdapter(RecordingWorld(self, categories))
