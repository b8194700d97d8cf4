"""Rewrites an ONNX graph so that it reads its weights from a safetensors file instead of holding a copy."""

import json
import zlib
from pathlib import Path

import onnx
from onnx import TensorProto, helper
from safetensors.torch import load_file

FLOATS = {"F32": TensorProto.FLOAT, "F16": TensorProto.FLOAT16, "BF16": TensorProto.BFLOAT16}
FEWEST_BORROWED = 64  # elements


def borrow_weights(graph: Path, weights: Path, name: str) -> None:
    """Each constant that is also in `weights` becomes a reference to its bytes in a file of this `name`."""
    with weights.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        start = file.tell()
    entries = {
        (tuple(tensor.shape), zlib.crc32(tensor.float().numpy().tobytes())): header[key]
        for key, tensor in load_file(weights).items()
        if header[key]["dtype"] in FLOATS and tensor.numel() >= FEWEST_BORROWED
    }
    model = onnx.load(graph)
    for constant in model.graph.initializer:
        if entry := entries.get((tuple(constant.dims), zlib.crc32(constant.raw_data))):
            first, last = entry["data_offsets"]
            onnx.external_data_helper.set_external_data(constant, name, start + first, last - first)
            constant.ClearField("raw_data")
            if (stored := FLOATS[entry["dtype"]]) != constant.data_type:
                cast = helper.make_node("Cast", [f"{constant.name}.stored"], [constant.name], to=constant.data_type)
                model.graph.node.insert(0, cast)
                constant.name, constant.data_type = cast.input[0], stored
    for node in model.graph.node:
        node.ClearField("name")
    graph.write_bytes(model.SerializeToString())
