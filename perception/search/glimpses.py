"""Glimpses: windows of a scene through the gated network. The search and its calibration share this."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from exgate.perception.runtime.perception import Perception
from exgate.perception.runtime.signals import Flags, Floats, Scores, cued_signals
from exgate.perception.search.boxes import cut, widened
from exgate.perception.search.guide import Survey


@dataclass(frozen=True)
class Sight:
    """One scene before a model's eyes. members: (categories, classes)."""

    eyes: Perception
    members: Flags
    context: float
    image: Image.Image
    survey: Survey

    def cue_odds(self, cue: str, *, gates: bool) -> Floats:
        """(places,): the top-down map."""
        return self.survey.gated[cue] if gates else self.survey.odds[self.eyes.card.category_index(cue)]

    def glimpse(self, places: Sequence[int], cues: Sequence[str], *, gates: bool) -> Scores:
        side = self.eyes.card.side
        boxes = widened(self.survey.windows[list(places)], self.context, *self.image.size)
        pictures = np.stack([cut(self.image, box, (side, side)) for box in boxes])
        return self.eyes.scores(pictures, cues, gates=gates, examine=False)

    def signals(self, places: Sequence[int], scores: Scores, *, gates: bool) -> dict[str, Floats]:
        """Each (places, cues): what a `Confirmation` weighs."""
        rows = [self.eyes.card.category_index(cue) for cue in scores.cues]
        guide = np.stack([self.cue_odds(cue, gates=gates)[list(places)] for cue in scores.cues], 1)
        return cued_signals(scores, self.members[rows], "gated" if gates else "masked", 0).presence | {"guide": guide}
