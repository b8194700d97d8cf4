"""The choices that `fit` takes. Importing this needs no PyTorch."""

from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from exgate.errors import InputError
from exgate.perception.runtime.card import LARGEST_SIDE, RATES, Section, first_problem

SMALL_CNN = "small-cnn"
DEFAULT_BACKBONE = "timm/vit_small_patch14_dinov2.lvd142m"


class Choices(Section):
    """A section that a user fills in."""

    def __init__(self, **choices: Any) -> None:
        try:
            super().__init__(**choices)
        except ValidationError as error:
            raise InputError(f"{first_problem(error).replace('_', ' ', 1)}.") from None


class Recipe(Choices):
    """None leaves a choice to `fit`, and the saved card records what it chose."""

    backbone: str | None = None
    """`small-cnn`, a name on the Hugging Face hub, a folder with such a model, or an exgate model."""
    side: int | None = Field(default=None, ge=8, le=LARGEST_SIDE)
    """Pictures are resized to this many pixels each way."""
    epochs: float | None = Field(default=None, gt=0)
    """Passes over the pictures, for the small CNN. Other backbones stay frozen."""
    widths: tuple[Annotated[int, Field(ge=4, le=1024)], ...] | None = Field(default=None, min_length=2, max_length=6)
    """The channels of each stage of the small CNN."""
    per_class: int | None = Field(default=None, gt=0)
    """The most pictures of each class to train on."""
    int8: bool = True
    """Whether a frozen backbone's linear layers may multiply in 8 bits, if held-out pictures show no loss."""
    merge_tokens: bool = True
    """Whether a transformer's gated blocks run on half as many tokens under a cue."""
    clutter: float | None = Field(default=None, ge=0, le=1)
    """The share of training pictures that are overlaid with a second one."""
    flip: bool = True
    """Whether a mirrored picture shows the same class."""
    gates: bool = True
    gate_kind: Literal["sigmoid", "gain", "affine"] = "affine"
    gate_layers: tuple[str, ...] | None = None
    gate_pictures: int | None = Field(default=None, gt=0)
    """How many cluttered pictures to make for the gates."""
    gate_epochs: float = Field(default=2, gt=0)
    groups: int | None = Field(default=None, ge=1)
    """How many categories to propose, when the data has none."""
    background: str = "background"
    """The class, if there is one of this name, that stands for no object."""
    validation: float | None = Field(default=None, gt=0, le=0.5)
    """The share of the training pictures that is held out to calibrate."""
    false_alarms: float = Field(default=0.015, ge=RATES[0], le=RATES[-1])
    """The share of pictures without the cued category that may be `seen`."""
    strangers: float | None = Field(default=None, ge=RATES[0], le=1)
    """The share of objects from never-trained classes that may be `seen`. Give 1 where none can appear."""
    seed: int = Field(default=0, ge=0, lt=2**63)
