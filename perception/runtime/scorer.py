"""Scores batches of pictures under cues, on either runtime."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from exgate.perception.data.pictures import Picture
from exgate.perception.runtime.signals import Floats, Scores

Network = Callable[[Picture, Floats, Floats, bool], Sequence[Floats]]
"""(pictures, gain, shift, with tokens) -> scores, likeness and perhaps tokens, as in `CuedNetwork`."""

PIXELS_A_PASS = 400_000  # pictures x settings x side x side: larger passes take more memory and no less time


@dataclass(frozen=True)
class Scorer:
    """gain, shift: (categories, gated channels). one_by_one: in int8, pictures in one pass would change each other."""

    network: Network
    categories: Sequence[str]
    gain: Floats
    shift: Floats
    examiner: Callable[[Picture], Floats] | None = None
    one_by_one: bool = False
    with_tokens: bool = False

    def __call__(self, pictures: Picture, cues: Sequence[str], *, gates: bool = True, examine: bool = True) -> Scores:
        """Without `gates`, only the uncued pass runs, and it stands for the gated ones."""
        rows = [self.categories.index(cue) for cue in cues] if gates else []
        gain = np.concatenate([np.ones_like(self.gain[:1]), self.gain[rows]])
        shift = np.concatenate([np.zeros_like(self.shift[:1]), self.shift[rows]])
        step = 1 if self.one_by_one else max(1, PIXELS_A_PASS // (len(gain) * pictures.shape[1] ** 2))
        batches = (pictures[start : start + step] for start in range(0, len(pictures), step))
        parts = [self.network(batch, gain, shift, self.with_tokens) for batch in batches]
        scores, likeness, *tokens = (np.concatenate(outputs, axis=1) for outputs in zip(*parts, strict=True))
        gated = scores[1:] if gates else scores.repeat(len(cues), axis=0)
        examined = self.examiner(pictures) if self.examiner and examine else None
        last_layer = tokens[0][0] if tokens and self.with_tokens else None
        return Scores(tuple(cues), scores[0], likeness[0], gated.swapaxes(0, 1), last_layer, examined)
