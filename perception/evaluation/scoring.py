"""Turns one condition's answers into its figures."""

import numpy as np

from exgate.perception.evaluation import metrics
from exgate.perception.evaluation.answers import Answers
from exgate.perception.evaluation.metrics import Estimate, Flags, Integers, Numbers, proportion
from exgate.perception.evaluation.report import Calibration, ConditionReport, Cued, Naming, NoCue, Separation
from exgate.perception.evaluation.subjects import UNKNOWN
from exgate.perception.evaluation.trials import Trials
from exgate.perception.runtime.decision import Decisions

FIXED_RATES = np.array([0.01, 0.02, 0.05])
CURVE_RATES = np.geomspace(0.001, 1, 31)


def score_condition(trials: Trials, answers: Answers, members: Flags) -> ConditionReport:
    related = (members.T @ members) | np.eye(members.shape[1], dtype=bool)
    methods = {method: _cued(trials, decisions, related) for method, decisions in answers.cued.items()}
    return ConditionReport(methods, _no_cue(trials, answers.no_cue, related), _gain(trials, answers))


def _cued(trials: Trials, decisions: Decisions, related: Flags) -> Cued:
    known, seen = trials.label != UNKNOWN, decisions.seen
    # `seen` claims the class, `unknown` that something of the category is there, and `absent` that nothing is.
    claim_holds = np.where(seen, decisions.guess == trials.label, decisions.unknown == trials.right)
    return Cued(
        right_cue=_naming(trials, decisions, trials.right, related),
        wrong_cue=_naming(trials, decisions, trials.wrong, related),
        detection=_separation(decisions.presence[known], trials.right[known], trials.picture[known]),
        d_prime=metrics.d_prime(seen[trials.right], seen[trials.wrong]),
        calibration=_calibration(decisions.confidence[known], claim_holds[known], trials.picture[known]),
        unknown_rejected=proportion(~seen[~known]),
    )


def _no_cue(trials: Trials, decisions: Decisions, related: Flags) -> NoCue:
    first = np.diff(trials.picture, prepend=-1) != 0
    known = first & (trials.label != UNKNOWN)
    # Either object of an overlaid pair is a true answer when nothing was asked.
    true = (decisions.guess == trials.label) | (decisions.guess == trials.partner_label)
    return NoCue(
        naming=_naming(trials, decisions, known, related),
        calibration=_calibration(decisions.confidence[known], true[known], trials.picture[known]),
        unknown_rejected=proportion(~decisions.seen[first & ~known]),
        known_kept=_separation(decisions.familiarity[first], known[first], trials.picture[first]),
    )


def _gain(trials: Trials, answers: Answers) -> Estimate | None:
    if not trials.right.any():
        return None
    gated, masked = ((answers.cued[method].guess == trials.label)[trials.right] for method in ("gated", "masked"))
    difference = gated.astype(float) - masked
    return metrics.bootstrap(lambda weights: difference @ weights / weights.sum(), trials.picture[trials.right])[0]


def _naming(trials: Trials, decisions: Decisions, chosen: Flags, related: Flags) -> Naming:
    guess, label = decisions.guess[chosen], trials.label[chosen]
    return Naming(
        len(label), proportion(guess == label), proportion(related[guess, label]), proportion(decisions.seen[chosen])
    )


def _separation(scores: Numbers, present: Flags, pictures: Integers) -> Separation | None:
    if present.all() or not present.any():
        return None
    roc = metrics.Roc(scores, present)
    area, *hits = metrics.bootstrap(lambda weights: roc.summary(FIXED_RATES, weights), pictures)
    count = int(present.sum())
    return Separation(
        auroc=area,
        hits_at={
            f"{rate:g}": metrics.no_narrower_than_wilson(share, count)
            for rate, share in zip(FIXED_RATES, hits, strict=True)
        },
        curve=list(zip(CURVE_RATES.round(5).tolist(), roc.summary(CURVE_RATES)[1:].round(5).tolist(), strict=True)),
    )


def _calibration(confidence: Numbers, right: Flags, pictures: Integers) -> Calibration:
    reliability = metrics.Reliability(confidence, right)
    return Calibration(metrics.bootstrap(reliability.error, pictures)[0], reliability.bins())
