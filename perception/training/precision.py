"""Writes a model's graph in int8 where held-out pictures show that it costs no accuracy, and otherwise in float."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch

from exgate.perception.gates import Gated
from exgate.perception.networks.cued import CuedNetwork
from exgate.perception.networks.int8 import Met, in_int8, measuring_inputs
from exgate.perception.runtime.onnx_network import OnnxNetwork
from exgate.perception.runtime.scorer import Network, Scorer
from exgate.perception.runtime.signals import NEVER, Flags
from exgate.perception.runtime.torch_network import TorchNetwork
from exgate.perception.training.calibration import rightness
from exgate.perception.training.clutter import Examples
from exgate.perception.training.frozen import on_every_core
from exgate.perception.training.gated_files import check_graph, write_graph

MEASURED = 24  # pictures, for the sizes of each layer's inputs
CHECKED = 256  # pictures
MOST_LOSS = 0.01  # of accuracy


@dataclass(frozen=True)
class Accuracy:
    """The mean `rightness` of the answers."""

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
        with in_int8(backbone, *_measure(network, shown.spread(MEASURED))):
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


def _measure(network: CuedNetwork, shown: Examples) -> tuple[dict[str, Met], set[str]]:
    """Also names the layers above the first gate. With their scales fixed, no cue changes another's answer."""
    gated, pictures = network.gated, torch.tensor(shown.pictures)
    backbone, cues = gated.model.get_submodule("backbone"), list(gated.categories)
    with measuring_inputs(backbone) as below:
        gated.below(pictures[:1])
    with measuring_inputs(backbone) as met:
        for row in range(max(len(pictures), len(cues))):
            setting = gated.setting([None, cues[row % len(cues)]])
            network(pictures[row % len(pictures)][None], *setting, torch.tensor(1))
    return met, met.keys() - below.keys()


def _accuracy(scorer: Scorer, shown: Examples, members: Flags) -> Accuracy:
    """Each picture is cued with the first category that it shows."""
    cues = (shown.contents @ members.T).argmax(1)

    def chances(row: int) -> np.ndarray:
        scores = scorer(shown.pictures[row : row + 1], [scorer.categories[cues[row]]])
        cued = np.where(members[cues[row]], scores.gated[0, 0], NEVER)
        return rightness(np.stack([scores.uncued[0], cued]), shown.contents[row])

    return Accuracy(*on_every_core(chances, len(shown)).astype(float).mean(0).round(4).tolist())
