"""The gate: a gain for each channel, chosen by the cue."""

from typing import Literal, get_args

import torch
from torch import Tensor, nn
from torch.nn import functional

from exgate.errors import InputError, suggest

GateKind = Literal["sigmoid", "gain", "affine"]


class Gate(nn.Module):
    """Scales each channel by a gain that the cue selects.

    - `sigmoid`, the paper's gate: x * sigmoid(bias). It can only weaken a channel, and starts at one half.
    - `gain`: x * exp(bias). It can also amplify, and starts as the identity.
    - `affine`: x * exp(bias) + shift.

    Each category has a parameter of its own in `rows`, so an optimiser can be given some and not others.
    """

    def __init__(self, categories: int, channels: int, kind: GateKind = "sigmoid", axis: int = 1) -> None:
        super().__init__()
        if kind not in get_args(GateKind):
            raise InputError(f"no kind of gate '{kind}'.{suggest(kind, get_args(GateKind))}")
        self.channels, self.kind, self.axis = channels, kind, axis
        shape = (2 if kind == "affine" else 1, channels)
        self.rows = nn.ParameterList(torch.zeros(shape) for _ in range(categories))

    @property
    def bias(self) -> Tensor:
        """(categories, channels), a copy."""
        return torch.stack([row[0] for row in self.rows])

    def add_category(self) -> None:
        self.rows.append(torch.zeros_like(self.rows[0]))

    def setting(self, cue: Tensor) -> tuple[Tensor, Tensor]:
        """The gain and the shift, each (batch, channels).

        cue: (batch,) category indices, or (batch, categories) weights. Weights add in the logarithm of the gain, so
        a row of zeros is no cue and a weight of 2 squares the gains.
        """
        return gain_and_shift(torch.stack(list(self.rows)), cue, self.kind)

    def modulate(self, activations: Tensor, gain: Tensor, shift: Tensor) -> Tensor:
        """activations: (batch, ...) with the channels on `axis`. gain, shift: (batch or 1, channels)."""
        shape = [-1] + [1] * (activations.ndim - 1)
        shape[self.axis] = self.channels
        return activations * gain.to(activations).reshape(shape) + shift.to(activations).reshape(shape)

    def forward(self, activations: Tensor, cue: Tensor | None = None) -> Tensor:
        """activations: (batch, channels, ...). cue: as for `setting`; without one the gate is open."""
        return activations if cue is None else self.modulate(activations, *self.setting(cue))


def gain_and_shift(rows: Tensor, cue: Tensor, kind: GateKind) -> tuple[Tensor, Tensor]:
    """rows: (categories, 1 or 2, channels), the biases and for `affine` the shifts. See `Gate.setting`."""
    if not cue.is_floating_point():
        cue = functional.one_hot(cue, len(rows))
    cue = cue.to(rows)
    log_gain = functional.logsigmoid(rows[:, 0]) if kind == "sigmoid" else rows[:, 0]
    gain = (cue @ log_gain).exp()
    return gain, cue @ rows[:, 1] if kind == "affine" else torch.zeros_like(gain)
