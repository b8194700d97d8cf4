"""Searches held-out scenes, to learn when a glimpse confirms a target, and whether the gates help."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from exgate.perception.runtime.decision import log_odds, threshold_at
from exgate.perception.runtime.perception import Perception
from exgate.perception.runtime.signals import Flags, Floats, membership
from exgate.perception.search.boxes import points_at
from exgate.perception.search.card import Confirmation, GuideCard, checksum
from exgate.perception.search.glimpses import Sight
from exgate.perception.search.guide import Guide
from exgate.perception.search.priority import Scan
from exgate.perception.search.scenes import Scene
from exgate.perception.search.searcher import BUDGET
from exgate.perception.search.training.lesson import Lesson, Supervision
from exgate.perception.training.calibration import exceeded_at_rates, fit_logistic, helps
from exgate.perception.training.loop import Progress

LOWEST_FLOOR = -3.0  # of the guide's log odds
LOST = 0.02  # the share of confirmations that the floor may cost
FEWEST_ABSENT = 20


@dataclass(frozen=True)
class Rehearsal:
    """A trial is one cue in one scene. present: (trials,). All else is (glimpses,), or signals of that shape.

    `known` is false where a scene's labels cannot tell whether the glimpse was `right`.
    """

    present: Flags
    trial: NDArray[np.intp]
    right: Flags
    known: Flags
    masked: dict[str, Floats]
    gated: dict[str, Floats]

    def best(self, odds: Floats, among: Flags | bool = True) -> Floats:
        """(trials,): the highest odds of those glimpses."""
        highest = np.full(len(self.present), -np.inf, np.float32)
        np.maximum.at(highest, self.trial, np.where(among, odds, -np.inf))
        return highest

    def confirmation(self, signals: dict[str, Floats]) -> Confirmation:
        window = fit_logistic(signals, self.right, self.known)
        odds = log_odds(window, signals)
        found, mistaken = self.best(odds)[self.present], self.best(odds)[~self.present]
        if len(mistaken) < FEWEST_ABSENT:  # nearly every scene has every category, so its other places stand in
            mistaken = self.best(odds, self.known & ~self.right).clip(odds.min())
        best = np.concatenate([found, mistaken])
        scene = fit_logistic({"odds": best}, np.arange(len(best)) < len(found), balanced=True)
        confirmed = signals["guide"][self.right & (odds > 0)]
        floor = max(LOWEST_FLOOR, float(np.quantile(confirmed, LOST))) if len(confirmed) else LOWEST_FLOOR
        return Confirmation(window=window, thresholds=exceeded_at_rates(mistaken), scene=scene, floor=min(floor, -1))

    def outcomes(self, test: Confirmation, signals: dict[str, Floats], false_alarms: float) -> tuple[Flags, Flags]:
        """Each (trials,): whether a target was confirmed, and whether anything was."""
        odds, threshold = log_odds(test.window, signals), threshold_at(false_alarms, test.thresholds)
        return self.best(odds, self.right | ~self.known) > threshold, self.best(odds) > threshold


def calibrate_guide(
    folder: Path,
    size: tuple[int, int],
    context: float,
    held_out: Sequence[Scene],
    lesson: Lesson,
    supervision: Supervision,
    progress: Progress,
) -> GuideCard:
    """The card for the model and the guide's graph that are in the folder."""
    threads, rate = torch.get_num_threads(), lesson.false_alarms
    eyes = Perception.load(folder, threads=threads)
    guide = Guide(folder, size, list(eyes.categories), threads, None)
    gates = eyes.card.training.get("recipe", {}).get("gates", True)
    trials = rehearse(eyes, guide, context, held_out, progress, gates=gates)
    masked, gated = trials.confirmation(trials.masked), trials.confirmation(trials.gated)
    outcomes = trials.outcomes(masked, trials.masked, rate), trials.outcomes(gated, trials.gated, rate)
    gates_help = helps(outcomes[1][0], outcomes[0][0], trials.present, [trials.present])
    hits, alarms = outcomes[gates_help]
    training = {
        "learnt_from": supervision,
        "lesson": lesson.model_dump(exclude={"learn_from", "false_alarms"}),
        "held_out": len(held_out),
        "hits": _share(hits[trials.present]),
        "false_alarms": _share(alarms[~trials.present]),
    }
    return GuideCard(
        model=checksum(folder),
        size=size,
        context=context,
        false_alarms=rate,
        masked=masked,
        gated=gated,
        gates_help=gates_help,
        training=training,
    )


def rehearse(
    eyes: Perception, guide: Guide, context: float, scenes: Sequence[Scene], progress: Progress, *, gates: bool
) -> Rehearsal:
    """The scenes' labels index the model's classes. Without `gates`, only the guide's own are tried."""
    members, cues = membership(eyes.classes, eyes.categories), list(eyes.categories)
    present: list[bool] = []
    parts: list[tuple[Any, ...]] = []
    for number, scene in enumerate(scenes):
        image = Image.fromarray(scene.read())
        sight = Sight(eyes, members, context, image, guide.survey(image, cues))
        windows = sight.survey.windows
        for cue, wanted, odds in zip(cues, members[:, scene.labels], sight.survey.odds, strict=True):
            places = list(islice(Scan(windows, odds, odds >= min(LOWEST_FLOOR, odds.max())), BUDGET))
            if len(scene.boxes):
                right = points_at(windows[places, None], scene.boxes[wanted]).any(1)
                known = np.ones_like(right)
            else:
                right = wanted.any() & (np.arange(len(places)) == 0)
                known = right | ~wanted.any()
            scores = sight.glimpse(places, [cue], gates=gates)
            signals = (sight.signals(places, scores, gates=gated) for gated in (False, True))
            parts.append((np.full(len(places), len(present)), right, known, *signals))
            present.append(wanted.any())
        progress("rehearsal", number + 1, len(scenes))
    trials, rights, knowns, masked, gated = zip(*parts, strict=True)
    flat = np.concatenate(trials), np.concatenate(rights), np.concatenate(knowns)
    return Rehearsal(np.array(present), *flat, _joined(masked), _joined(gated))


def _share(flags: Flags) -> float | None:
    return round(float(flags.mean()), 4) if len(flags) else None


def _joined(parts: Sequence[dict[str, Floats]]) -> dict[str, Floats]:
    return {name: np.concatenate([part[name][:, 0] for part in parts]) for name in parts[0]}
