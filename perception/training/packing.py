"""Makes a convolutional graph's file a quarter of the size."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

SMALLEST_PACKED = 1_000  # weights in a layer


def pack_weights(path: Path) -> None:
    """Stores filters in 8 bits, with a scale for each. ONNX Runtime widens them once, as it loads the graph."""
    model, widening = onnx.load(path), []
    for tensor in list(model.graph.initializer):
        name, weights = tensor.name, numpy_helper.to_array(tensor)
        if weights.ndim == 4 and weights.size >= SMALLEST_PACKED:
            scale = np.abs(weights).max((1, 2, 3), keepdims=True).clip(1e-12) / 127
            tensor.CopyFrom(numpy_helper.from_array((weights / scale).round().astype(np.int8), f"{name}.levels"))
            model.graph.initializer.append(numpy_helper.from_array(scale, f"{name}.scale"))
            widening.append(helper.make_node("Cast", [f"{name}.levels"], [f"{name}.wide"], to=onnx.TensorProto.FLOAT))
            widening.append(helper.make_node("Mul", [f"{name}.wide", f"{name}.scale"], [name]))
    for node in reversed(widening):
        model.graph.node.insert(0, node)
    onnx.save(model, path)
