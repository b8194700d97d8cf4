"""A table of fixations in, a saliency model's folder out."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from numpy.typing import NDArray
from torch import Tensor

from exgate.errors import InputError
from exgate.perception.data.resampling import resampled
from exgate.perception.networks.backbones import Backbone, open_backbone
from exgate.perception.runtime.folder import CARD_FILE, WEIGHTS_FILE
from exgate.perception.runtime.onnx_network import OnnxGraph
from exgate.perception.runtime.torch_network import choose_device
from exgate.perception.saliency.card import Card, Recipe, Validation
from exgate.perception.saliency.density import blurred, counted, pixels_of
from exgate.perception.saliency.evaluation.metrics import cc, nss
from exgate.perception.saliency.fixations import FixationTable, Viewing, read_fixations
from exgate.perception.saliency.networks.architectures import build_network, completed
from exgate.perception.saliency.networks.losses import Targets
from exgate.perception.saliency.networks.network import CELL, SaliencyNetwork
from exgate.perception.saliency.sizes import Size, as_density, shape_like
from exgate.perception.saliency.training.activations import Activations
from exgate.perception.training.export import check_agreement, export_graph
from exgate.perception.training.jobs import job_name
from exgate.perception.training.loop import Progress, Trainer, no_progress
from exgate.perception.training.saving import write_card, write_weights
from exgate.perception.training.workspace import Workspace, check_destination, open_workspace

BATCH = 8
FEWEST_STEPS = 30  # of each epoch: a small table is gone through several times
HELD_OUT = 0.15
TUNING = 0.1  # the backbone's learning rate, as a share of that of the new layers
DECAY = 0.05


def fit_saliency(
    data: str | os.PathLike[str] | FixationTable,
    out: str | os.PathLike[str],
    recipe: Recipe | None = None,
    *,
    cache: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    device: str | None = None,
    progress: Progress = no_progress,
) -> Card:
    """Train a model and save it in the folder `out`. Test pictures are never looked at.

    After a kill, the same call goes on from where it stopped.

    Args:
        data: Anything that `read_fixations` reads, or its result.
        cache: A folder that keeps the backbone's activations for later fits.
        device: By default, CUDA when it is present.
    """
    folder = check_destination(out, overwrite=overwrite)
    processor, recipe = choose_device(device), completed(recipe or Recipe())
    train, held_out = _divide(data if isinstance(data, FixationTable) else read_fixations(data), recipe.seed)
    with torch.random.fork_rng([]):
        torch.manual_seed(recipe.seed)
        backbone = open_backbone(recipe.backbone, recipe.side)
        network = build_network(backbone, recipe).to(processor)
    aspect = float(np.median([viewing.size[1] / viewing.size[0] for viewing in train]))
    size = shape_like(aspect, recipe.side**2 * 3 / 4, network.trunk.step)
    job = job_name(recipe, [viewing.fingerprint for viewing in train], *(viewing.points for viewing in train))
    with open_workspace(folder, job, progress) as workspace:
        with _store(cache, workspace) as store:
            examples = Examples(network, train, size, store, flip=recipe.flip, shared=cache is not None)
            checks = Examples(network, held_out, size, store, flip=False, shared=cache is not None)
        train_network(examples, recipe, Trainer(recipe.seed, workspace.folder, progress))
        card = _card(examples, backbone, recipe, validate(checks, recipe.blur))
        progress("saving", 0, 1)
        with workspace.publishing(folder) as new:
            _write(new, network.cpu(), card, train[0])
    return card


class Examples:
    """Pictures as the trained part of a network meets them."""

    def __init__(
        self,
        network: SaliencyNetwork,
        viewings: Sequence[Viewing],
        size: Size,
        store: Workspace,
        *,
        flip: bool,
        shared: bool,
    ) -> None:
        self.network, self.viewings, self.size = network, viewings, size
        self.grid = size[0] // CELL, size[1] // CELL
        self.sides = (False, True) if flip else (False,)
        self._activations = {
            side: [
                Activations(network, viewings, size, by, store, mirrored=side, shared=shared) for by in network.scales
            ]
            for side in self.sides
        }

    def scores(self, rows: NDArray[np.intp], *, mirrored: bool = False) -> Tensor:
        return self.network.trained([scale[rows] for scale in self._activations[mirrored]], self.grid)

    def targets(self, rows: NDArray[np.intp], blur: float, *, mirrored: bool = False) -> Targets:
        places = [pixels_of(self.viewings[row].shares, self.grid) for row in rows]
        pairs = [(counted(at, self.grid) / len(at[0]), blurred(at, self.grid, blur)) for at in places]
        maps = torch.tensor(np.array(pairs), dtype=torch.float32, device=self.network.trunk.mean.device)
        return Targets(*(maps.flip(3) if mirrored else maps).flatten(2).unbind(1))


def train_network(examples: Examples, recipe: Recipe, trainer: Trainer) -> None:
    """The recipe is complete."""
    network, rate = examples.network, recipe.rate or 0
    free = {name: weights for name, weights in network.named_parameters() if weights.requires_grad}
    tuned = [weights for name, weights in free.items() if name.startswith("trunk.")]
    new = [weights for name, weights in free.items() if not name.startswith("trunk.")]
    optimiser = torch.optim.AdamW(new, rate, weight_decay=DECAY)
    optimiser.add_param_group({"params": tuned, "lr": TUNING * rate})

    def loss(rows: NDArray[np.intp], random: np.random.Generator) -> Tensor:
        mirrored = bool(random.choice(examples.sides))
        targets = examples.targets(rows, recipe.blur, mirrored=mirrored)
        return network.loss(examples.scores(rows, mirrored=mirrored), targets, recipe.loss or ())

    count = len(examples.viewings)
    steps = math.ceil(recipe.epochs * max(FEWEST_STEPS, count // BATCH))
    trainer.run("network", network.train(), [optimiser], loss, examples=count, batch=BATCH, steps=steps)
    network.eval()


@torch.no_grad()
def validate(examples: Examples, blur: float) -> Validation:
    """The mean NSS and CC, at each picture's own size."""
    scores = []
    for row, viewing in enumerate(examples.viewings):
        grid = examples.network.finished(examples.scores(np.array([row])))[0].exp().cpu().numpy()
        density, fixated = as_density(grid, viewing.size).astype(float), pixels_of(viewing.shares, viewing.size)
        scores.append((nss(density, fixated), cc(density, blurred(fixated, viewing.size, blur))))
    means = np.mean(scores, 0)
    return Validation(pictures=len(scores), nss=round(float(means[0]), 3), cc=round(float(means[1]), 3))


