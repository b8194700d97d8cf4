"""Runs a part of a frozen classifier over many pictures, by the fastest means."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from exgate.perception.data.pictures import Picture
from exgate.perception.networks.classifier import Classifier
from exgate.perception.networks.int8 import LEAST_COSINE, Met, in_int8, measuring_inputs
from exgate.perception.runtime.onnx_network import OnnxGraph
from exgate.perception.runtime.signals import Floats
from exgate.perception.training.export import export_graph

PIXELS_A_BATCH = 400_000
PART_FILE = "part.onnx"

Part = Callable[[Tensor], Tensor]
"""From prepared pictures to a row for each."""


def batch_size(side: int) -> int:
    return max(1, min(128, PIXELS_A_BATCH // side**2))


def on_every_core(work: Callable[[int], Floats], count: int) -> Floats:
    """The results for 0 to `count`, stacked. A picture a core wastes less than sharing each picture out."""
    with ThreadPoolExecutor(torch.get_num_threads()) as lanes:
        return np.stack(list(lanes.map(work, range(count))))


@dataclass(frozen=True)
class Frozen:
    """`samples` are a few prepared pictures. `folder` takes a graph for a moment."""

    classifier: Classifier
    samples: Picture
    folder: Path
    int8: bool

    def runner(self, part: Part) -> Callable[[Picture], Floats]:
        """On a CPU it runs in int8 if that is allowed, and keeps the samples' results."""

        @torch.no_grad()
        def exactly(pictures: Picture) -> Floats:
            return part(torch.tensor(pictures, device=self.classifier.mean.device)).cpu().numpy()

        if not self.int8 or self.classifier.mean.device.type != "cpu":
            return exactly
        with measuring_inputs(self.classifier.backbone) as met:
            exact = torch.tensor(exactly(self.samples)).flatten(1)
        graph = self._exported(part, met)

        def quickly(pictures: Picture) -> Floats:
            return on_every_core(lambda row: graph.run(picture=pictures[row : row + 1])[0][0], len(pictures))

        quick = torch.tensor(quickly(self.samples)).flatten(1)
        return quickly if functional.cosine_similarity(quick, exact).mean() >= LEAST_COSINE else exactly

    @torch.no_grad()
    def _exported(self, part: Part, met: dict[str, Met]) -> OnnxGraph:
        with in_int8(self.classifier.backbone, met):
            picture = {"picture": torch.tensor(self.samples[:1])}
            export_graph(_Calling(self.classifier, part).eval(), picture, ["result"], {}, self.folder, PART_FILE)
        graph = OnnxGraph(self.folder, 1, "cpu", PART_FILE)
        (self.folder / PART_FILE).unlink()
        return graph


class _Calling(nn.Module):
    """The exporter takes a module that owns the weights."""

    def __init__(self, owner: nn.Module, part: Part) -> None:
        super().__init__()
        self.owner, self.part = owner, part

    def forward(self, pictures: Tensor) -> Tensor:
        return self.part(pictures)
