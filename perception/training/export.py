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

OPSET = 18
TOLERANCE = 0.01  # between the two runtimes' logits


@torch.no_grad()
def write_model(folder: Path, gated: Gated, card: Card, samples: Picture) -> None:
    """`samples`, three prepared pictures, show that the graph gives the network's answers."""
    network = CuedNetwork(gated).cpu().to(memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    gain, shift = gated.setting(list(card.categories))
    save_model(gated, str(folder / WEIGHTS_FILE))
    save_file({"gain": gain.numpy(), "shift": shift.numpy()}, folder / GATES_FILE)
    (folder / CARD_FILE).write_text(card.model_dump_json(indent=1) + "\n", encoding="utf-8")
    for name in (WEIGHTS_FILE, GATES_FILE):  # safetensors leaves its files readable by their owner alone
        (folder / name).chmod((folder / CARD_FILE).stat().st_mode)

    pictures, outputs = torch.tensor(samples), {0: "settings", 1: "pictures"}
    try:
        # The tracing exporter takes a tenth of the time of torch.export, and the result is checked below.
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                network,
                (pictures[:2], gain[[0, 0, -1]], shift[[0, 0, -1]]),
                folder / GRAPH_FILE,
                input_names=["pictures", "gain", "shift"],
                output_names=["scores", "likeness"],
                dynamic_axes={"pictures": {0: "pictures"}, "gain": {0: "settings"}, "shift": {0: "settings"}}
                | {"scores": outputs, "likeness": outputs},
                opset_version=OPSET,
                dynamo=False,
            )
    except RuntimeError as error:
        raise RunError(f"this backbone does not export to ONNX: {str(error).splitlines()[0]}") from None
    expected = network(pictures, gain[-1:], shift[-1:])[0].numpy()
    actual = OnnxNetwork(folder, torch.get_num_threads(), "cpu")(samples, gain[-1:].numpy(), shift[-1:].numpy())[0]
    if actual.shape != expected.shape or not np.allclose(actual, expected, atol=TOLERANCE):
        raise RunError("this backbone gives other answers on ONNX Runtime than on PyTorch. Choose another.")
