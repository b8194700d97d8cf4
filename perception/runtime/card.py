"""`model.json`: what a saved model knows, and how its scores become answers. Reading it needs no numerical library."""

import json
import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from exgate.errors import InputError, Location, suggest
from exgate.perception.runtime.folder import CARD_FILE, find_model

FORMAT = 1
LARGEST_SIDE = 1024
LARGEST_CARD = 64 * 2**20  # bytes

Attention = Literal["gated", "masked", "none"]
Rate = Annotated[float, Field(gt=0, lt=1)]

RATES = (0.0001, 0.001, 0.002, 0.005, 0.01, 0.015, 0.02, 0.03, 0.05, 0.1, 0.2, 0.5)
"""The rates at which a card lists thresholds. Others are interpolated."""
Thresholds = Annotated[tuple[float, ...], Field(min_length=len(RATES), max_length=len(RATES))]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


AnyCard = TypeVar("AnyCard", bound=Section)


class Logistic(Section):
    """Log odds as a weighted sum of named signals."""

    bias: float = 0.0
    weights: dict[str, float] = {}


class Detector(Section):
    """How one kind of attention answers a cue."""

    gate_share: float = Field(default=0.0, ge=0, le=1)
    """How far the gated scores, rather than the uncued ones, choose the class."""
    presence: Logistic = Logistic()
    offsets: dict[str, float] = {}
    """Added to each category's log odds of presence, so that each has an even prior of its own."""
    naming: Logistic = Logistic()
    """That the chosen class is right, given that the category is there."""
    thresholds: dict[str, Thresholds] = {}
    """For each category, the log odds of presence that give each of `RATES` in false alarms."""

    @property
    def uses_gates(self) -> bool:
        return self.gate_share > 0 or any(name.startswith("gated") for name in self.presence.weights)


class Familiarity(Section):
    """What tells an object of a class from a stranger, an object of a class that was never trained."""

    weighing: Logistic
    """From a class's signals to how familiar the picture is as one of that class."""
    bars: Thresholds
    """The familiarity that strangers reach at each of `RATES`."""

    @property
    def needs_examiner(self) -> bool:
        return "examiner" in self.weighing.weights


class Calibration(Section):
    false_alarms: Rate
    strangers: float = Field(gt=0, le=1)
    """The share of objects from never-trained classes that may be `seen`. With 1 there is no bar."""
    familiarity: Familiarity
    uncued: Logistic
    """That the top class is right."""
    gated: Detector
    masked: Detector
    none: Detector


class Network(Section):
    """Enough to build the PyTorch network again."""

    backbone: str
    design: dict[str, Any]
    gate_kind: Literal["sigmoid", "gain", "affine"]
    gate_layers: tuple[str, ...]
    int8: bool = False
    """Whether the ONNX graph's linear layers multiply in 8 bits. The calibration is the graph's."""
    merge_tokens: bool = False
    """Whether a cue's blocks run on half as many tokens."""


class Card(Section):
    format: int = FORMAT
    classes: tuple[str, ...] = Field(min_length=2)
    categories: dict[str, tuple[str, ...]] = Field(min_length=1)
    background: str | None = None
    """The class that stands for no object."""
    side: int = Field(gt=0, le=LARGEST_SIDE)
    """Frames are resized to this many pixels each way, bicubically and without cropping."""
    network: Network
    calibration: Calibration
    training: dict[str, Any] = {}
    """The recipe, and what validation measured."""
    trained_on: tuple[int, ...] = ()
    """Fingerprints of the training pictures, so that `eval` can leave them out. Empty for a large set with tests."""

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        for category, members in self.categories.items():
            if not members or not set(members) <= set(self.classes):
                raise ValueError(f"category '{category}' must list some of the model's classes")
        for detector in (self.calibration.gated, self.calibration.masked, self.calibration.none):
            if list(detector.thresholds) != list(self.categories):
                raise ValueError("the thresholds are not those of the categories")
        return self

    def category_index(self, name: str) -> int:
        if name not in self.categories:
            owners = [category for category, members in self.categories.items() if name in members]
            hint = f" That is a class: cue '{owners[0]}'." if owners else suggest(str(name), self.categories)
            raise InputError(f"the model has no category '{name}'.{hint}")
        return list(self.categories).index(name)


def read_card(model: str | os.PathLike[str]) -> Card:
    """The card of a model folder or a shipped model."""
    card = parse_card(path := find_model(model) / CARD_FILE, Card)
    if list(card.categories) != sorted(card.categories):  # the gates and the guide know them by their places
        raise InputError("the categories are no longer in alphabetical order. Restore the file.", Location(str(path)))
    return card


def parse_card(path: Path, schema: type[AnyCard]) -> AnyCard:
    """The default of the schema's `format` is the newest that it reads. Other kinds of model state their `kind`."""
    newest = schema.model_fields["format"].default
    wanted = schema.model_fields["kind"].default if "kind" in schema.model_fields else "gated"
    if path.stat().st_size > LARGEST_CARD:
        raise InputError(f"larger than {LARGEST_CARD >> 20} MB, so not a model's card.", Location(str(path)))
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        where = Location(str(path), getattr(error, "lineno", 0), getattr(error, "colno", 0))
        raise InputError(f"not valid JSON: {getattr(error, 'msg', error)}. Restore it or fit again.", where) from None
    version = content.get("format") if isinstance(content, dict) else None
    if not isinstance(version, int):
        raise InputError("not an exgate model: it has no format number.", Location(str(path)))
    if (kind := content.get("kind", "gated")) != wanted:
        raise InputError(f"this is a {kind} model, and a {wanted} model is needed.", Location(str(path)))
    if version > newest:
        raise InputError(f"model format {version} is newer than {newest}. Upgrade exgate.", Location(str(path)))
    try:
        return schema.model_validate(content)
    except ValidationError as error:
        raise InputError(f"damaged: {first_problem(error)}. Restore it or fit again.", Location(str(path))) from None


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
