"""Swaps a network's linear layers for ones that ONNX Runtime multiplies in 8 bits, for the length of an export."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from types import MappingProxyType
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

Span = tuple[float, float]
"""The least and the greatest input that a layer meets."""

LARGEST_LEVEL = 63  # 7 bits, since AVX2 adds pairs of 8-bit products in 16 bits and would saturate
NARROWEST = 64  # inputs of a layer that gains from int8
HEADROOM = 1.25  # beyond a measured span: a transformer's few largest activations matter most, and must not clip
LEAST_COSINE = 0.97  # between features in int8 and the exact ones, on average


class Met(NamedTuple):
    """What each input of a layer has been, on a few pictures. Each is (inputs,)."""

    low: Tensor
    high: Tensor
    mean: Tensor
    calls: int = 1


class Int8Linear(nn.Module):
    """Each output has its own scale of weights. The inputs share one: `fixed` by what they `met`, or each call's own.

    Unless `packed`, the rounding of the weights is itself part of the graph, which then holds them as they were.
    """

    def __init__(self, linear: nn.Linear, met: Met | None, *, fixed: bool, packed: bool) -> None:
        super().__init__()
        self.weight, self.packed = linear.weight, packed
        self.bias: Tensor = linear.weight.new_zeros(linear.out_features) if linear.bias is None else linear.bias
        self.span: Span | None = None
        self.evening: Tensor | None = None
        weight = linear.weight.detach()
        if met:
            # A few large inputs would leave the rest few levels, so the weights take half of the spread (SmoothQuant).
            self.evening = (_floored(weight.abs().amax(0)) / _floored(met.high.maximum(-met.low))).sqrt()
            self.levels, self.scale = _rounded(weight / self.evening)
            mended = self.bias.detach() + weight @ met.mean - (met.mean * self.evening) @ (self.levels * self.scale)
            self.bias = nn.Parameter(mended, requires_grad=False)
            if fixed:
                self.span = float((met.low * self.evening).min()), float((met.high * self.evening).max())
        elif packed:
            self.levels, self.scale = _rounded(weight)

    def forward(self, inputs: Tensor) -> Tensor:
        levels, scale = (self.levels, self.scale) if self.packed else _rounded(self.weight)
        even = inputs if self.evening is None else inputs * self.evening
        outputs: Tensor = _Product.apply(even, levels, scale, self.bias, self.span)
        return outputs


def _floored(sizes: Tensor) -> Tensor:
    """An input that slept on the few pictures may wake on others."""
    return sizes.clamp(min=max(1e-6, float(sizes.mean()) / 4))


def _rounded(weight: Tensor) -> tuple[Tensor, Tensor]:
    """weight: (outputs, inputs) -> (inputs, outputs) int8 levels, and the (outputs,) size of a level."""
    scale = weight.abs().amax(1).clamp(min=1e-12) / LARGEST_LEVEL
    return (weight / scale[:, None]).round().to(torch.int8).t().contiguous(), scale


class _Product(torch.autograd.Function):
    """Only the exported graph rounds the inputs."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, levels: Tensor, scale: Tensor, bias: Tensor, span: Span | None) -> Tensor:
        return functional.linear(inputs, (levels * scale).T, bias)

    @staticmethod
    def symbolic(graph: Any, inputs: Any, levels: Any, scale: Any, bias: Any, span: Span | None) -> Any:
        def constant(value: float, dtype: torch.dtype) -> Any:
            return graph.op("Constant", value_t=torch.tensor(value, dtype=dtype))

        centred = constant(0, torch.int8)
        if span is None:
            product = graph.op("com.microsoft::DynamicQuantizeMatMul", inputs, levels, scale, centred, bias)
        else:
            low, high = HEADROOM * min(span[0], 0), HEADROOM * max(span[1], 1e-6)
            size = (high - low) / 255
            step, zero = constant(size, torch.float32), constant(round(-low / size), torch.uint8)
            rounded = graph.op("QuantizeLinear", inputs, step, zero)
            product = graph.op("com.microsoft::MatMulIntegerToFloat", rounded, levels, step, scale, zero, centred, bias)
        sizes = inputs.type().varyingSizes()
        return product.setType(
            inputs.type().with_sizes([*sizes[:-1], bias.type().sizes()[0]]) if sizes else inputs.type()
        )


def wide_layers(network: nn.Module) -> dict[str, nn.Linear]:
    """The layers that `in_int8` swaps."""
    linear = {name: layer for name, layer in network.named_modules() if type(layer) is nn.Linear}
    return {name: layer for name, layer in linear.items() if layer.in_features >= NARROWEST}


@contextmanager
def in_int8(
    network: nn.Module,
    met: Mapping[str, Met] = MappingProxyType({}),
    fixed: Collection[str] = (),
    *,
    packed: bool = True,
) -> Iterator[None]:
    """A layer that is not `fixed` scales each call by its own inputs, so one picture would change another."""
    with ExitStack() as undo:
        for name, layer in wide_layers(network).items():
            undo.callback(network.set_submodule, name, layer)
            network.set_submodule(name, Int8Linear(layer, met.get(name), fixed=name in fixed, packed=packed))
        for module in network.modules():
            if isinstance(module, nn.GELU):  # its error is far below that of the rounding
                undo.callback(setattr, module, "approximate", module.approximate)
                module.approximate = "tanh"
            if getattr(module, "fused_attn", False):  # timm's plain attention exports to fewer operators
                undo.callback(setattr, module, "fused_attn", True)
                vars(module)["fused_attn"] = False
        yield


@contextmanager
def measuring_inputs(network: nn.Module) -> Iterator[dict[str, Met]]:
    """Gives what the wide layers that run within it have met."""
    met: dict[str, Met] = {}

    def note(name: str, module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        rows = inputs[0].detach().flatten(0, -2)
        new = Met(rows.amin(0), rows.amax(0), rows.mean(0))
        old = met.get(name, new._replace(calls=0))
        mean = old.mean.lerp(new.mean, 1 / (old.calls + 1))
        met[name] = Met(old.low.minimum(new.low), old.high.maximum(new.high), mean, old.calls + 1)

    with ExitStack() as hooks:
        for name, layer in wide_layers(network).items():
            hooks.enter_context(layer.register_forward_pre_hook(partial(note, name)))
        yield met
