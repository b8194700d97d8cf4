"""What training a captioner and an answerer share: the features, the training itself, and the model's folder."""

import math
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from exgate.perception.language.cards import AnswerRecipe, CaptionRecipe, Card, Encoding, Recipe
from exgate.perception.language.features.borrowing import borrow_weights
from exgate.perception.language.features.export import write_encoder
from exgate.perception.language.features.store import Store
from exgate.perception.language.tables import Example
from exgate.perception.runtime.folder import BACKBONE_GRAPH_FILE, BACKBONE_WEIGHTS_FILE, CARD_FILE, WEIGHTS_FILE
from exgate.perception.runtime.onnx_network import OnnxGraph
from exgate.perception.runtime.torch_network import choose_device
from exgate.perception.training.export import check_agreement, export_graph
from exgate.perception.training.jobs import job_name
from exgate.perception.training.loop import Progress, Trainer
from exgate.perception.training.saving import write_card, write_weights
from exgate.perception.training.workspace import Workspace, check_destination, open_workspace

SAMPLES = 4  # pictures that check the backbone's graph
PICTURES_A_STEP = 32
PICTURES_TO_ADAPT = 1000
FEWEST_STEPS = 10  # of each epoch: a small table is gone through several times
DECAY = 0.05


@dataclass(frozen=True)
class Job:
    examples: list[Example]
    """The train and val pictures."""
    grids: NDArray[np.float16]
    """(examples, 1 + cells, channels), on disk."""
    encoding: Encoding
    workspace: Workspace
    device: torch.device
    out: Path

    def tensor(self, rows: Sequence[int] | NDArray[np.intp]) -> Tensor:
        return torch.from_numpy(self.grids[rows]).to(self.device).float()

    def sample(self, rows: NDArray[np.intp]) -> Tensor:
        """Enough of those grids to standardise by."""
        return self.tensor(rows[:: math.ceil(len(rows) / PICTURES_TO_ADAPT)])

    def train(
        self,
        network: nn.Module,
        loss: Callable[[NDArray[np.intp]], Tensor],
        rows: NDArray[np.intp],
        recipe: CaptionRecipe | AnswerRecipe,
        *,
        stage: str,
        seed: int,
        texts_a_batch: int,
        largest_gradient: float | None = None,
    ) -> None:
        """Minimises the `loss` of batches of `rows`, and leaves the weights rounded as they will be saved."""
        optimiser = torch.optim.AdamW(network.parameters(), recipe.rate, (0.9, 0.98), weight_decay=DECAY, fused=True)

        def clip(*_: object) -> None:
            if largest_gradient:
                nn.utils.clip_grad_norm_(network.parameters(), largest_gradient, foreach=True)

        def seeded(chosen: NDArray[np.intp], random: np.random.Generator) -> Tensor:
            # Dropout and sampling follow the step, so that a resumed fit ends as an unbroken one does.
            torch.manual_seed(int(random.integers(2**62)))
            return loss(rows[chosen])

        optimiser.register_step_pre_hook(clip)
        batch = math.ceil(texts_a_batch * len(rows) / sum(len(self.examples[row].texts) for row in rows))
        steps = math.ceil(recipe.epochs * max(FEWEST_STEPS, len(rows) // batch))
        trainer = Trainer(seed, self.workspace.folder, self.workspace.progress)
        trainer.run(stage, network.train(), [optimiser], seeded, examples=len(rows), batch=batch, steps=steps)
        network.eval().half().float()

    @contextmanager
    def publishing(self, network: nn.Module, card: Card) -> Iterator[Path]:
        """Gives the new folder, which has all but the network's graphs."""
        self.workspace.progress("saving", 0, 1)
        with self.workspace.publishing(self.out) as new:
            write_card(new / CARD_FILE, card)
            halves = {name: value.half() for name, value in network.cpu().state_dict().items()}
            write_weights(new / WEIGHTS_FILE, halves)
            for name in (BACKBONE_GRAPH_FILE, BACKBONE_WEIGHTS_FILE):
                if (self.workspace.folder / name).exists():
                    shutil.copyfile(self.workspace.folder / name, new / name)
            yield new


@contextmanager
def open_job(
    examples: Sequence[Example],
    out: str | os.PathLike[str],
    recipe: Recipe,
    cache: str | os.PathLike[str] | None,
    device: str | None,
    progress: Progress,
    *,
    overwrite: bool,
) -> Iterator[Job]:
    """`examples` hold no test pictures."""
    folder, processor = check_destination(out, overwrite=overwrite), choose_device(device)
    name = job_name(recipe, [(example.fingerprint, example.split, example.texts) for example in examples])
    with open_workspace(folder, name, progress) as workspace, torch.random.fork_rng([]):
        samples = [example.file for example in examples[:: max(1, len(examples) // SAMPLES)][:SAMPLES]]
        encoder = write_encoder(workspace.folder, recipe, samples, None if processor.type == "cuda" else "cpu")
        store = Store(encoder, recipe.grid, cache)
        grids = workspace.array("features", len(examples), PICTURES_A_STEP, lambda rows: store.grids(examples[rows]))
        yield Job(list(examples), grids, encoder.encoding, workspace, processor, folder)


def trained_on(everything: Sequence[Example], used: Sequence[Example]) -> tuple[int, ...]:
    return () if any(example.split == "test" for example in everything) else tuple(one.fingerprint for one in used)


@torch.no_grad()
def write_graph(
    folder: Path, file: str, network: nn.Module, outputs: list[str], axes: dict[str, Any], *trials: dict[str, Tensor]
) -> None:
    """The graph is traced on the first trial, reads the folder's weights, and is checked on the second."""
    export_graph(network.eval(), trials[0], outputs, axes, folder, file, fold=False)
    borrow_weights(folder / file, folder / WEIGHTS_FILE, WEIGHTS_FILE)
    actual = OnnxGraph(folder, 1, "cpu", file).run(**{name: value.numpy() for name, value in trials[1].items()})
    for mine, expected in zip(actual, network(*trials[1].values()), strict=True):
        check_agreement(mine, expected.numpy())
