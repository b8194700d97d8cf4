"""`Perception`: a saved model that answers cues."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self, get_args

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from exgate.errors import InputError, Location, require_extra, suggest
from exgate.perception.data.pictures import Channels, Frame, Picture
from exgate.perception.percept import Percept, Status
from exgate.perception.runtime.card import Attention, Card, read_card
from exgate.perception.runtime.checksums import verified
from exgate.perception.runtime.decision import Decider, Decisions
from exgate.perception.runtime.folder import GATES_FILE, find_model
from exgate.perception.runtime.resize import prepare
from exgate.perception.runtime.scorer import Network, Scorer
from exgate.perception.runtime.signals import Floats, Scores

Runtime = Literal["onnx", "torch"]
Cue = str | Iterable[str] | None

NOTICED = 0.8  # the confidence from which an object that nobody asked about is reported


class Perception:
    """Make one with `load`. It may be shared between threads."""

    def __init__(self, scorer: Scorer, decider: Decider, attention: Attention, forced_choice: bool) -> None:
        self.card: Card = decider.card
        self.classes = self.card.classes
        self.categories = self.card.categories
        self.attention = attention
        self.forced_choice = forced_choice
        self._scorer = scorer
        self._decider = decider
        self._gates = attention == "gated" and self.card.calibration.gated.uses_gates
        self._category_of = {one: name for name, members in reversed(self.categories.items()) for one in members}
        self._last_tokens: tuple[Picture, Floats] | None = None

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str],
        *,
        attention: Attention = "gated",
        runtime: Runtime = "onnx",
        false_alarms: float | None = None,
        strangers: float | None = None,
        forced_choice: bool = False,
        threads: int | None = None,
        device: str | None = None,
    ) -> Self:
        """Open a model folder, or a shipped model by name.

        Args:
            attention: `gated` uses the gates as far as they helped in validation. `masked` only sets the other
                categories' classes aside. With `none`, the top class of all is the answer to every cue.
            runtime: `onnx` needs no PyTorch.
            false_alarms: The most that may be `seen` of pictures without the cued category. The card's by default.
            strangers: The most that may be `seen` of objects from never-trained classes. The card's by default.
            forced_choice: Answer every cue with a class, as the paper does, even when none is there.
            threads: For ONNX Runtime; by default, one a core. PyTorch keeps its own setting.
            device: `cpu` or `cuda`. By default, CUDA when the runtime has it.
        """
        for option, value, choices in (("attention", attention, Attention), ("runtime", runtime, Runtime)):
            if value not in get_args(choices):
                raise InputError(f"no {option} '{value}'.{suggest(str(value), get_args(choices))}")
        folder = find_model(model)
        card = read_card(folder)
        decider = Decider(card, false_alarms, strangers)
        scorer = _open_scorer(folder, card, _open_network(folder, card, runtime, threads, device))
        if card.calibration.familiarity.needs_examiner:
            from exgate.perception.runtime.onnx_network import OnnxExaminer

            scorer = replace(scorer, examiner=OnnxExaminer(folder, threads, device if runtime == "onnx" else None))
        return cls(scorer, decider, attention, forced_choice)

    def see(self, frame: Frame, cue: Cue = None, *, channels: Channels = "rgb") -> list[Percept]:
        """One percept for each cue, then one without a cue if something else is plainly there.

        With no cue, one percept. The frame is a path, a PIL image, or an array or tensor in the order `channels`.
        """
        return self.see_many([frame], cue, channels=channels)[0]

    def see_many(self, frames: Iterable[Frame], cue: Cue = None, *, channels: Channels = "rgb") -> list[list[Percept]]:
        """What `see` gives for each frame, bit for bit, in less time."""
        cues = [cue] if isinstance(cue, str) else list(dict.fromkeys(cue or ()))
        # A stack would run no faster on a CPU, and could round differently. The decisions are what is batched.
        looks = [self._look(self.prepare(frame, channels), cues) for frame in frames]
        if not looks:
            return []
        scores = Scores.joined(looks)
        uncued = self.decide_uncued(scores)
        if not cues:
            return [[self._uncued_percept(look, uncued, row)] for row, look in enumerate(looks)]
        decisions, answers = self.decide(scores), []
        for row, look in enumerate(looks):
            answers.append([self._cued_percept(decisions, (row, column), cue) for column, cue in enumerate(cues)])
            asked_about = any(self.classes[uncued.guess[row]] in self.categories[cue] for cue in cues)
            if uncued.seen[row] and uncued.confidence[row] >= NOTICED and not asked_about:
                answers[-1].append(self._uncued_percept(look, uncued, row))
        return answers

    def tokens(self, picture: Picture) -> Floats | None:
        """A transformer's last layer with no cue, (tokens, channels), for a prepared picture. None for a CNN.

        After `keep_tokens`, the network does not run again for the picture that was seen last.
        """
        last = self._last_tokens
        if last is not None and np.array_equal(last[0], picture):
            return last[1]
        tokens = replace(self._scorer, with_tokens=True)(picture[None], (), examine=False).tokens
        return None if tokens is None else tokens[0]

    def keep_tokens(self) -> None:
        """From now on, `see` also computes what `tokens` gives. Its answers stay the same."""
        self._scorer = replace(self._scorer, with_tokens=True)

    def gains(self, *, gates: bool | None = None) -> dict[str, Floats]:
        """What each cue multiplies the gated channels by. Empty without `gates`: by default, if `see` uses none."""
        used = self._gates if gates is None else gates
        return dict(zip(self._scorer.categories, self._scorer.gain, strict=True)) if used else {}

    def prepare(self, frame: Frame, channels: Channels = "rgb") -> Picture:
        """The frame as the network takes it: (side, side, 3) uint8 RGB."""
        return prepare(frame, self.card.side, channels)

    def scores(
        self, pictures: Picture, cues: Sequence[str] = (), *, gates: bool = True, examine: bool = True
    ) -> Scores:
        """The network's outputs for a stack of prepared pictures, uncued and under each cue.

        Without `examine`, a model's examiner is skipped. Its probabilities and guesses stay, but nothing is `seen`.
        """
        for cue in cues:
            self.card.category_index(cue)
        side = self.card.side
        if pictures.shape[1:] != (side, side, 3) or pictures.dtype != np.uint8 or not len(pictures):
            raise InputError(f"scores takes a stack of (side, side, 3) = ({side}, {side}, 3) uint8 pictures.")
        scores = self._scorer(pictures, cues, gates=gates, examine=examine)
        if scores.uncued.shape[1] != len(self.classes):
            raise InputError("the model's network and its card have different classes. Restore it or fit again.")
        if not np.isfinite(scores.uncued.sum() + scores.gated.sum()):  # or every answer would be `absent`
            raise InputError("the model is damaged: its scores are not numbers. Restore it or fit again.")
        return scores

    def decide(self, scores: Scores, attention: Attention | None = None) -> Decisions:
        """The answers to the cues of `scores`, each (pictures, cues)."""
        return self._decider.cued(scores, attention or self.attention)

    def decide_uncued(self, scores: Scores) -> Decisions:
        """The answers with no cue, each (pictures,)."""
        return self._decider.uncued(scores)

    def _look(self, picture: Picture, cues: Sequence[str]) -> Scores:
        scores = self.scores(picture[None], cues, gates=self._gates)
        if scores.tokens is not None:
            self._last_tokens = picture.copy(), scores.tokens[0]  # a camera may fill the same array again
        return replace(scores, tokens=None)

    def _cued_percept(self, decisions: Decisions, at: tuple[int, int], cue: str) -> Percept:
        top = self.classes[decisions.guess[at]]
        guess = top if top in self.categories[cue] else None
        status, confidence = _status(decisions, at), decisions.confidence[at]
        if self.forced_choice and guess:
            status, confidence = "seen", decisions.named[at]
        label = guess if status == "seen" else None
        return Percept(status, label, cue, float(confidence), None, cue, float(decisions.presence[at]), guess)

    def _uncued_percept(self, scores: Scores, decisions: Decisions, row: int) -> Percept:
        """`scores` are those of the one picture."""
        status, confidence = _status(decisions, (row,)), float(decisions.confidence[row])
        guess = self.classes[decisions.guess[row]]
        if status == "absent":
            return Percept(status, confidence=confidence)
        if status == "unknown" and not self.forced_choice:
            return Percept(status, confidence=confidence, guess=guess)
        category, presence = self._category_of.get(guess), None
        if category is not None:
            asked = Scores((category,), scores.uncued, scores.likeness, scores.uncued[:, None])
            presence = float(self.decide(asked, "none" if self.attention == "none" else "masked").presence[0, 0])
        return Percept("seen", guess, category, confidence, presence=presence, guess=guess)


def _status(decisions: Decisions, at: tuple[int, ...]) -> Status:
    return "seen" if decisions.seen[at] else "unknown" if decisions.unknown[at] else "absent"


def _open_network(folder: Path, card: Card, runtime: Runtime, threads: int | None, device: str | None) -> Network:
    if runtime == "onnx":
        from exgate.perception.runtime.onnx_network import OnnxNetwork

        return OnnxNetwork(folder, threads, device)
    require_extra("train", "torch")
    from exgate.perception.networks.cued import CuedNetwork
    from exgate.perception.networks.loading import load_gated
    from exgate.perception.runtime.torch_network import TorchNetwork, choose_device

    network = CuedNetwork(load_gated(folder, card), merge_tokens=card.network.merge_tokens)
    return TorchNetwork(network, choose_device(device))


def _open_scorer(folder: Path, card: Card, network: Network) -> Scorer:
    where = Location(str(folder / GATES_FILE))
    try:
        table = load_file(verified(folder / GATES_FILE))
        gain, shift = table["gain"], table["shift"]
    except (SafetensorError, KeyError, TypeError, FileNotFoundError) as error:
        raise InputError(f"cannot read the gates ({error}). Restore the file or fit again.", where) from None
    if gain.shape != shift.shape or gain.shape[:-1] != (len(card.categories),):
        raise InputError("these gates are not those of the model's categories. Restore the file or fit again.", where)
    return Scorer(network, list(card.categories), gain, shift, one_by_one=card.network.int8)
