"""The options and the output that `caption` and `ask` share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from exgate.commands.progress import progress_bar

if TYPE_CHECKING:
    from exgate.perception.evaluation.metrics import Estimate

STAGES = {"features": "Computing features", "network": "Training", "saving": "Saving", "scoring": "Scoring"}

Model = Annotated[str | None, Option(help="A model's folder. Default: the shipped one.")]
Region = Annotated[
    tuple[float, float, float, float] | None,
    Option(metavar="LEFT TOP RIGHT BOTTOM", help="Look only at this part, in pixels."),
]
Cue = Annotated[list[str] | None, Option(help="A word to attend to. It can make the model see what is not there.")]
Device = Annotated[str | None, Option(help="cpu or cuda. Default: CUDA when present.")]
Force = Annotated[bool, Option("--force", help="Replace what is there.")]
Out = Annotated[Path, Option(help="The folder to save the model in.")]
Backbone = Annotated[str | None, Option(help="A name on the Hugging Face hub, or a folder. Default: DINOv2-small.")]
Side = Annotated[int | None, Option(help="Pictures are resized to this many pixels each way. Default: 154.")]
Int8 = Annotated[bool, Option(help="Run the backbone in 8 bits, if its features stay close to the exact ones.")]
Grid = Annotated[int | None, Option(help="Attention chooses among this many cells each way.")]
Images = Annotated[Path | None, Option(help="The pictures' folder. Default: the table's, or images/ there.")]
Cache = Annotated[Path | None, Option(help="A folder that keeps the backbone's features for later commands.")]
Split = Annotated[Literal["train", "val", "test", "all"] | None, Option(help="Default: test, else val, else all.")]


@contextmanager
def showing_stages() -> Iterator[Callable[[str, int, int], None]]:
    with progress_bar() as show:
        yield lambda stage, done, total: show(
            " ".join([STAGES[stage.split("-")[0]], *stage.split("-")[1:]]), done, total
        )


def interval(estimate: Estimate | None, scale: float = 1, decimals: int = 1) -> str:
    if estimate is None:
        return "none"
    value, low, high = (f"{scale * number:.{decimals}f}" for number in (estimate.value, estimate.low, estimate.high))
    return f"{value} ({low} to {high})"
