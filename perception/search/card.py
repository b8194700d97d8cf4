"""`guide.json`: how a model's guide takes a scene, and when a glimpse confirms a target."""

import zlib
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from exgate.errors import InputError, Location
from exgate.perception.runtime.card import Logistic, Rate, Section, Thresholds, parse_card
from exgate.perception.runtime.folder import GUIDE_CARD_FILE, WEIGHTS_FILE

FORMAT = 1

Side = Annotated[int, Field(gt=0, le=4096)]


class Confirmation(Section):
    """The test that ends a search. It is calibrated on whole scenes, since each glimpse is one more chance to err."""

    window: Logistic
    """That a window shows the category, from the glimpse and the guide."""
    thresholds: Thresholds
    """The log odds that the best window of a scene without the category exceeds at each of `RATES`."""
    scene: Logistic
    """From those log odds to the presence of the category in the scene, at a prior of one half."""
    floor: float
    """The guide's log odds below which a place is not worth a glimpse."""


class GuideCard(Section):
    format: int = FORMAT
    model: int
    """The checksum of the weights that this guide was calibrated with."""
    size: tuple[Side, Side]
    """Scenes are squeezed to this width and height."""
    context: float = Field(ge=0, le=2)
    """The margin of a glimpse, as a share of its box."""
    false_alarms: Rate
    masked: Confirmation
    gated: Confirmation
    gates_help: bool
    training: dict[str, Any] = Field(default={})


def checksum(folder: Path) -> int:
    return zlib.crc32((folder / WEIGHTS_FILE).read_bytes())


def read_guide_card(folder: Path) -> GuideCard:
    path, where = folder / GUIDE_CARD_FILE, Location(str(folder))
    advice = "Teach it with `exgate guide DATA --model MODEL --out FOLDER`."
    if not path.is_file():
        raise InputError(f"this model has no guide, so it cannot search a scene. {advice}", where)
    card = parse_card(path, GuideCard)
    if (folder / WEIGHTS_FILE).is_file() and card.model != checksum(folder):  # ONNX Runtime needs no weights file
        raise InputError(f"the model has changed since its guide was made. {advice}", where)
    return card
