"""Shows held-out pictures to a gated network, and sums up how a calibrated model answers them."""

from typing import Any

import numpy as np

from exgate.perception.runtime.card import Card
from exgate.perception.runtime.decision import Decider
from exgate.perception.runtime.scorer import Scorer
from exgate.perception.runtime.signals import Flags, Floats, Scores, cued_signals, uncued_signals
from exgate.perception.training.calibration import Trials
from exgate.perception.training.clutter import Examples, cluttered
from exgate.perception.training.frozen import batch_size, on_every_core
from exgate.perception.training.recipe import Recipe
from exgate.perception.training.workspace import Workspace

FEWEST_OVERLAID = 250
ABSENT_CUES = 1  # a picture


def with_overlays(clean: Examples, recipe: Recipe) -> Examples:
    """Each picture as it is and then, where the recipe has clutter, at least once overlaid with another."""
    if not recipe.clutter:
        return clean
    count = max(len(clean), min(FEWEST_OVERLAID, 4 * len(clean))) if recipe.gates else len(clean)
    random = np.random.default_rng([recipe.seed, 2])
    blends = cluttered(clean, np.arange(count) % len(clean), random, overlaid=1, flip=False)
    return Examples(
        np.concatenate([clean.pictures, blends.pictures]), np.concatenate([clean.contents, blends.contents])
    )


def hold_trials(
    scorer: Scorer, shown: Examples, clean: int, members: Flags, recipe: Recipe, workspace: Workspace
) -> Trials:
    """The first `clean` pictures are not overlaid. `scorer` runs the saved graph, so the thresholds are its own."""
    contents, cues = shown.contents > 0, np.array(scorer.categories)
    present = contents @ members.T
    ranks = (np.random.default_rng([recipe.seed, 6]).random(present.shape) + present).argsort(1).argsort(1)
    asked = present | (ranks < ABSENT_CUES) if recipe.gates else np.zeros_like(present)

    def read(row: int) -> Floats:
        """(2 + categories, classes): the likeness, the uncued scores, and those under each cue that is asked."""
        scores = scorer(shown.pictures[row : row + 1], cues[asked[row]].tolist(), examine=False)
        gated = scores.uncued.repeat(len(cues), axis=0)
        gated[asked[row]] = scores.gated[0]
        return np.concatenate([scores.likeness, scores.uncued, gated])

    def read_all(rows: slice) -> Floats:
        return on_every_core(lambda row: read(rows.start + row), rows.stop - rows.start)

    readings = np.array(workspace.array("trials", len(shown), batch_size(shown.pictures.shape[1]), read_all))
    examined = scorer.examiner(shown.pictures) if scorer.examiner else None
    scores = Scores(tuple(scorer.categories), readings[:, 1], readings[:, 0], readings[:, 2:], examined=examined)
    return Trials(scores, contents, np.arange(len(shown)) >= clean, asked)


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
