"""Puts gates on a network without editing it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from exgate.errors import InputError, suggest
from exgate.perception.gates.gate import Gate, GateKind
from exgate.perception.gates.layers import Site, activations_of, find_sites

RowCue = str | AbstractSet[str] | None
Cue = RowCue | Sequence[RowCue] | Tensor
Categories = Mapping[str, Collection[int]] | Sequence[str]


def add_gates(
    model: nn.Module,
    categories: Categories,
    example: Tensor,
    *,
    layers: str | Sequence[str] | None = None,
    kind: GateKind = "gain",
) -> "Gated":
    """A network that shares `model`'s weights and takes a `cue`. `model` itself behaves as before.

    Args:
        model: Any module.
        categories: Their names, or for each name the indices of its classes among the model's outputs.
        example: A batch that the model accepts. One pass over it measures the layers.
        layers: The modules whose outputs are gated, such as `["layer3.*", "layer4.*"]`. By default the repeated
            blocks, or the hidden layers of a network that has none.
        kind: See `Gate`.
    """
    sites = find_sites(model, example, [layers] if isinstance(layers, str) else layers)
    gated = Gated(model, categories, sites, kind)
    gated.gates.to(example.device)
    return gated


class _FirstGateReachedError(Exception):
    """Ends a forward pass early."""


class Gated(nn.Module):
    """A model and its gates. The gates are hooked on for the length of a call, so use it from one thread at a time."""

    def __init__(self, model: nn.Module, categories: Categories, sites: Sequence[Site], kind: GateKind) -> None:
        super().__init__()
        if isinstance(categories, str) or not categories or len(set(categories)) < len(categories):
            raise InputError("give the categories as a list of different names, or a mapping to class indices.")
        named = categories if isinstance(categories, Mapping) else dict.fromkeys(categories, ())
        self.model = model
        self.categories = {name: tuple(classes) for name, classes in named.items()}
        self.sites = tuple(sites)
        self.kind = kind
        self.gates = nn.ModuleList(Gate(len(named), site.channels, kind, site.axis) for site in sites)
        self.training = model.training

    @property
    def layers(self) -> dict[str, Gate]:
        """Each gated layer's name and its gate, in the order in which they run."""
        return {site.layer: gate for site, gate in zip(self.sites, self.gates, strict=True) if isinstance(gate, Gate)}

    def forward(self, *inputs: Any, cue: Cue = None, strength: float = 1.0, **options: Any) -> Any:
        """The model's output under a cue.

        cue: a category for the whole batch; a set of categories cued at once; a list with one of these, or None, for
        each row; or a tensor as for `Gate.setting`. strength: 0 is no cue, 1 is as trained, 2 squares the gains.
        """
        if cue is None:
            return self.model(*inputs, **options)
        with self.applying(*self.setting(cue, strength)):
            return self.model(*inputs, **options)

    def add_category(self, name: str, classes: Collection[int] = ()) -> None:
        """Give a new category gates of its own. No other category's gates change."""
        if name in self.categories:
            raise InputError(f"there is already a category '{name}'.")
        self.categories[name] = tuple(classes)
        for gate in self.layers.values():
            gate.add_category()

    def gate_parameters(self, *categories: str) -> list[nn.Parameter]:
        """The parameters of these categories' gates, or of every category's."""
        rows = [self._index(name) for name in categories or self.categories]
        return [gate.rows[row] for gate in self.layers.values() for row in rows]

    def setting(self, cue: Cue, strength: float = 1.0) -> tuple[Tensor, Tensor]:
        """The gains and the shifts of all gates side by side, each (rows, channels of all gates)."""
        weights = strength * self._weights(cue)
        gains, shifts = zip(*(gate.setting(weights) for gate in self.layers.values()), strict=True)
        return torch.cat(gains, 1), torch.cat(shifts, 1)

    @contextmanager
    def applying(self, gain: Tensor, shift: Tensor, enter: Callable[[Tensor], Tensor] | None = None) -> Iterator[None]:
        """Within this, the model runs under a `setting`. `enter` replaces what comes into the first gate."""

        def apply(gate: Gate, gain: Tensor, shift: Tensor, module: nn.Module, inputs: Any, output: Any) -> Any:
            activations = activations_of(output)
            if enter is not None and gate is self.gates[0]:
                activations = enter(activations)
            if not torch.jit.is_tracing() and len(gain) not in (1, len(activations)):  # type: ignore[attr-defined,no-untyped-call]
                raise InputError(
                    f"{len(gain)} cues for a batch of {len(activations)}. A list has one cue for each row; "
                    "a set cues several categories at once."
                )
            activations = gate.modulate(activations, gain, shift)
            return (activations, *output[1:]) if type(output) is tuple else activations

        widths = [site.channels for site in self.sites]
        settings = zip(self.layers.items(), gain.split(widths, 1), shift.split(widths, 1), strict=True)  # type: ignore[no-untyped-call]
        with ExitStack() as hooks:
            for (layer, gate), *setting in settings:
                hook = partial(apply, gate, *setting)
                hooks.enter_context(self.model.get_submodule(layer).register_forward_hook(hook, prepend=True))
            yield

    def below(self, inputs: Tensor) -> Tensor:
        """What comes into the first gate. No cue changes it, so it can be computed once and passed to `enter`."""
        reached = []

        def stop(module: nn.Module, inputs: Any, output: Any) -> None:
            reached.append(activations_of(output))
            raise _FirstGateReachedError

        with (
            self.model.get_submodule(self.sites[0].layer).register_forward_hook(stop),
            suppress(_FirstGateReachedError),
        ):
            self.model(inputs)
        activations: Tensor = reached[0]
        return activations

    def _weights(self, cue: Cue) -> Tensor:
        """(rows, categories). Categories cued together share a weight of 1."""
        if isinstance(cue, Tensor):
            return cue if cue.is_floating_point() else nn.functional.one_hot(cue.long(), len(self.categories)).float()
        rows = [cue] if cue is None or isinstance(cue, str | AbstractSet) else cue
        weights = torch.zeros(len(rows), len(self.categories))
        for row, names in enumerate(rows):
            together = {names} if isinstance(names, str) else names or set()
            for name in together:
                weights[row, self._index(name)] = 1 / len(together)
        return weights

    def _index(self, category: str) -> int:
        if category not in self.categories:
            raise InputError(f"no category '{category}'.{suggest(str(category), self.categories)}")
        return list(self.categories).index(category)
