"""Shows held-out pictures to a gated network, and sums up how a calibrated model answers them."""

from typing import Any

import numpy as np
import torch

from exgate.perception.runtime.card import Card
from exgate.perception.runtime.decision import Decider
from exgate.perception.runtime.onnx_network import OnnxExaminer
from exgate.perception.runtime.signals import Flags, Scores, cued_signals, uncued_signals
from exgate.perception.training.calibration import Trials
from exgate.perception.training.clutter import Examples, cluttered
from exgate.perception.training.recipe import Recipe
from exgate.perception.training.staged import Staged

FEWEST_OVERLAID = 250
ABSENT_CUES = 1  # a picture


def hold_trials(
    staged: Staged, clean: Examples, members: Flags, recipe: Recipe, examiner: OnnxExaminer | None
) -> Trials:
    """Each picture as it is and, where the recipe has clutter, at least once overlaid with another."""
    random, gates = np.random.default_rng([recipe.seed, 2]), recipe.gates
    shown = clean
    if recipe.clutter:
        count = max(len(clean), min(FEWEST_OVERLAID, 4 * len(clean))) if gates else len(clean)
        blends = cluttered(clean, np.arange(count) % len(clean), random, overlaid=1, flip=False)
        shown = Examples(*(np.concatenate([vars(clean)[part], vars(blends)[part]]) for part in vars(clean)))
    contents = shown.contents > 0
    present = contents @ members.T
    ranks = (random.random(present.shape) + present).argsort(1).argsort(1)
    asked = present | (ranks < ABSENT_CUES) if gates else np.zeros_like(present)

    below = staged.below("validation", len(shown), lambda rows: shown.pictures[rows])
    rows, cues = np.nonzero(np.column_stack([np.ones(len(shown), bool), asked]))
    weights = torch.eye(len(members) + 1)[:, 1:]  # the first row is no cue
    readings = staged.above("trials", below, rows, weights[cues])
    uncued, likeness = readings[cues == 0].swapaxes(0, 1)
    gated = uncued[:, None].repeat(len(members), axis=1)
    gated[asked] = readings[cues > 0, 0]
    examined = examiner(shown.pictures) if examiner else None
    scores = Scores(tuple(staged.gated.categories), uncued, likeness, gated, examined=examined)
    return Trials(scores, contents, np.arange(len(shown)) >= len(clean), asked)


def summarise(card: Card, trials: Trials) -> dict[str, Any]:
    """Fractions, for clean and overlaid pictures. The same pictures set the thresholds, so `eval` is the real test."""
    decider = Decider(card)
    gates = card.calibration.gated.uses_gates
    decisions = decider.cued(trials.scores, "gated")
    masked = cued_signals(trials.scores, decider.members, "masked", 0)
    present = trials.present(decider.members)
    top = uncued_signals(trials.scores).guess

    def share(flags: Flags, cases: Flags) -> float | None:
        return round(float(flags[cases].mean()), 4) if cases.any() else None

    return {
        name: {
            "pictures": int(kind.sum()),
            "uncued": share(trials.contents[np.arange(len(top)), top] / trials.contents.sum(1), kind[:, 0]),
            "masked": share(trials.right(masked), present & kind),
            "gated": share(np.take_along_axis(trials.contents, decisions.guess, 1), present & kind),
            "targets_seen": share(decisions.seen, present & kind),
            "false_alarms": share(decisions.seen, ~present & kind & (trials.asked | (not gates))),
        }
        for name, kind in zip(("clean", "overlaid"), trials.kinds(), strict=False)
    }
