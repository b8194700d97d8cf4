"""A captioner and an answerer that run the backbone once for a crop, together with the agent's eyes."""

import os
from collections import OrderedDict
from functools import cached_property
from typing import Any

from exgate.perception.data.pictures import Frame, Picture
from exgate.perception.data.regions import Region
from exgate.perception.language.answering.answerer import SURE, Answer, Answerer
from exgate.perception.language.captioning.captioner import Caption, Captioner
from exgate.perception.language.cards import Encoding
from exgate.perception.language.features.encoder import Encoder, grid_of
from exgate.perception.runtime.perception import Perception
from exgate.perception.runtime.signals import Floats

KEPT_CROPS = 16


class Language:
    """Each model loads when it is first needed. Use it from one thread at a time.

    `caption` and `answer` are folders or the names of shipped models. If `eyes` have the same backbone and input size,
    their network serves all three. They also tell which classes a cued category stands for.
    """

    def __init__(
        self,
        caption: str | os.PathLike[str] | None = None,
        answer: str | os.PathLike[str] | None = None,
        *,
        eyes: Any = None,
        sure: float = SURE,
        threads: int | None = None,
        device: str | None = None,
    ) -> None:
        self._caption, self._answer, self._sure = caption, answer, sure
        self._eyes = getattr(eyes, "eyes", eyes)  # those inside a searcher
        if isinstance(self._eyes, Perception):
            self._eyes.keep_tokens()
        self._threads, self._device = threads, device
        self._encoders: dict[Encoding, Encoder] = {}
        self._tokens: OrderedDict[tuple[Encoding, bytes], Floats] = OrderedDict()

    @cached_property
    def captioner(self) -> Captioner:
        return Captioner.load(self._caption, threads=self._threads, device=self._device)

    @cached_property
    def answerer(self) -> Answerer:
        return Answerer.load(self._answer, threads=self._threads, device=self._device)

    def describe(self, frame: Frame, *, region: Region | None = None, cue: str | None = None) -> Caption:
        return self.captioner.decode(self._grid(self.captioner, frame, region)[None], cue=self._words(cue))[0]

    def ask(self, frame: Frame, question: str, *, region: Region | None = None, cue: str | None = None) -> Answer:
        grid = self._grid(self.answerer, frame, region)
        return self.answerer.answer(grid, [question], cue=self._words(cue), sure=self._sure)[0]

    def _words(self, cue: str | None) -> list[str]:
        return [] if cue is None else [cue, *getattr(self._eyes, "categories", {}).get(cue, ())]

    def _grid(self, model: Captioner | Answerer, frame: Frame, region: Region | None) -> Floats:
        picture = model.prepare(frame, region)
        key = model.card.encoding, picture.tobytes()
        if key not in self._tokens:
            self._tokens[key] = self._encode(self._encoders.setdefault(key[0], model.encoder), picture)
            if len(self._tokens) > KEPT_CROPS:
                self._tokens.popitem(last=False)
        return grid_of(self._tokens[key], model.card.recipe.grid)

    def _encode(self, encoder: Encoder, picture: Picture) -> Floats:
        eyes, wanted = self._eyes, (encoder.encoding.backbone, encoder.encoding.side)
        shared = isinstance(eyes, Perception) and (eyes.card.network.backbone, eyes.card.side) == wanted
        tokens = eyes.tokens(picture) if shared else None
        return encoder.tokens(picture) if tokens is None else tokens
