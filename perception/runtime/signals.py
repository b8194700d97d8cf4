"""The few numbers, drawn from a network's scores, on which every decision rests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from exgate.perception.runtime.card import Attention

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]

NEVER = -1e4  # the score of a class that is ruled out
SUREST = 15.0  # log odds are clipped to this, since a category can hold one class, or all


@dataclass(frozen=True)
class Scores:
    """What the network makes of a batch of pictures.

    uncued: (pictures, classes) logits. likeness: (pictures, classes), a scaled cosine of the uncued features to each
    class's mean. gated: (pictures, cues, classes) logits. tokens: (pictures, tokens, channels), a transformer's last
    layer with no cue. examined: (pictures, classes), the examiner's log odds of each class against other things.
    """

    cues: tuple[str, ...]
    uncued: Floats
    likeness: Floats
    gated: Floats
    tokens: Floats | None = None
    examined: Floats | None = None

    @staticmethod
    def joined(parts: "Sequence[Scores]") -> "Scores":
        """The pictures of all parts, which have the same cues. The tokens are left behind."""
        arrays = zip(*((part.uncued, part.likeness, part.gated) for part in parts), strict=True)
        uncued, likeness, gated = map(np.concatenate, arrays)
        examined = [part.examined for part in parts if part.examined is not None]
        return Scores(parts[0].cues, uncued, likeness, gated, None, np.concatenate(examined) if examined else None)


@dataclass(frozen=True)
class Signals:
    """Arrays of one shape. `guess` is a class index; `presence` and `naming` are inputs to a `Logistic`."""

    guess: NDArray[np.intp]
    naming: dict[str, Floats]
    presence: dict[str, Floats]


def membership(classes: Sequence[str], categories: Mapping[str, Sequence[str]]) -> Flags:
    """(categories, classes)."""
    return np.array([np.isin(classes, members) for members in categories.values()])


def class_signals(scores: Scores) -> dict[str, Floats]:
    """Each (pictures, classes): what familiarity is weighed from. No cue changes them."""
    signals = {"likeness": scores.likeness, "score": scores.uncued}
    if scores.examined is not None:
        any_class = np.broadcast_to(_log_sum_exp(scores.examined)[:, None], scores.examined.shape)
        signals |= {"examiner": scores.examined, "examiner_any": any_class}
    return signals


def uncued_signals(scores: Scores) -> Signals:
    """Each (pictures,)."""
    guess, odds = _best(scores.uncued)
    likeness = _pick(scores.likeness, guess)
    return Signals(guess, {"odds": odds, "likeness": likeness}, {})


def cued_signals(scores: Scores, cued: Flags, attention: Attention, gate_share: float) -> Signals:
    """Each (pictures, cues). cued: (cues, classes), true for the classes of each cue."""
    if attention == "none":
        return _ignoring_the_cue(scores, cued)
    inside = np.where(cued, scores.uncued[:, None], NEVER)
    outside = np.where(cued, NEVER, scores.uncued[:, None])
    level = _log_sum_exp(inside)
    presence = {
        "level": level.clip(-SUREST, SUREST),
        "odds": (level - _log_sum_exp(outside)).clip(-SUREST, SUREST),
        "likeness": np.where(cued, scores.likeness[:, None], -1).max(2),
        "other_likeness": np.where(cued, -1, scores.likeness[:, None]).max(2),
    }
    if attention == "gated":
        gated = np.where(cued, scores.gated, NEVER)
        presence["gated_level"] = _log_sum_exp(gated).clip(-SUREST, SUREST)
        inside = (1 - gate_share) * inside + gate_share * gated
    guess, odds = _best(inside)
    likeness = np.take_along_axis(scores.likeness, guess, 1)
    return Signals(guess, {"odds": odds, "likeness": likeness}, presence)


def _ignoring_the_cue(scores: Scores, cued: Flags) -> Signals:
    """The uncued answer is all there is: it falls in the category or it does not."""
    top = uncued_signals(scores)
    hit = cued.T[top.guess].astype(np.float32)
    guess = top.guess[:, None].repeat(len(cued), axis=1)
    likeness, odds = (
        values[:, None].repeat(len(cued), axis=1) for values in (top.naming["likeness"], top.naming["odds"])
    )
    presence = {"hit": hit, "hit_odds": hit * odds, "hit_likeness": hit * likeness, "miss_odds": (1 - hit) * odds}
    return Signals(guess, {"odds": odds, "likeness": likeness}, presence)


def _best(scores: Floats) -> tuple[NDArray[np.intp], Floats]:
    """The top class along the last axis, and its log odds against the rest."""
    guess = scores.argmax(-1)
    rest = np.where(np.arange(scores.shape[-1]) == guess[..., None], NEVER, scores)
    return guess, (scores.max(-1) - _log_sum_exp(rest)).clip(-SUREST, SUREST)


def _pick(values: Floats, columns: NDArray[np.intp]) -> Floats:
    return values[np.arange(len(values)), columns]


def _log_sum_exp(scores: Floats) -> Floats:
    top = scores.max(-1)
    total: Floats = top + np.log(np.exp(scores - top[..., None]).sum(-1))
    return total
