"""Sets probabilities and thresholds from held-out pictures, and decides how far the gates are trusted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize
from scipy.special import expit, softmax

from exgate.perception.runtime.card import RATES, Attention, Calibration, Detector, Familiarity, Logistic
from exgate.perception.runtime.decision import log_odds, presence_odds, threshold_at, thresholds_at
from exgate.perception.runtime.signals import (
    NEVER,
    Flags,
    Floats,
    Scores,
    Signals,
    class_signals,
    cued_signals,
    uncued_signals,
)
from exgate.perception.training.recipe import Recipe

GATE_SHARES = (0.25, 0.5, 0.75, 1.0)
PRIOR = 0.3  # the pull of each standardised weight towards 0, in trials
OFFSET_PRIOR = 4.0  # one over the variance of the categories' offsets
FEWEST_WINS = 8
STRANGERS = (0.05, 0.06, 0.07, 0.08)  # the default is the first that lets enough known objects through
ENOUGH_KNOWN = 0.85
MOST_CLEAN_LOSS = 0.003
SOFTNESS = 0.25  # logits


@dataclass(frozen=True)
class Trials:
    """Held-out pictures under every cue, in the order of the categories.

    contents: (pictures, classes). overlaid: (pictures,). asked: (pictures, categories), where the gated scores were
    computed; they are costly, so most cues for absent categories are left out.
    """

    scores: Scores
    contents: Flags
    overlaid: Flags
    asked: Flags

    def present(self, members: Flags) -> Flags:
        """(pictures, categories)."""
        present: Flags = self.contents @ members.T
        return present

    def right(self, signals: Signals) -> Flags:
        """(pictures, categories): whether the guess is in the picture."""
        return np.take_along_axis(self.contents, signals.guess, 1)

    def clean_objects(self) -> Flags:
        """(pictures, classes): the class of each picture that is not overlaid."""
        return self.contents & ~self.overlaid[:, None]

    def kinds(self) -> list[Flags]:
        """(pictures, 1) for the clean pictures, and for the overlaid ones if there are any."""
        return [kind[:, None] for kind in (~self.overlaid, self.overlaid) if kind.any()]


def calibrate(
    trials: Trials, members: Flags, recipe: Recipe, background: int | None, familiarity: Familiarity
) -> Calibration:
    """members: (categories, classes)."""
    everything = replace(trials, asked=np.ones_like(trials.asked))
    unfamiliar = leaving_classes_out(everything, background)
    masked = _detector(everything, unfamiliar, members, "masked")
    top = uncued_signals(trials.scores)
    return Calibration(
        false_alarms=recipe.false_alarms,
        strangers=recipe.strangers or _usual_strangers(trials, familiarity),
        familiarity=familiarity,
        uncued=fit_logistic(top.naming, trials.contents[np.arange(len(top.guess)), top.guess]),
        masked=masked,
        none=_detector(everything, unfamiliar, members, "none"),
        gated=_as_far_as_gates_help(trials, unfamiliar, members, masked, recipe.false_alarms)
        if recipe.gates
        else masked,
    )


def _usual_strangers(trials: Trials, familiarity: Familiarity) -> float:
    known = log_odds(familiarity.weighing, class_signals(trials.scores))[trials.clean_objects()]
    enough = (rate for rate in STRANGERS if (known > threshold_at(rate, familiarity.bars)).mean() >= ENOUGH_KNOWN)
    return next(enough, STRANGERS[-1])


def leaving_classes_out(trials: Trials, background: int | None) -> Trials:
    """Each clean picture as a model without its class would score it: an object that was never trained."""
    rows = ~trials.overlaid & (True if background is None else ~trials.contents[:, background])
    scores, own = trials.scores, trials.contents[rows]
    without = Scores(
        scores.cues,
        np.where(own, NEVER, scores.uncued[rows]),
        np.where(own, -1, scores.likeness[rows]),
        np.where(own[:, None], NEVER, scores.gated[rows]),
    )
    return Trials(without, own, trials.overlaid[rows], trials.asked[rows])


def _detector(trials: Trials, unfamiliar: Trials, members: Flags, attention: Attention, share: float = 0) -> Detector:
    signals = cued_signals(trials.scores, members, attention, share)
    present = trials.present(members)
    if present.all():  # one category holds every class, so left-out classes are the only pictures without it
        others = cued_signals(unfamiliar.scores, members, attention, share).presence
        inputs = {name: np.concatenate([values, others[name]]) for name, values in signals.presence.items()}
        truth = np.arange(len(present) + len(unfamiliar.contents))[:, None] < len(present)
        presence = fit_logistic(inputs, np.broadcast_to(truth, (len(truth), len(members))), balanced=True)
    else:
        presence = fit_logistic(signals.presence, present, trials.asked, balanced=True)
    odds = log_odds(presence, signals.presence)
    offsets = [_offset(odds[asked, column], present[asked, column]) for column, asked in enumerate(trials.asked.T)]
    odds += np.array(offsets, np.float32)
    absent = [trials.asked & ~present & kind for kind in trials.kinds()]
    pooled = np.max([exceeded_at_rates(odds[cases]) for cases in absent], axis=0)
    thresholds = {}
    for column, category in enumerate(trials.scores.cues):
        # One category has few trials, so it only gets a threshold of its own when it errs at twice the rate.
        own = [exceeded_at_rates(odds[cases[:, column], column], allowance=2) for cases in absent]
        thresholds[category] = tuple(np.max([pooled, *own], axis=0).tolist())
    answered = trials.asked & present & members[np.arange(len(members)), signals.guess]
    naming = fit_logistic(signals.naming, trials.right(signals), answered)
    return Detector(
        gate_share=share,
        presence=presence,
        offsets=dict(zip(trials.scores.cues, offsets, strict=True)),
        naming=naming,
        thresholds=thresholds,
    )


def _offset(odds: Floats, present: Flags) -> float:
    """What one category's log odds need added to hold at an even prior. Few trials move it little."""
    if present.all() or not present.any():
        return 0.0
    weight = min(present.sum(), (~present).sum())

    def slope(offset: float) -> float:
        surplus = expit(odds[~present] + offset).mean() - expit(-odds[present] - offset).mean()
        return float(weight * surplus + OFFSET_PRIOR * offset)

    return round(float(brentq(slope, -weight, weight)), 4)


