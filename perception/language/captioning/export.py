"""Writes a captioner as two graphs: one that looks at a picture, and one for each word."""

from pathlib import Path

import torch
from torch import Tensor, nn

from exgate.perception.language.captioning.network import CaptionNetwork
from exgate.perception.language.fitting import write_graph
from exgate.perception.runtime.folder import GRAPH_FILE, STEP_GRAPH_FILE


class _Look(nn.Module):
    def __init__(self, network: CaptionNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, grids: Tensor, cue: Tensor, strength: Tensor) -> tuple[Tensor, ...]:
        cells, keys, hidden, memory = self.network.look(grids)
        return cells, keys, self.network.steer(cells, cue, strength), hidden, memory


class _Step(nn.Module):
    def __init__(self, network: CaptionNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return self.network.step(*inputs)


@torch.no_grad()
def write_graphs(folder: Path, network: CaptionNetwork, grids: Tensor) -> None:
    """grids: those of three pictures, on which the graphs are traced and checked."""
    cue = torch.eye(1, network.embed.num_embeddings)[0].flip(0)
    looks = [{"grids": part, "cue": cue, "strength": torch.ones(1)} for part in (grids[:2], grids)]
    scene = ["cells", "keys", "prior", "hidden", "memory"]
    write_graph(folder, GRAPH_FILE, _Look(network), scene, {"grids": {0: "pictures"}}, *looks)
    steps = []
    for look, beams in zip(looks, (4, 5), strict=True):
        cells, keys, prior, *state = _Look(network)(**look)
        hidden, memory = (part[:, None].repeat(1, beams, 1) for part in state)
        words = torch.ones(len(cells), beams, dtype=torch.long)
        steps.append({"cells": cells, "keys": keys, "prior": prior, "words": words, "hidden": hidden, "memory": memory})
    axes = {name: {0: "pictures"} for name in scene[:3]} | {
        name: {0: "pictures", 1: "beams"} for name in ("words", *scene[3:])
    }
    write_graph(
        folder, STEP_GRAPH_FILE, _Step(network), ["chances", "attention", "next_hidden", "next_memory"], axes, *steps
    )
