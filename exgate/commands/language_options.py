"""The options and the output that `caption` and `ask` share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from exgate.perception.evaluation.metrics import Estimate
    from exgate.perception.language.cards import Card

Model = Annotated[str | None, Option(help="A model's folder. Default: the shipped one.")]
Region = Annotated[
    tuple[float, float, float, float] | None,
    Option(metavar="LEFT TOP RIGHT BOTTOM", help="Look only at this part, in pixels."),
]
Cue = Annotated[list[str] | None, Option(help="A word to attend to. It can make the model see what is not there.")]
Backbone = Annotated[str | None, Option(help="A name on the Hugging Face hub, or a folder. Default: DINOv2-small.")]
Side = Annotated[int | None, Option(help="Pictures are resized to this many pixels each way. Default: 154.")]
Int8 = Annotated[bool, Option(help="Run the backbone in 8 bits, if its features stay close to the exact ones.")]
Grid = Annotated[int | None, Option(help="Attention chooses among this many cells each way.")]


def fit_record(out: Path, card: Card) -> dict[str, object]:
    return {"model": str(out)} | card.model_dump(mode="json", include={"recipe", "encoding", "validation"})


def interval(estimate: Estimate | None, scale: float = 1, decimals: int = 1) -> str:
    if estimate is None:
        return "none"
    value, low, high = (f"{scale * number:.{decimals}f}" for number in (estimate.value, estimate.low, estimate.high))
    return f"{value} ({low} to {high})"
