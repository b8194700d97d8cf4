"""The `model.json` of a captioner and of an answerer, and the recipes that they record."""

from typing import Literal

from pydantic import Field

from exgate.perception.language.features.familiarity import Familiarity
from exgate.perception.runtime.card import LARGEST_SIDE, Section
from exgate.perception.training.recipe import DEFAULT_BACKBONE, Choices


class Recipe(Choices):
    backbone: str = DEFAULT_BACKBONE
    """A timm or transformers model: its name on the Hugging Face hub, or a folder."""
    side: int | None = Field(default=None, ge=8, le=LARGEST_SIDE)
    """Pictures are resized to this many pixels each way. By default, as for a gated model."""
    int8: bool = True
    """Whether the backbone multiplies in 8 bits, if its features stay close to the exact ones."""
    grid: int = Field(default=6, ge=1, le=32)
    """Attention chooses among this many cells each way."""
    seed: int = Field(default=0, ge=0, lt=2**63)


class CaptionRecipe(Recipe):
    attention: Literal["soft", "hard", "uniform"] = "soft"
    scoring: Literal["additive", "bilinear"] = "additive"
    width: int = Field(default=256, ge=8, le=4096)
    """Of the LSTM."""
    epochs: float = Field(default=6, gt=0)
    rate: float = Field(default=0.005, gt=0)
    dropout: float = Field(default=0.2, ge=0, lt=1)
    penalty: float = Field(default=0.5, ge=0)
    """The weight of the doubly stochastic penalty of soft attention."""
    entropy: float = Field(default=0.01, ge=0)
    """The weight of the entropy term of hard attention."""
    start_from: str | None = None
    """A captioner whose words and weights training begins with."""


class AnswerRecipe(Recipe):
    encoder: Literal["lstm", "cnn"] = "cnn"
    hops: int = Field(default=2, ge=1, le=16)
    refine: Literal["question", "picture"] = "question"
    """What a hop changes for the next one."""
    attention: Literal["soft", "uniform", "blind"] = "soft"
    """A blind model reads the question alone."""
    width: int = Field(default=192, ge=8, le=4096)
    members: int = Field(default=5, ge=1, le=20)
    """How many networks are trained and averaged."""
    epochs: float = Field(default=12, gt=0)
    rate: float = Field(default=0.004, gt=0)
    dropout: float = Field(default=0.55, ge=0, lt=1)


class Encoding(Section):
    """How pictures become features."""

    backbone: str
    checksum: int
    """The CRC-32 of the backbone's safetensors file, which the graph reads by position."""
    side: int = Field(gt=0, le=LARGEST_SIDE)
    int8: bool


class Card(Section):
    format: int = 1
    encoding: Encoding
    words: tuple[str, ...] = Field(min_length=1)
    familiarity: Familiarity
    validation: dict[str, float]
    trained_on: tuple[int, ...] = ()
    """Fingerprints of the training pictures, so that `eval` can leave them out. Empty for a set with a test split."""


class CaptionCard(Card):
    kind: Literal["caption"] = "caption"
    recipe: CaptionRecipe
    longest: int = Field(ge=1, le=1000)
    """The most words of a caption."""


class AnswerCard(Card):
    kind: Literal["question-answering"] = "question-answering"
    recipe: AnswerRecipe
    answers: tuple[str, ...] = Field(min_length=2)
    openings: tuple[str, ...]
    """The words with which its questions begin."""
    temperature: float = Field(default=1.0, gt=0)
    """Divides the scores, so that the top answer's probability is its chance of being right."""
