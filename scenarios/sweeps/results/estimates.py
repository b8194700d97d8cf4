"""Estimates with 95% intervals. The seed is the unit, since the events of one run are not independent.

Each estimate is linearised: it carries every seed's influence on it. Its variance is that of the influences' mean, and
the difference of two estimates on the same seeds has the differences of their influences.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Values: TypeAlias = NDArray[np.float64]

_NORMAL = NormalDist()
_Z = _NORMAL.inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    value: float
    influence: Values
    slack: float = 0.0
    """The variance of half an event, which keeps an interval open when no event was counted."""
    trials: float | None = None
    """For a rate: of how many."""
    is_ratio: bool = False
    """Its interval is then made for the logarithm, and so stays above 0."""

    @property
    def variance(self) -> float:
        return float(self.influence.var(ddof=1)) / len(self.influence)

    def interval(self) -> tuple[float, float] | None:
        if (count := len(self.influence)) < 2:
            return None
        if self.trials is None:
            reach = t_quantile(count - 1) * math.sqrt(self.variance + self.slack)
            if self.is_ratio:
                factor = math.exp(min(reach / self.value, 100))
                return self.value / factor, self.value * factor
            return self.value - reach, self.value + reach
        # Wilson's interval, for as many independent trials as would give this variance.
        rate, spread = self.value, self.value * (1 - self.value)
        weight = _Z**2 * max(1 / self.trials, self.variance / spread if spread and self.trials > count else 0)
        middle, reach = (rate + weight / 2) / (1 + weight), math.sqrt(weight * spread + weight**2 / 4) / (1 + weight)
        return min(rate, max(0, middle - reach)), max(rate, min(1, middle + reach))


def mean(values: Values) -> Estimate | None:
    return Estimate(float(values.mean()), values - values.mean()) if len(values) else None


def ratio(parts: Values, wholes: Values) -> Estimate | None:
    """Of the totals."""
    if not wholes.sum():
        return None
    value = float(parts.sum() / wholes.sum())
    return Estimate(value, (parts - value * wholes) / wholes.mean(), is_ratio=value > 0)


def rate(events: Values, trials: Values) -> Estimate | None:
    total, pooled = float(trials.sum()), ratio(events, trials)
    if pooled is None or not 0 <= pooled.value <= 1:
        return pooled
    return Estimate(pooled.value, pooled.influence, 0.5 / total**2, total)


def d_prime(hits: Values, targets: Values, false_alarms: Values, lures: Values) -> Estimate | None:
    """z(hit rate) - z(false-alarm rate). Each rate gets half an event and one trial more, which keeps it finite."""
    if not targets.sum() or not lures.sum() or hits.sum() > targets.sum() or false_alarms.sum() > lures.sum():
        return None
    return difference(_z_score(hits, targets), _z_score(false_alarms, lures))


def difference(one: Estimate, other: Estimate) -> Estimate:
    return Estimate(one.value - other.value, one.influence - other.influence, one.slack + other.slack)


def gap(one: Estimate, other: Estimate) -> dict[str, Any]:
    """The difference, as `as_json`. That of two rates stays within -1 and 1."""
    result = as_json(difference(one, other))
    if one.trials and other.trials and result["low"] is not None:
        result |= {"low": max(result["low"], -1.0), "high": min(result["high"], 1.0)}
    return result


def quotient(one: Estimate, other: Estimate) -> dict[str, Any]:
    """As `as_json`. Both must be above 0."""
    if min(one.value, other.value) <= 0:
        return as_json(None)
    value = one.value / other.value
    influence, slack = one.influence - value * other.influence, one.slack + value**2 * other.slack
    return as_json(Estimate(value, influence / other.value, slack / other.value**2, is_ratio=True))


def as_json(estimate: Estimate | None) -> dict[str, Any]:
    if estimate is None:
        return {"value": None, "low": None, "high": None, "n": 0}
    low, high = estimate.interval() or (None, None)
    return {"value": estimate.value, "low": low, "high": high, "n": len(estimate.influence)}


def t_quantile(freedom: int) -> float:
    """Student's 97.5% point, to three digits: the series of Cornish and Fisher, beyond the two closed forms."""
    if freedom <= 2:
        return math.tan(0.475 * math.pi) if freedom == 1 else 0.95 / math.sqrt(2 * 0.975 * 0.025)
    terms = (
        _Z,
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
        (79 * _Z**9 + 776 * _Z**7 + 1482 * _Z**5 - 1920 * _Z**3 - 945 * _Z) / 92160,
    )
    return float(sum(term / freedom**power for power, term in enumerate(terms)))


def _z_score(events: Values, trials: Values) -> Estimate:
    total = float(trials.sum()) + 1
    share = (float(events.sum()) + 0.5) / total
    score = _NORMAL.inv_cdf(share)
    slope = 1 / (total * _NORMAL.pdf(score))
    return Estimate(score, (events - share * trials) * len(trials) * slope, 0.5 * slope**2)