def _as_far_as_gates_help(
    trials: Trials, unfamiliar: Trials, members: Flags, masked: Detector, false_alarms: float
) -> Detector:
    """Gates name the class, and detect the category, only where that beats masking. Each is decided by itself."""
    targets = trials.present(members)
    right = {share: trials.right(cued_signals(trials.scores, members, "gated", share)) for share in (0.0, *GATE_SHARES)}
    helpful = [
        share
        for share in GATE_SHARES
        if helps(right[share], right[0.0], targets, trials.kinds()[1:]) and _spares_clean(trials, members, share)
    ]
    share = max(helpful, key=lambda share: right[share][targets].sum(), default=0.0)
    gated = _detector(trials, unfamiliar, members, "gated", share)

    def hits(detector: Detector) -> Flags:
        signals = cued_signals(trials.scores, members, "gated", share)
        return presence_odds(detector, signals, trials.scores.cues) > thresholds_at(false_alarms, detector)

    if helps(hits(gated), hits(masked), targets, trials.kinds()):
        return gated
    return masked.model_copy(update={"gate_share": share, "naming": gated.naming}) if share else masked


def _spares_clean(trials: Trials, members: Flags, share: float) -> bool:
    """Whether clean pictures lose no more than a trifle, with a standard error to spare."""
    pictures, cues = np.nonzero(trials.present(members) & ~trials.overlaid[:, None])
    uncued, gated = trials.scores.uncued[pictures], trials.scores.gated[pictures, cues]
    before, after = (
        rightness(np.where(members[cues], scores, NEVER), trials.contents[pictures])
        for scores in (uncued, (1 - share) * uncued + share * gated)
    )
    change = after - before
    return bool(change.mean() - change.std() / np.sqrt(len(change)) >= -MOST_CLEAN_LOSS)


def rightness(scores: Floats, contents: Floats | Flags) -> Floats:
    """(pictures, classes) -> (pictures,): 1 or 0, except for close calls.

    A plain count would hang on the few answers that chance tips over.
    """
    right: Floats = (softmax(scores / SOFTNESS, axis=1) * contents).sum(1)
    return right


def helps(new: Flags, old: Flags, cases: Flags, kinds: Sequence[Flags]) -> bool:
    """No kind of picture fares worse, and the wins exceed the losses by two standard errors of a sign test."""
    wins, losses = new & ~old & cases, old & ~new & cases
    if any((wins & kind).sum() < (losses & kind).sum() for kind in kinds):
        return False
    return bool(wins.sum() - losses.sum() > max(FEWEST_WINS, 2 * np.sqrt(wins.sum() + losses.sum())))


def exceeded_at_rates(values: Floats, *, floor: float = 0, allowance: float = 1) -> tuple[float, ...]:
    """What `values` exceed at each of `RATES`. The floor of even odds keeps `seen` likelier than not."""
    if not values.size:
        return (floor,) * len(RATES)
    # With n values, a new one exceeds the k-th largest with probability k / (n + 1): Weibull's positions.
    levels = np.quantile(values, 1 - np.minimum(1, allowance * np.array(RATES)), method="weibull")
    return tuple(np.maximum(levels, floor).astype(float).round(5).tolist())


def fit_logistic(
    signals: Mapping[str, Floats], truth: Flags, cases: Flags | None = None, *, balanced: bool = False
) -> Logistic:
    """Logistic regression. `balanced` weighs the two outcomes equally, which gives the odds at an even prior."""
    cases = np.ones_like(truth) if cases is None else cases
    if not cases.any():
        return Logistic()
    inputs = np.stack([values[cases] for values in signals.values()], axis=1).astype(float)
    truth = truth[cases]
    mean, spread = inputs.mean(0), inputs.std(0) + 1e-3
    design = np.column_stack([(inputs - mean) / spread, np.ones(len(inputs))])
    counts = np.where(truth, truth.sum(), (~truth).sum())
    weight = len(truth) / (2 * counts) if balanced else np.ones(len(truth))
    # Platt's targets stop a small, separable set from giving certainty.
    target = np.where(truth, (counts + 1) / (counts + 2), 1 / (counts + 2))

    def cost(coefficients: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        odds, slopes = design @ coefficients, np.append(coefficients[:-1], 0)
        loss = weight @ (np.logaddexp(0, odds) - target * odds) + PRIOR / 2 * slopes @ slopes
        return loss, design.T @ (weight * (expit(odds) - target)) + PRIOR * slopes

    *slopes, bias = minimize(cost, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B").x
    weights = np.array(slopes) / spread
    return Logistic(bias=bias - weights @ mean, weights=dict(zip(signals, weights.tolist(), strict=True)))
