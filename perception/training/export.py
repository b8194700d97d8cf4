"""Writes a model folder."""

import warnings
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from safetensors.torch import save_model

from exgate.errors import RunError
from exgate.perception.data.pictures import Picture
from exgate.perception.gates import Gated
from exgate.perception.networks.cued import CuedNetwork
from exgate.perception.runtime.card import Card
from exgate.perception.runtime.folder import CARD_FILE, GATES_FILE, GRAPH_FILE, WEIGHTS_FILE
from exgate.perception.runtime.onnx_network import OnnxNetwork
from exgate.perception.runtime.signals import Floats

OPSET = 18
TOLERANCE = 0.01  # between the two runtimes' logits


@torch.no_grad()
def write_model(folder: Path, gated: Gated, card: Card, samples: Picture) -> None:
    """`samples`, three prepared pictures, show that the graph gives the network's answers."""
    network = CuedNetwork(gated).cpu().to(memory_format=torch.contiguous_format).eval()
    gain, shift = gated.setting(list(card.categories))
    save_model(gated, str(folder / WEIGHTS_FILE))
    save_file({"gain": gain.numpy(), "shift": shift.numpy()}, folder / GATES_FILE)
    (folder / CARD_FILE).write_text(card.model_dump_json(indent=1) + "\n", encoding="utf-8")
    for name in (WEIGHTS_FILE, GATES_FILE):  # safetensors leaves its files readable by their owner alone
        (folder / name).chmod((folder / CARD_FILE).stat().st_mode)

    pictures = torch.tensor(samples)
    expected, _, *tokens = network(pictures, gain[-1:], shift[-1:])
    outputs = {name: {0: "settings", 1: "pictures"} for name in ("scores", "likeness")}
    outputs |= {"tokens": {1: "pictures"}} if tokens else {}
    export_graph(
        network,
        {"pictures": pictures[:2], "gain": gain[[0, 0, -1]], "shift": shift[[0, 0, -1]]},
        list(outputs),
        {"pictures": {0: "pictures"}, "gain": {0: "settings"}, "shift": {0: "settings"}} | outputs,
        folder,
    )
    actual = OnnxNetwork(folder, torch.get_num_threads(), "cpu")(samples, gain[-1:].numpy(), shift[-1:].numpy())[0]
    check_agreement(actual, expected.numpy())


def export_graph(
    network: torch.nn.Module,
    inputs: dict[str, torch.Tensor],
    outputs: list[str],
    free_axes: dict[str, dict[int, str]],
    folder: Path,
    file: str = GRAPH_FILE,
    *,
    fold: bool = True,
) -> None:
    """The tracing exporter takes a tenth of the time of torch.export. Follow it with `check_agreement`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                network,
                tuple(inputs.values()),
                folder / file,
                input_names=list(inputs),
                output_names=outputs,
                dynamic_axes=free_axes,
                opset_version=OPSET,
                do_constant_folding=fold,
                dynamo=False,
            )
    except RuntimeError as error:
        raise RunError(f"this backbone does not export to ONNX: {str(error).splitlines()[0]}") from None


def check_agreement(actual: Floats, expected: Floats) -> None:
    if actual.shape != expected.shape or not np.allclose(actual, expected, atol=TOLERANCE):
        raise RunError("this backbone gives other answers on ONNX Runtime than on PyTorch. Choose another.")
