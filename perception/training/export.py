"""Writes any network as an ONNX graph, and checks that the two agree."""

import warnings
from pathlib import Path

import numpy as np
import torch

from exgate.errors import RunError
from exgate.perception.runtime.folder import GRAPH_FILE
from exgate.perception.runtime.signals import Floats

OPSET = 20
TOLERANCE = 0.01  # between the two runtimes' logits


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
