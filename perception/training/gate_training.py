"""Trains the gates of any gated classifier, all categories in the same batches."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from exgate.errors import InputError
from exgate.perception.gates.gate import gain_and_shift
from exgate.perception.gates.gated import Gated
from exgate.perception.gates.layers import activations_of
from exgate.perception.training.loop import Trainer
from exgate.perception.training.losses import cued_loss

SAMPLE = 16  # inputs on which the layers are measured
ABSENT_SHARE = 0.2  # of the cues: these are drawn without regard to the picture


def train_gates(
    gated: Gated,
    inputs: Tensor | NDArray[Any],
    labels: Tensor | NDArray[Any],
    *,
    categories: Sequence[str] = (),
    joint: bool | Iterable[nn.Parameter] = False,
    epochs: float = 5,
    batch: int = 32,
    rate: float = 0.015,
    joint_rate: float = 1e-3,
    cue_blind: bool = False,
    example: Tensor | None = None,
    trainer: Trainer = Trainer(),  # noqa: B008  # it is frozen
) -> None:
    """Teach each category's gates to name its classes, and to score low when none of them is there.

    Args:
        gated: From `add_gates` with class indices for each category. The model returns logits, or a tuple or an
            object that has them first.
        inputs: (n, ...), what the model takes.
        labels: (n,) class indices, or (n, classes) with a 1 for each class shown.
        categories: Train only these. The other categories' gates stay as they are.
        joint: Train the model's weights too, or those listed. Otherwise it stays bit for bit as it is.
        rate, joint_rate: Adam's peak learning rates for the gates and the weights.
        cue_blind: The control that tells what the cue adds: every category gets the same change.
        example: Says that `inputs` are `gated.below(...)`, computed once. It is a batch of one input, or of none.
    """
    if len(inputs) != len(labels) or not len(inputs):
        raise InputError(f"there are {len(inputs)} inputs and {len(labels)} labels.")
    names = list(categories or gated.categories)
    change = _Change(gated, names)
    if bare := [name for name in names if not gated.categories[name]]:
        raise InputError(f"category '{bare[0]}' has no classes. Give add_gates a mapping to class indices.")
    weights = list(gated.model.parameters() if joint is True else joint or ())
    groups: list[dict[str, Any]] = [
        {"params": [change.shared], "lr": rate},
        {"params": [change.own], "lr": 0.0 if cue_blind else rate},
        {"params": weights, "lr": joint_rate},
    ]
    device = change.own.device

    def logits(batch: Tensor, cues: Tensor) -> Tensor:
        setting = gain_and_shift(change.rows(), cues, gated.kind)
        with gated.applying(*setting, enter=None if example is None else lambda fresh: batch.to(fresh.dtype)):
            return _logits_of(gated.model(batch if example is None else example))

    sample = np.linspace(0, len(inputs) - 1, min(len(inputs), SAMPLE), dtype=np.intp)
    with torch.no_grad(), _learning(gated.model, [], statistics=False), change.measuring(gated):
        classes = logits(torch.as_tensor(inputs[sample]).to(device), torch.zeros(1, len(names))).shape[1]
    members = torch.tensor([[index in gated.categories[name] for index in range(classes)] for name in names])

    def loss(rows: NDArray[np.intp], random: np.random.Generator) -> Tensor:
        shown = torch.as_tensor(labels[rows]).cpu()
        contents = (functional.one_hot(shown.long(), classes) if shown.ndim == 1 else shown).float()
        cues = _draw_cues((contents @ members.T.float()).numpy() > 0, random)
        scores = logits(torch.as_tensor(inputs[rows]).to(device), cues)
        value = cued_loss(scores, contents.to(device), members[cues].to(device))
        if joint is True and example is None:  # or the model would forget how to answer without a cue
            uncued = _logits_of(gated.model(torch.as_tensor(inputs[rows]).to(device)))
            value = value + functional.cross_entropy(uncued, functional.normalize(contents, p=1).to(device))
        return value

    trained = nn.ModuleList([change, gated.model] if weights else [change])
    steps = max(1, round(epochs * len(inputs) / min(batch, len(inputs))))
    with _learning(gated.model, weights, statistics=joint is True):
        trainer.run("gates", trained, [torch.optim.Adam(groups)], loss, examples=len(inputs), batch=batch, steps=steps)
    change.write(gated, names)


class _Change(nn.Module):
    """The rows in training, all gates side by side.

    Each is its category's own part plus a part that all share. The shared part sees every example, so what helps
    under any cue is learnt many times sooner.
    """

    def __init__(self, gated: Gated, names: Sequence[str]) -> None:
        super().__init__()
        self.start = torch.stack([torch.cat([*gated.gate_parameters(name)], 1) for name in names]).detach()
        self.unit = torch.ones_like(self.start[0])
        self.own = nn.Parameter(torch.zeros_like(self.start))
        self.shared = nn.Parameter(torch.zeros_like(self.own[0]))

    def rows(self) -> Tensor:
        return self.start + self.unit * (self.own + self.shared)

    @contextmanager
    def measuring(self, gated: Gated) -> Iterator[None]:
        """A pass within this sets the unit of each shift to its layer's spread, so one rate suits every layer."""

        def note(unit: Tensor, axis: int, module: nn.Module, inputs: Any, output: Any) -> None:
            channels = activations_of(output).movedim(axis, 0).flatten(1).float()
            unit[1:] = channels.std(1, correction=0).mean() + 1e-3

        units = torch.split(self.unit, [site.channels for site in gated.sites], 1)
        with ExitStack() as hooks:
            for unit, site in zip(units, gated.sites, strict=True):
                layer = gated.model.get_submodule(site.layer)
                hooks.enter_context(layer.register_forward_hook(partial(note, unit, site.axis)))
            yield

    @torch.no_grad()
    def write(self, gated: Gated, names: Sequence[str]) -> None:
        for name, row in zip(names, self.rows(), strict=True):
            parts = torch.split(row, [site.channels for site in gated.sites], 1)
            for parameter, part in zip(gated.gate_parameters(name), parts, strict=True):
                parameter.copy_(part)


def _draw_cues(present: NDArray[np.bool_], random: np.random.Generator) -> Tensor:
    """present: (batch, categories). One category a row, usually one that is there."""
    truthful = random.random((len(present), 1)) >= ABSENT_SHARE
    return torch.from_numpy((random.random(present.shape) + (present & truthful)).argmax(1))


def _logits_of(output: Any) -> Tensor:
    logits: Tensor = output if isinstance(output, Tensor) else output[0]
    return logits


@contextmanager
def _learning(model: nn.Module, weights: Sequence[nn.Parameter], *, statistics: bool) -> Iterator[None]:
    """Only `weights` get gradients, and batch normalisation moves only with `statistics`."""
    modes = {module: module.training for module in model.modules()}
    flags = {parameter: parameter.requires_grad for parameter in model.parameters()}
    model.train(statistics).requires_grad_(False)
    for weight in weights:
        weight.requires_grad_(True)
    try:
        yield
    finally:
        for module, mode in modes.items():
            module.training = mode
        for parameter, flag in flags.items():
            parameter.requires_grad_(flag)
