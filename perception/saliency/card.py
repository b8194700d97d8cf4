"""A saliency model's `model.json`, and the recipe that it records."""

from typing import Annotated, Any, Literal

from pydantic import Field

from exgate.perception.runtime.card import LARGEST_SIDE, Section
from exgate.perception.training.recipe import Choices

Architecture = Literal["deepgaze", "salicon", "deepfix", "mrcnn", "pyramid"]
Loss = Literal["likelihood", "kl", "cc", "nss", "similarity", "euclidean"]
Side = Annotated[int, Field(ge=32, le=4 * LARGEST_SIDE)]

BLUR = 0.03
"""The deviation of the Gaussian that turns fixations into a map, as a share of the picture's longer side."""


class Recipe(Choices):
    """None leaves a choice to the architecture, and the saved card records what it chose."""

    architecture: Architecture = "pyramid"
    backbone: str = "timm/mobilenetv3_large_100.ra_in1k"
    """A timm model: its name on the Hugging Face hub, or a folder."""
    layers: int | None = Field(default=None, ge=1)
    """How many of the backbone's layers to keep. By default, all."""
    tuned: int | None = Field(default=None, ge=0)
    """How many of the kept layers to fine-tune, from the top."""
    side: int = Field(default=384, ge=64, le=LARGEST_SIDE)
    """The network sees as many pixels as a 4:3 picture of this width has."""
    loss: tuple[Loss, ...] | None = Field(default=None, min_length=1)
    """These are added up."""
    epochs: float = Field(default=6, gt=0)
    rate: float | None = Field(default=None, gt=0)
    """The peak learning rate of the new layers."""
    flip: bool = True
    """Whether to train on mirrored pictures too."""
    blur: float = Field(default=BLUR, ge=0.001, le=0.5)
    seed: int = Field(default=0, ge=0, lt=2**63)


class Validation(Section):
    """Means over the held-out pictures."""

    pictures: int
    nss: float
    cc: float


class Card(Section):
    format: int = 1
    kind: Literal["saliency"] = "saliency"
    size: tuple[Side, Side]
    """The height and width at which the network was trained."""
    any_shape: bool
    """Whether the graph takes other shapes. If not, pictures are squeezed to `size`."""
    recipe: Recipe
    design: dict[str, Any]
    """Enough to build the backbone again."""
    validation: Validation
    trained_on: tuple[int, ...] = ()
    """Fingerprints of the training pictures, so that `eval` can leave them out."""
