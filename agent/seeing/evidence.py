"""Combines the looks at a place into a belief that a category is there."""

import math
from collections import OrderedDict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from exgate.agent.seeing.eyes import Look
from exgate.agent.settings import Settings
from exgate.perception.percept import Percept
from exgate.symbolic import Engine, Fact

WINDOW = 16  # looks kept for a belief, so that it follows a place that changes
MOST_BELIEFS = 10_000
LEAST_DOUBT = 1e-6  # no probability comes closer than this to 0 or 1


def combine(ratios: Sequence[float], prior: float, correlation: float) -> float:
    """The probability after looks with these log likelihood ratios.

    n looks whose errors have the correlation r carry as much as n / (1 + (n - 1) r) independent ones.
    """
    evidence = math.fsum(ratios) / (1 + (len(ratios) - 1) * correlation)
    return _bounded((1 + math.tanh((logit(prior) + evidence) / 2)) / 2)


def log_likelihood_ratio(percept: Percept, cue_bias: float) -> float:
    """How much likelier this answer is with its category there than without."""
    if percept.presence is not None:
        return logit(percept.presence)
    if percept.status == "unknown":
        return 0.0
    confidence = _bounded(percept.confidence)
    if percept.status == "absent":
        return min(0.0, -logit(confidence))
    if percept.cue is None:
        return max(0.0, logit(confidence))
    return max(0.0, math.log(confidence / cue_bias))


def logit(probability: float) -> float:
    probability = _bounded(probability)
    return math.log(probability / (1 - probability))


def _bounded(probability: float) -> float:
    return min(max(probability, LEAST_DOUBT), 1 - LEAST_DOUBT)


class _Clue(NamedTuple):
    ratio: float
    label: str | None
    fingerprint: int | None


@dataclass
class _Tally:
    cued: bool
    looks: int = 0
    clues: deque[_Clue] = field(default_factory=lambda: deque(maxlen=WINDOW))

    def label(self) -> str | None:
        votes: dict[str, float] = {}
        for clue in self.clues:
            if clue.label is not None:
                votes[clue.label] = votes.get(clue.label, 0) + combine([clue.ratio], 0.5, 0)
        return max(votes, key=votes.__getitem__, default=None)


class Evidence:
    """Keeps one `belief` fact for each place and category. A rule that removes one starts it afresh."""

    def __init__(self, engine: Engine, settings: Settings) -> None:
        self._engine = engine
        self._settings = settings
        self._tallies: OrderedDict[tuple[str, str], _Tally] = OrderedDict()
        self._latest: Look | None = None

    def weigh(self, look: Look) -> None:
        if self._is_frozen(look):
            return
        self._latest = look
        if not look.place:
            return
        for category, percept in self._strongest(look.percepts).items():
            ratio = log_likelihood_ratio(percept, self._settings.cue_bias)
            clue = _Clue(ratio, percept.label or percept.guess, look.fingerprint)
            self._count(look, category, clue, cued=percept.cue is not None)
        while len(self._tallies) > MOST_BELIEFS:
            if belief := self._belief(*self._tallies.popitem(last=False)[0]):
                self._engine.remove(belief)

    def _is_frozen(self, look: Look) -> bool:
        """The last frame again, after the robot has moved, shows nothing of the new place."""
        latest = self._latest
        if latest is None or look.fingerprint is None:
            return False
        return look.fingerprint == latest.fingerprint and look.place != latest.place

    def _strongest(self, percepts: Sequence[Percept]) -> dict[str, Percept]:
        """One percept for each category, since all of them come from the same pixels. A cued one comes first."""
        bias = self._settings.cue_bias
        ranked = sorted(percepts, key=lambda percept: (percept.cue is not None, log_likelihood_ratio(percept, bias)))
        return {category: percept for percept in ranked if (category := percept.category or percept.cue)}

    def _count(self, look: Look, category: str, clue: _Clue, *, cued: bool) -> None:
        key = (look.place, category)
        belief = self._belief(*key)
        tally = self._tallies.get(key) if belief else None
        # Uncued percepts come only when they are positive, so they cannot be pooled with looks that may say no.
        if tally is None or (cued and not tally.cued):
            tally = self._tallies[key] = _Tally(cued)
        repeated = clue.fingerprint is not None and any(clue.fingerprint == old.fingerprint for old in tally.clues)
        if repeated or cued != tally.cued:
            return
        tally.looks += 1
        tally.clues.append(clue)
        self._tallies.move_to_end(key)
        probability = combine([old.ratio for old in tally.clues], self._settings.prior, self._settings.correlation)
        slots = {"probability": probability, "label": tally.label(), "looks": tally.looks, "cued": cued}
        if belief:
            self._engine.change(belief, tick=look.tick, **slots)
        else:
            self._engine.add("belief", place=look.place, category=category, tick=look.tick, **slots)

    def _belief(self, place: str, category: str) -> Fact | None:
        beliefs = self._engine.facts("belief", place=place, category=category)
        return next(filter(self._engine.is_added, beliefs), None)