def _divide(table: FixationTable, seed: int) -> tuple[list[Viewing], list[Viewing]]:
    """Those to train on, and those held out."""
    train, held_out = table.split("train"), table.split("val")
    if len(train) < 3:
        raise InputError(f"training needs at least 3 pictures outside the val and test splits, not {len(train)}.")
    if held_out:
        return train, held_out
    order = np.random.default_rng(seed).permutation(len(train))
    cut = math.ceil(HELD_OUT * len(train))
    return [train[row] for row in order[cut:]], [train[row] for row in order[:cut]]


@contextmanager
def _store(cache: str | os.PathLike[str] | None, workspace: Workspace) -> Iterator[Workspace]:
    """Where activations are written. Fits that share a cache take turns at filling it."""
    if cache is None:
        yield workspace
        return
    (folder := Path(cache).expanduser()).mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "features.lock"):
        yield Workspace(folder, workspace.progress)


def _card(examples: Examples, backbone: Backbone, recipe: Recipe, validation: Validation) -> Card:
    return Card(
        size=examples.size,
        any_shape=examples.network.trunk.patch is None,
        recipe=recipe,
        design=backbone.design,
        validation=validation,
        trained_on=tuple(viewing.fingerprint for viewing in examples.viewings),
    )


@torch.no_grad()
def _write(folder: Path, network: SaliencyNetwork, card: Card, sample: Viewing) -> None:
    write_card(folder / CARD_FILE, card)
    write_weights(folder / WEIGHTS_FILE, network.state_dict())
    picture = sample.file.read()
    axes = {"pictures": {1: "height", 2: "width"}, "log_density": {1: "rows", 2: "columns"}} if card.any_shape else {}
    height, width = card.size
    usual = resampled(picture, (width, height))[None]
    export_graph(network, {"pictures": torch.tensor(usual)}, ["log_density"], axes, folder)
    other = resampled(picture, (height, width + 32))[None] if card.any_shape else usual
    [actual] = OnnxGraph(folder, torch.get_num_threads(), "cpu").run(pictures=other)
    check_agreement(actual, network(torch.tensor(other)).numpy())
