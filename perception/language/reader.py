"""What a saved captioner and a saved answerer share: their folder, their backbone, and crops and cues."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Generic, Self, TypeVar

import numpy as np
from safetensors import SafetensorError, safe_open

from exgate.errors import InputError, Location, suggest
from exgate.perception.data.pictures import Frame, Picture
from exgate.perception.data.regions import Region, crop
from exgate.perception.data.resampling import resampled
from exgate.perception.language.cards import AnswerCard, CaptionCard
from exgate.perception.language.features.encoder import Encoder, grid_of
from exgate.perception.language.words import split_words
from exgate.perception.runtime.card import parse_card
from exgate.perception.runtime.checksums import verified
from exgate.perception.runtime.folder import CARD_FILE, WEIGHTS_FILE, find_model
from exgate.perception.runtime.onnx_network import OnnxGraph
from exgate.perception.runtime.signals import Flags, Floats

AnyCard = TypeVar("AnyCard", CaptionCard, AnswerCard)
Cue = str | Sequence[str] | None

STRENGTH = 1.0
"""How far a cue moves attention: the log odds that a cell gains for each deviation of its relevance."""


class Reader(Generic[AnyCard]):
    """Make one with `load`. It may be shared between threads."""

    shelf: ClassVar[Path]
    shipped: ClassVar[str]
    schema: type[AnyCard]

    def __init__(self, folder: Path, threads: int | None = None, device: str | None = None) -> None:
        self.name = folder.resolve().name
        self.card: AnyCard = parse_card(folder / CARD_FILE, self.schema)
        self.encoder = Encoder(folder, self.card.encoding, threads, device)
        weights = folder / WEIGHTS_FILE
        try:
            safe_open(verified(weights), "numpy")  # the graphs read it by position, and would be blamed for a cut file
        except (SafetensorError, FileNotFoundError) as error:
            raise InputError(
                f"cannot read the weights ({error}). Restore them or fit again.", Location(str(weights))
            ) from None
        self._graph = OnnxGraph(folder, threads, device)

    @classmethod
    def load(
        cls, model: str | os.PathLike[str] | None = None, *, threads: int | None = None, device: str | None = None
    ) -> Self:
        """`model` is a folder, or the name of a shipped model."""
        return cls(find_model(model or cls.shipped, cls.shelf), threads, device)

    def prepare(self, frame: Frame, region: Region | None = None) -> Picture:
        return resampled(crop(frame, region), (self.card.encoding.side,) * 2)

    def grid(self, frame: Frame, region: Region | None = None) -> Floats:
        """(1 + cells, channels): the costly part of a caption or an answer."""
        return grid_of(self.encoder.tokens(self.prepare(frame, region)), self.card.recipe.grid)

    def familiar(self, grids: Floats) -> Flags:
        """For each of a stack of grids, whether its picture is of a kind that the model was trained on."""
        if len(self.card.familiarity.typical) != grids.shape[2]:
            raise InputError(f"the card of '{self.name}' does not match its backbone. Restore it or fit again.")
        return self.card.familiarity.accepts(grids[:, 0])

    @property
    def cue_words(self) -> Sequence[str]:
        """The words that can steer it."""
        raise NotImplementedError

    def require_known(self, cue: Cue) -> None:
        """Elsewhere a cue with no known word is ignored, since it may be the name of a category."""
        if (words := _words_of(cue)) and words.isdisjoint(self.cue_words):
            raise InputError(f"the model cannot attend to '{min(words)}'.{suggest(min(words), self.cue_words)}")

    def _steering(self, cue: Cue, strength: float) -> dict[str, Floats]:
        if not 0 <= strength < math.inf:
            raise InputError(f"a cue's strength is 0 or more, not {strength}.")
        words = _words_of(cue)
        marks = [name in words for name in self.cue_words] if words else np.zeros(len(self.cue_words))
        return {"cue": np.array(marks, np.float32), "strength": np.array([strength], np.float32)}

    def _squares(self, attention: Floats) -> Floats:
        return attention.reshape(len(attention), self.card.recipe.grid, self.card.recipe.grid)


def _words_of(cue: Cue) -> set[str]:
    return {
        word for text in ([cue] if isinstance(cue, str) else cue or ()) for word in (text.lower(), *split_words(text))
    }
