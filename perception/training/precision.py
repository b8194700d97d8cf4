"""Writes a model's graph in int8 where held-out pictures show that it costs no accuracy, and otherwise in float."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.special import softmax

from exgate.perception.gates import Gated
from exgate.perception.networks.cued import CuedNetwork
from exgate.perception.networks.int8 import Span, in_int8, measuring_spans
from exgate.perception.runtime.onnx_network import OnnxNetwork
from exgate.perception.runtime.scorer import Network, Scorer
from exgate.perception.runtime.signals import NEVER, Flags
from exgate.perception.runtime.torch_network import TorchNetwork
from exgate.perception.training.clutter import Examples
from exgate.perception.training.export import check_graph, write_graph
from exgate.perception.training.frozen import on_every_core

MEASURED = 24  # pictures, for the spans
CHECKED = 128  # pictures
MOST_LOSS = 0.01  # of accuracy


@dataclass(frozen=True)
class Accuracy:
    """The mean probability of a right answer. On few pictures it tells a small change better than a count does."""

    uncued: float
    cued: float


@dataclass(frozen=True)
class Written:
    """`check` has the accuracy of each precision, if int8 was tried."""

    scorer: Scorer
    int8: bool
    check: dict[str, dict[str, float]]


@torch.no_grad()
def write_fastest(folder: Path, network: CuedNetwork, shown: Examples, members: Flags, *, int8: bool) -> Written:
    """shown: held-out pictures, clean and overlaid. members: (categories, classes). Moves `network` to the CPU."""
    gated = network.cpu().to(memory_format=torch.contiguous_format).eval().gated
    samples, check = np.array(shown.pictures[:3]), {}
    if int8:
        backbone = gated.model.get_submodule("backbone")
        with in_int8(backbone, _spans_above_the_first_gate(network, shown.spread(MEASURED))):
            write_graph(folder, network, samples)
        quick = scorer_of(gated, OnnxNetwork(folder, 1, "cpu"), int8=True)
        plain = scorer_of(gated, TorchNetwork(network, torch.device("cpu")))
        exact, rounded = (_accuracy(scorer, shown.spread(CHECKED), members) for scorer in (plain, quick))
        check = {"float": asdict(exact), "int8": asdict(rounded)}
        if max(exact.uncued - rounded.uncued, exact.cued - rounded.cued) <= MOST_LOSS:
            return Written(quick, True, check)
    write_graph(folder, network, samples)
    check_graph(folder, network, samples)
    return Written(scorer_of(gated, OnnxNetwork(folder, 1, None)), False, check)


def scorer_of(gated: Gated, network: Network, *, int8: bool = False) -> Scorer:
    gain, shift = (part.detach().cpu().numpy() for part in gated.setting(list(gated.categories)))
    return Scorer(network, list(gated.categories), gain, shift, one_by_one=int8)


def _spans_above_the_first_gate(network: CuedNetwork, shown: Examples) -> dict[str, Span]:
    """All cues share these layers' calls, so their scales are fixed: then no cue changes another's answer."""
    gated, pictures = network.gated, torch.tensor(shown.pictures)
    backbone, cues = gated.model.get_submodule("backbone"), list(gated.categories)
    with measuring_spans(backbone) as below:
        gated.below(pictures[:1])
    with measuring_spans(backbone) as spans:
        for row in range(max(len(pictures), len(cues))):
            setting = gated.setting([None, cues[row % len(cues)]])
            network(pictures[row % len(pictures)][None], *setting, torch.tensor(1))
    return {name: span for name, span in spans.items() if name not in below}


def _accuracy(scorer: Scorer, shown: Examples, members: Flags) -> Accuracy:
    """Each picture is cued with the first category that it shows."""
    cues = (shown.contents @ members.T).argmax(1)

    def chances(row: int) -> np.ndarray:
        scores = scorer(shown.pictures[row : row + 1], [scorer.categories[cues[row]]])
        cued = np.where(members[cues[row]], scores.gated[0, 0], NEVER)
        return np.asarray(softmax([scores.uncued[0], cued], axis=1) @ shown.contents[row])

    return Accuracy(*on_every_core(chances, len(shown)).astype(float).mean(0).round(4).tolist())
