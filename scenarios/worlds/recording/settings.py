"""What a scenario file can say about a recording."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, TypeAlias

from pydantic import AfterValidator, ConfigDict, Field

from exgate.scenarios.worlds.base import Supplies, World

if TYPE_CHECKING:
    from exgate.scenarios.worlds.contract import Adapter


_JUDGED = ("world.report", "world.false_report", "world.found", "targets", "found", "reports", "false_reports")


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
    """When each category is in view. Only scoring reads it. Without it, reports are not judged."""

    @property
    def unknowns(self) -> Mapping[str, str]:
        reason = "this recording has no `shows`. Add when each category is in view, or ask about the agent's `act`."
        return dict.fromkeys(_JUDGED if self.shows is None else (), reason)

    def make(self, supplies: Supplies) -> Adapter:
        from exgate.scenarios.worlds.recording.world import RecordingAdapter, RecordingWorld

        for category in self.shows or ():
            supplies.card.category_index(category)
        return RecordingAdapter(RecordingWorld(self, supplies.card.categories))
