"""Decides which picture is shown under which cue, and what it is overlaid with."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from exgate.perception.evaluation.metrics import Flags, Integers
from exgate.perception.evaluation.subjects import UNKNOWN

NONE = -1


@dataclass(frozen=True)
class Trials:
    """Each (trials,). A trial asks one cue about one picture. The picture's trials stand together."""

    picture: Integers
    label: Integers
    cue: Integers
    partner: Integers
    """The picture laid over it, which shows nothing of the cued category, or `NONE`."""
    partner_label: Integers
    right: Flags
    """The picture's class is in the cued category."""
    wrong: Flags
    """The picture shows a known class, and nothing of the cued category."""

    def __len__(self) -> int:
        return len(self.picture)


def plan_trials(labels: Integers, unknown_cues: Integers, members: Flags, *, overlay: bool, seed: int) -> Trials:
    """One right cue and one wrong cue for each known picture, drawn evenly, and one cue for each unknown picture.

    labels, unknown_cues: (pictures,). members: (categories, classes). The cues do not depend on `overlay`.
    Unknown pictures are not overlaid, since their partner would be rightly seen.
    """
    cue_random, partner_random = np.random.default_rng(seed).spawn(2)
    known = np.flatnonzero(labels != UNKNOWN)

    @lru_cache(maxsize=256)
    def partners(label: int, *cues: int) -> Integers:
        allowed = ~members[list(cues)].any(axis=0) & (np.arange(members.shape[1]) != label)
        return np.compress(allowed[labels[known]], known)

    rows: list[tuple[int, int, int, int]] = []
    for picture, label in enumerate(labels.tolist()):
        if label == UNKNOWN:
            rows += [] if overlay else [(picture, label, unknown_cues[picture], NONE)]
            continue
        choices = np.flatnonzero(members[:, label]), np.flatnonzero(~members[:, label])
        cues = [int(choice[cue_random.integers(len(choice))]) for choice in choices if len(choice)]
        if not overlay:
            rows += [(picture, label, cue, NONE) for cue in cues]
            continue
        # One overlay serves both cues where it can. With two categories, each cue needs its own.
        for served in [cues] if len(partners(label, *cues)) else [[cue] for cue in cues]:
            if len(pool := partners(label, *served)):
                partner = pool[partner_random.integers(len(pool))]
                rows += [(picture, label, cue, partner) for cue in served]

    pictures, classes, cued, overlays = np.array(rows, np.intp).reshape(-1, 4).T
    inside, is_known = members[cued, classes], classes != UNKNOWN
    overlaid_classes = np.where(overlays == NONE, NONE, labels[overlays])
    return Trials(pictures, classes, cued, overlays, overlaid_classes, inside & is_known, ~inside & is_known)
