"""Rewrites an ONNX graph so that it reads its weights from a safetensors file instead of holding a copy."""

import json
import zlib
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.torch import load_file

FLOATS = {"F32": TensorProto.FLOAT, "F16": TensorProto.FLOAT16, "BF16": TensorProto.BFLOAT16}
FEWEST_BORROWED = 64  # elements
LARGEST_LEVEL = 63  # 7 bits, since AVX2 adds pairs of 8-bit products in 16 bits and would saturate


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


def quantise(graph: Path) -> bool:
    """Makes each linear layer multiply in int8, and tells whether there was any.

    The rounding of the weights is itself part of the graph, so that they can still be borrowed. ONNX Runtime does
    it once, on loading.
    """
    model = onnx.load(graph)
    constants = {constant.name for constant in model.graph.initializer}
    nodes = list(model.graph.node)
    turned = {node.output[0]: node.input[0] for node in nodes if node.op_type == "Transpose"}
    adds = {tuple(node.input): node for node in nodes if node.op_type == "Add"}
    biased = {product: add for (bias, product), add in adds.items() if bias in constants}
    rewritten, fused = [], set()
    for node in nodes:
        if node.op_type == "MatMul" and turned.get(node.input[1]) in constants:
            add = biased.get(node.output[0])
            rewritten += _in_int8(node, turned[node.input[1]], add)
            fused.add(add.output[0] if add else node.output[0])
        elif node.output[0] not in fused:
            rewritten.append(node)
    used = {name for node in rewritten for name in node.input}
    del model.graph.node[:]
    model.graph.node.extend(
        node for node in rewritten if turned.get(node.output[0]) not in constants or node.output[0] in used
    )
    model.graph.initializer.append(numpy_helper.from_array(np.array(LARGEST_LEVEL, np.float32), "largest_level"))
    model.graph.initializer.append(numpy_helper.from_array(np.array(1e-12, np.float32), "least_scale"))
    model.graph.initializer.append(numpy_helper.from_array(np.array([1]), "inputs_axis"))
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    onnx.save(model, graph)
    return bool(fused)


def _in_int8(product: onnx.NodeProto, weight: str, add: onnx.NodeProto | None) -> list[onnx.NodeProto]:
    """weight: (outputs, inputs). Each output has its own scale."""
    nodes: list[onnx.NodeProto] = []

    def step(operator: str, *inputs: str, **attributes: int) -> str:
        nodes.append(helper.make_node(operator, inputs, [f"{product.output[0]}.{len(nodes)}"], **attributes))  # type: ignore[arg-type]
        return str(nodes[-1].output[0])

    scale = step("Div", step("ReduceMax", step("Abs", weight), "inputs_axis", keepdims=1), "largest_level")
    scale = step("Max", scale, "least_scale")
    levels = step("Transpose", step("Cast", step("Round", step("Div", weight, scale)), to=TensorProto.INT8))
    inputs = [product.input[0], levels, step("Squeeze", scale, "inputs_axis"), *(["", add.input[0]] if add else [])]
    return [*nodes, helper.make_node("DynamicQuantizeMatMul", inputs, (add or product).output, domain="com.microsoft")]
