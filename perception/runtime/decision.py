"""From scores to `seen`, `absent` or `unknown`. Both runtimes and the calibration share it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from exgate.errors import InputError
from exgate.perception.runtime.card import RATES, Attention, Card, Detector, Logistic
from exgate.perception.runtime.signals import (
    NEVER,
    Flags,
    Floats,
    Scores,
    Signals,
    class_signals,
    cued_signals,
    membership,
    uncued_signals,
)


@dataclass(frozen=True)
class Decisions:
    """Arrays of one shape, with the meanings of `Percept`'s fields. What is neither seen nor unknown is absent.

    guess: a class index. familiarity: of the picture as that class; below the bar, the answer is `unknown`.
    named: the probability that the guess is right, whatever the status.
    """

    seen: Flags
    unknown: Flags
    guess: NDArray[np.intp]
    confidence: Floats
    presence: Floats
    familiarity: Floats
    named: Floats


class Decider:
    """A card's calibration, at chosen error rates."""

    def __init__(self, card: Card, false_alarms: float | None = None, strangers: float | None = None) -> None:
        self.card = card
        self.members = membership(card.classes, card.categories)
        calibration = card.calibration
        false_alarms = checked_rate("false alarms", false_alarms, calibration.false_alarms)
        self._detectors = {"gated": calibration.gated, "masked": calibration.masked, "none": calibration.none}
        self._thresholds = {name: thresholds_at(false_alarms, detector) for name, detector in self._detectors.items()}
        strangers = checked_rate("strangers", strangers, calibration.strangers, most=1)
        self._bar = -np.inf if strangers == 1 else threshold_at(strangers, calibration.familiarity.bars)
        self._background = card.classes.index(card.background) if card.background in card.classes else -1

    def cued(self, scores: Scores, attention: Attention) -> Decisions:
        """Each (pictures, cues)."""
        rows = [self.card.category_index(cue) for cue in scores.cues]
        detector = self._detectors[attention]
        signals = cued_signals(scores, self.members[rows], attention, detector.gate_share)
        odds = presence_odds(detector, signals, scores.cues)
        presence = sigmoid(odds)
        there = (odds > 0) & self.members[rows, signals.guess]
        familiarity = np.take_along_axis(self._familiarity(scores), signals.guess, 1)
        seen = there & (odds > self._thresholds[attention][rows]) & (familiarity > self._bar)
        named = presence * sigmoid(log_odds(detector.naming, signals.naming))
        confidence = np.where(seen, named, np.where(there, presence, 1 - presence))
        return Decisions(seen, there & ~seen, signals.guess, confidence, presence, familiarity, named)

    def uncued(self, scores: Scores) -> Decisions:
        """Each (pictures,). `presence` is that of the top class."""
        signals = uncued_signals(scores)
        right = sigmoid(log_odds(self.card.calibration.uncued, signals.naming))
        there = signals.guess != self._background
        familiarity = self._familiarity(scores)[np.arange(len(there)), signals.guess]
        seen = there & (familiarity > self._bar)
        return Decisions(seen, there & ~seen, signals.guess, right, right, familiarity, right)

    def _familiarity(self, scores: Scores) -> Floats:
        """(pictures, classes). Nothing is familiar where a model's examiner was not asked."""
        familiarity = self.card.calibration.familiarity
        if familiarity.needs_examiner and scores.examined is None:
            return np.full_like(scores.uncued, NEVER)
        return log_odds(familiarity.weighing, class_signals(scores))


def presence_odds(detector: Detector, signals: Signals, cues: Sequence[str]) -> Floats:
    """(pictures, cues) log odds."""
    offsets = np.array([detector.offsets.get(cue, 0) for cue in cues], np.float32)
    return log_odds(detector.presence, signals.presence) + offsets


def thresholds_at(false_alarms: float, detector: Detector) -> Floats:
    """(categories,) log odds of presence."""
    return np.array([threshold_at(false_alarms, listed) for listed in detector.thresholds.values()], np.float32)


def log_odds(logistic: Logistic, signals: Mapping[str, Floats]) -> Floats:
    total = np.full(next(iter(signals.values())).shape, logistic.bias, np.float32)
    for name, weight in logistic.weights.items():
        if name not in signals:
            raise InputError(f"the model's card is damaged: it weighs an unknown signal '{name}'.")
        total += weight * signals[name]
    return total


def sigmoid(odds: Floats) -> Floats:
    """Never quite 0 or 1, so that a probability can be turned back into odds."""
    probability: Floats = 1 / (1 + np.exp(-odds.clip(-13, 13)))
    return probability


def threshold_at(rate: float, thresholds: Sequence[float]) -> float:
    return float(np.interp(np.log(rate), np.log(RATES), thresholds))


def checked_rate(name: str, given: float | None, default: float, most: float = RATES[-1]) -> float:
    if given is not None and not RATES[0] <= given <= most:
        raise InputError(f"the rate of {name} is a fraction from {RATES[0]} to {most}, such as 0.02, not {given}.")
    return default if given is None else given
