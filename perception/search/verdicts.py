"""What one glimpse shows, and what a search that confirmed nothing may say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from exgate.perception.percept import Percept
from exgate.perception.runtime.decision import log_odds, sigmoid, threshold_at
from exgate.perception.runtime.perception import NOTICED
from exgate.perception.search.card import GuideCard
from exgate.perception.search.glimpses import Sight
from exgate.perception.search.results import Glimpse


@dataclass(frozen=True)
class Verdict:
    """`percept` is what the glimpse gives if it is confirmed. `odds` are the log odds of its `probability`."""

    glimpse: Glimpse
    percept: Percept
    odds: float

    def unknown(self) -> Percept:
        """With no cue, not even the category is claimed."""
        percept = replace(self.percept, status="unknown", label=None, confidence=self.glimpse.probability)
        return percept if percept.cue else replace(percept, category=None, presence=None)


def examine(sight: Sight, place: int, cue: str | None, card: GuideCard, false_alarms: float, *, gates: bool) -> Verdict:
    """With no cue every category may answer, so an answer must also be as sure as `NOTICED`."""
    eyes = sight.eyes
    asked, gates = (list(eyes.categories), False) if cue is None else ([cue], gates)
    test = card.gated if gates else card.masked
    scores = sight.glimpse([place], asked, gates=gates)
    odds = log_odds(test.window, sight.signals([place], scores, gates=gates))[0]
    best = int(odds.argmax())
    decisions = eyes.decide(scores, "gated" if gates else "masked")
    guess = eyes.classes[decisions.guess[0, best]]
    probability, presence = float(sigmoid(odds)[best]), float(sigmoid(log_odds(test.scene, {"odds": odds}))[best])
    confidence = probability * float(decisions.named[0, best] / decisions.presence[0, best])
    confirmed = odds[best] > threshold_at(false_alarms, test.thresholds) and (cue or probability >= NOTICED)
    left, top, right, bottom = (round(float(edge), 1) for edge in sight.survey.windows[place])
    box = (left, top, right, bottom)
    return Verdict(
        Glimpse(box, cue, asked[best], guess, probability, bool(confirmed)),
        Percept("seen", guess, asked[best], confidence, box, cue, presence, guess),
        float(odds[best]),
    )


def not_found(verdicts: Sequence[Verdict], cue: str | None, *, unfinished: bool) -> Percept:
    """A search that had nowhere to look, or ran out of glimpses with likely places left, proves nothing."""
    best = max(verdicts, key=lambda verdict: verdict.odds, default=None)
    presence = best.percept.presence or 0.0 if best else 0.5
    if best is None or (unfinished and presence <= 0.5):
        return Percept("unknown", None, cue, 0.5, None, cue, 0.5 if cue else None)
    if presence > 0.5:
        return best.unknown()
    return Percept("absent", None, cue, 1 - presence, None, cue, presence if cue else None)
