"""Glimpses: windows of a scene through the gated network. The search and its calibration share this."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from exgate.perception.data.resampling import resampled
from exgate.perception.runtime.perception import Perception
from exgate.perception.runtime.signals import NEVER, SUREST, Flags, Floats, Scores, cued_signals
from exgate.perception.search.boxes import widened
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
        pictures = np.stack([resampled(self.image, (side, side), box) for box in boxes])
        return self.eyes.scores(pictures, cues, gates=gates)

    def signals(self, places: Sequence[int], scores: Scores, *, gates: bool) -> dict[str, Floats]:
        """Each (places, cues): what a `Confirmation` weighs."""
        rows = [self.eyes.card.category_index(cue) for cue in scores.cues]
        guide = np.stack([self.cue_odds(cue, gates=gates)[list(places)] for cue in scores.cues], 1)
        signals = cued_signals(scores, self.members[rows], "gated" if gates else "masked", 0).presence
        if scores.examined is not None:
            signals["examiner"] = _against_all_else(scores.examined, self.members[rows])
        return signals | {"guide": guide}


def _against_all_else(examined: Floats, cued: Flags) -> Floats:
    """(places, cues): the examiner's log odds of the cued classes, against the other classes and strangers."""
    inside, outside = (np.logaddexp.reduce(np.where(side, examined[:, None], NEVER), 2) for side in (cued, ~cued))
    odds: Floats = (inside - np.logaddexp(outside, 0)).clip(-SUREST, SUREST)
    return odds
