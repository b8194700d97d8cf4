"""Shows the trials to the model, and keeps what each method answers."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exgate.perception.data.pictures import Picture
from exgate.perception.evaluation.metrics import Flags
from exgate.perception.evaluation.trials import Trials
from exgate.perception.runtime.card import Attention
from exgate.perception.runtime.decision import Decisions
from exgate.perception.runtime.perception import Perception
from exgate.perception.runtime.signals import Scores

ATTENTIONS: dict[str, Attention] = {"uncued": "none", "masked": "masked", "gated": "gated"}
METHODS = (*ATTENTIONS, "gates_only")
BATCH = 128


@dataclass(frozen=True)
class Answers:
    """Every array is (trials,)."""

    cued: dict[str, Decisions]
    """By method."""
    no_cue: Decisions


def collect_answers(
    eyes: Perception, trials: Trials, members: Flags, show: Callable[[int, int], Picture], tell: Callable[[int], None]
) -> Answers:
    """`show(picture, partner)` draws a trial's picture. `tell` gets the number of trials done."""
    views = defaultdict(list)
    for trial, view in enumerate(zip(trials.picture.tolist(), trials.partner.tolist(), strict=True)):
        views[view].append(trial)
    # Pictures with the same cues share a pass, and the network runs no cue that is not asked.
    alike = defaultdict(list)
    for view, own in views.items():
        alike[tuple(trials.cue[own].tolist())].append(view)

    names = list(eyes.categories)
    order: list[int] = []
    parts = defaultdict(list)
    for cues, group in alike.items():
        for start in range(0, len(group), BATCH):
            batch = group[start : start + BATCH]
            scores = eyes.scores(np.stack([show(*view) for view in batch]), [names[cue] for cue in cues])
            for method, attention in ATTENTIONS.items():
                parts[method].append(eyes.decide(scores, attention))
            parts["gates_only"].append(_by_gates_alone(scores, members[list(cues)]))
            parts["no_cue"].append(_for_each_cue(eyes.decide_uncued(scores), len(cues)))
            order += [trial for view in batch for trial in views[view]]
            tell(len(order))

    place = np.argsort(order)
    joined = {
        name: _each_field(part, lambda arrays: np.concatenate(arrays, None)[place]) for name, part in parts.items()
    }
    return Answers({method: joined[method] for method in METHODS}, joined["no_cue"])


def _by_gates_alone(scores: Scores, cued: Flags) -> Decisions:
    """The paper's reading: the top gated class, unmasked and uncalibrated, is seen if it is in the category."""
    shares = np.exp(scores.gated - scores.gated.max(axis=2, keepdims=True))
    shares /= shares.sum(axis=2, keepdims=True)
    guess, top, presence = shares.argmax(axis=2), shares.max(axis=2), (shares * cued).sum(axis=2)
    seen = cued[np.arange(len(cued)), guess]
    confidence = np.where(seen, top, 1 - presence)
    return Decisions(
        seen=seen,
        unknown=np.zeros_like(seen),
        guess=guess,
        confidence=confidence,
        presence=presence,
        familiarity=top,
        named=top,
    )


def _for_each_cue(uncued: Decisions, cues: int) -> Decisions:
    return _each_field([uncued], lambda arrays: arrays[0].repeat(cues))


def _each_field(parts: Sequence[Decisions], combine: Callable[..., NDArray[Any]]) -> Decisions:
    return Decisions(**{one.name: combine([getattr(part, one.name) for part in parts]) for one in fields(Decisions)})
