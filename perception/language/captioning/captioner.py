"""Runs a saved captioner."""

import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from exgate.errors import InputError
from exgate.perception.data.pictures import Frame
from exgate.perception.data.regions import Region
from exgate.perception.language.captioning.beam import Sentence, beam_search
from exgate.perception.language.cards import CaptionCard
from exgate.perception.language.reader import STRENGTH, Cue, Reader
from exgate.perception.language.words import Vocabulary, join_words
from exgate.perception.runtime.folder import SHIPPED, STEP_GRAPH_FILE
from exgate.perception.runtime.onnx_network import OnnxGraph
from exgate.perception.runtime.signals import Floats

SHELF = SHIPPED / "caption"
BEAMS = 5
MOST_BEAMS = 100
BONUS = 0.3  # log odds for each word, against beam search's liking for short sentences
BATCH = 64


@dataclass(frozen=True)
class Caption:
    text: str
    confidence: float
    """The geometric mean of its words' probabilities. It is no measure of truth."""
    familiar: bool
    """Whether the picture is of a kind that the model was trained on. If not, expect inventions."""
    words: tuple[str, ...] = field(repr=False)
    attention: Floats = field(repr=False, compare=False)
    """(words, rows, columns): where it looked for each word."""
    model: str = field(repr=False)


class Captioner(Reader[CaptionCard]):
    shelf, shipped, schema = SHELF, "flickr8k", CaptionCard

    def __init__(self, folder: Path, threads: int | None = None, device: str | None = None) -> None:
        super().__init__(folder, threads, device)
        self.vocabulary = Vocabulary(self.card.words)
        self._step_graph = OnnxGraph(folder, threads, device, STEP_GRAPH_FILE)

    @property
    def cue_words(self) -> Sequence[str]:
        return self.vocabulary.words

    def describe(
        self,
        frame: Frame,
        *,
        region: Region | None = None,
        cue: Cue = None,
        strength: float = STRENGTH,
        beams: int = BEAMS,
    ) -> Caption:
        """`region` crops the frame. A `cue`, one word or several, draws attention to the cells that look like it."""
        return self.decode(self.grid(frame, region)[None], cue=cue, strength=strength, beams=beams)[0]

    def describe_all(self, frames: Iterable[Frame], *, beams: int = BEAMS) -> Iterator[Caption]:
        """The same captions as `describe` gives, sooner: pictures share the cores, and the search goes in batches."""
        for caption in self.try_all(frames, beams=beams):
            if isinstance(caption, InputError):
                raise caption
            yield caption

    def try_all(
        self, frames: Iterable[Frame], *, region: Region | None = None, cue: Cue = None, beams: int = BEAMS
    ) -> Iterator[Caption | InputError]:
        """As `describe_all`, but a picture that cannot be used gives its error, and the others go on."""

        def attempt(frame: Frame) -> Floats | InputError:
            try:
                return self.grid(frame, region)
            except InputError as error:
                return error

        self.encoder.open()
        waiting = iter(frames)
        with ThreadPoolExecutor(self.encoder.lanes) as pool:
            while batch := list(pool.map(attempt, islice(waiting, BATCH))):
                grids = [grid for grid in batch if not isinstance(grid, InputError)]
                captions = iter(self.decode(np.stack(grids), cue=cue, beams=beams) if grids else ())
                yield from (grid if isinstance(grid, InputError) else next(captions) for grid in batch)

    def decode(
        self, grids: Floats, *, cue: Cue = None, strength: float = STRENGTH, beams: int = BEAMS, bonus: float = BONUS
    ) -> list[Caption]:
        """grids: a stack of what `grid` gives."""
        if not 1 <= beams <= MOST_BEAMS:
            raise InputError(f"a search has 1 to {MOST_BEAMS} beams, not {beams}.")
        *scene, hidden, memory = self._graph.run(grids=grids.astype(np.float32), **self._steering(cue, strength))
        sentences = beam_search(self._step, scene, [hidden, memory], beams, self.card.longest, bonus)
        return list(map(self._caption, sentences, self.familiar(grids).tolist()))

    def _caption(self, sentence: Sentence, familiar: bool) -> Caption:
        words = tuple(self.vocabulary.words[word] for word in sentence.words)
        confidence = math.exp(sentence.likelihood / (len(words) + 1))
        return Caption(join_words(words), confidence, familiar, words, self._squares(sentence.attention), self.name)

    def _step(self, scene: Sequence[Floats], words: NDArray[np.int64], states: Sequence[Floats]) -> list[Floats]:
        (cells, keys, prior), (hidden, memory) = scene, states
        return self._step_graph.run(cells=cells, keys=keys, prior=prior, words=words, hidden=hidden, memory=memory)
