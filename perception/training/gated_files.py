"""Writes a gated model's weights, its gates and its graph."""

from pathlib import Path

import numpy as np
import onnx
import torch

from exgate.perception.data.pictures import Picture
from exgate.perception.gates import Gated
from exgate.perception.networks.cued import CuedNetwork
from exgate.perception.runtime.folder import GATES_FILE, GRAPH_FILE, WEIGHTS_FILE
from exgate.perception.runtime.onnx_network import OnnxNetwork
from exgate.perception.training.export import check_agreement, export_graph
from exgate.perception.training.saving import write_weights


@torch.no_grad()
def write_gated(folder: Path, gated: Gated) -> None:
    gain, shift = gated.setting(list(gated.categories))
    write_weights(folder / WEIGHTS_FILE, gated.state_dict())
    write_weights(folder / GATES_FILE, {"gain": gain, "shift": shift})


def write_graph(folder: Path, network: CuedNetwork, samples: Picture) -> None:
    """`samples` are three prepared pictures."""
    gain, shift = network.gated.setting([None] * 3)
    inputs = {"pictures": torch.tensor(samples[:2]), "gain": gain, "shift": shift, "with_tokens": torch.tensor(1)}
    has_tokens = len(network(**inputs)) == 3
    outputs = {name: {0: "settings", 1: "pictures"} for name in ("scores", "likeness")}
    outputs |= {"tokens": {1: "pictures", 2: "tokens"}} if has_tokens else {}
    free_axes = {"pictures": {0: "pictures"}, "gain": {0: "settings"}, "shift": {0: "settings"}} | outputs
    export_graph(network, inputs, list(outputs), free_axes, folder)
    if has_tokens:  # an input that has an initializer may be left out
        model = onnx.load(folder / GRAPH_FILE)
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.array(0), "with_tokens"))
        onnx.save(model, folder / GRAPH_FILE)


def check_graph(folder: Path, network: CuedNetwork, samples: Picture) -> None:
    """That the graph gives the network's answers, also for other numbers of pictures and settings."""
    gain, shift = network.gated.setting(list(network.gated.categories)[-1:])
    expected = network(torch.tensor(samples), gain, shift, torch.tensor(0))[0]
    graph = OnnxNetwork(folder, torch.get_num_threads(), "cpu")
    check_agreement(graph(samples, gain.numpy(), shift.numpy())[0], expected.numpy())
