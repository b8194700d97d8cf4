"""Times the training of gates for the 20 categories of CIFAR-100: the paper's loop, and `fit`'s to the same accuracy.

Usage: python -m benchmarks.perception.gate_speed CIFAR100

Both train the same gates on the default backbone, and are judged on the same held-out overlays under the right cue, at
their best mix with the uncued scores. The paper's loop takes one category at a time, and runs the whole network on that
category's cluttered pictures. Its best rate and number of epochs are found untimed, on stored activations. One epoch is
then timed in earnest. `fit` gets more and more pictures until it is a point ahead. Times are of the processor.
"""

import copy
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from exgate.perception import Recipe
from exgate.perception.data.datasets import load_dataset
from exgate.perception.gates import Gated
from exgate.perception.runtime.signals import membership
from exgate.perception.training.calibration import GATE_SHARES
from exgate.perception.training.clutter import Examples, cluttered
from exgate.perception.training.defaults import complete
from exgate.perception.training.frozen import Frozen
from exgate.perception.training.learning import Learning
from exgate.perception.training.loop import no_progress
from exgate.perception.training.workspace import Workspace

RECIPE = Recipe(side=98, per_class=15, validation=0.02)
PAPER_PICTURES, PAPER_EPOCHS, PAPER_RATES = 1500, 3, (1e-2, 3e-3, 1e-3, 3e-4)
BUDGETS = ((1000, 2), (2000, 2), (2000, 3), (3000, 3), (4000, 3))  # pictures and epochs
BATCH = 16
MARGIN = 0.01  # of accuracy: about what another order of the batches changes

Logits = Callable[[Gated, torch.Tensor, torch.Tensor], torch.Tensor]
"""From the gated network, rows and their cues."""


def paper_epochs(gated: Gated, logits: Logits, shown: Examples, members: np.ndarray, rate: float) -> Iterator[None]:
    """Yields after each epoch. No category's gates touch another's, so their epochs may take turns."""
    optimisers = [torch.optim.RMSprop(gated.gate_parameters(name), rate) for name in gated.categories]
    for _ in range(PAPER_EPOCHS):
        for cue, optimiser in enumerate(optimisers):
            targets = torch.tensor(shown.contents * members[cue])
            own = targets.any(1).nonzero()[:, 0]
            for rows in own[torch.randperm(len(own))].split(BATCH):
                scores = logits(gated, rows, torch.tensor([cue]))
                optimiser.zero_grad()
                functional.cross_entropy(scores, functional.normalize(targets[rows], p=1)).backward()
                optimiser.step()
        yield


def stored(learning: Learning, gated: Gated, shown: Examples) -> Callable[..., torch.Tensor]:
    """Logits that start at the first gate."""
    run = Frozen(learning.classifier, shown.pictures[:4], learning.workspace.folder, int8=True).runner(gated.below)
    below, example = torch.tensor(run(shown.pictures)), learning.carrier(gated)

    def logits(gated: Gated, rows: torch.Tensor, cues: torch.Tensor, *, merge: bool = False) -> torch.Tensor:
        activations = gated.model.backbone.merged(below[rows]) if merge else below[rows]
        with gated.applying(*gated.setting(cues), enter=lambda _: activations):
            return gated.model(example).scores

    return logits


def main(data: str, scratch: Path) -> None:
    dataset, random = load_dataset(data), np.random.default_rng(0)
    torch.manual_seed(0)
    recipe, classifier, backbone = complete(RECIPE, dataset)
    learning = Learning(dataset, recipe, backbone, classifier, Workspace(scratch, no_progress))
    categories = learning.train_uncued()
    classifier.requires_grad_(False)
    fresh, members, held_out = (
        learning.put_gates(categories),
        membership(dataset.classes, categories),
        learning.held_out,
    )
    judged = cluttered(held_out, np.arange(len(held_out)), random, overlaid=1, flip=False)
    cues, judge = torch.tensor((held_out.contents @ members.T).argmax(1)), stored(learning, fresh, judged)

    @torch.no_grad()
    def scores(gated: Gated, *, merge: bool = False) -> torch.Tensor:
        return torch.cat([judge(gated, rows, cues[rows], merge=merge) for rows in torch.arange(len(cues)).split(50)])

    def accuracy(gated_scores: torch.Tensor) -> float:
        mixes = (np.where(members[cues], uncued.lerp(gated_scores, share), -np.inf) for share in GATE_SHARES)
        return max(held_out.contents[np.arange(len(cues)), mix.argmax(1)].mean() for mix in mixes)

    uncued = scores(fresh)
    print(f"Masked: {accuracy(uncued):.1%} of {len(cues)} overlays")
    rows = random.integers(len(learning.train), size=PAPER_PICTURES)
    shown = cluttered(learning.train, rows, random, overlaid=recipe.clutter, flip=True)
    quick, tried = stored(learning, fresh, shown), []
    for rate in PAPER_RATES:
        for epoch, _ in enumerate(paper_epochs(gated := copy.deepcopy(fresh), quick, shown, members, rate), 1):
            tried.append((accuracy(scores(gated)), -epoch))
            print(f"The paper's loop, rate {rate}, epoch {epoch}: {tried[-1][0]:.1%}", flush=True)
    goal, epochs = max(tried)

    def whole(gated: Gated, rows: torch.Tensor, cue: torch.Tensor) -> torch.Tensor:
        return gated(torch.tensor(shown.pictures)[rows], cue=cue).scores

    started = time.process_time()
    next(paper_epochs(copy.deepcopy(fresh), whole, shown, members, PAPER_RATES[0]))
    theirs = -epochs * (time.process_time() - started)
    print(f"The paper's loop: {goal:.1%} in {theirs:.0f} s")

    for pictures, passes in BUDGETS:
        (folder := scratch / f"{pictures}-{passes}").mkdir()
        budget = recipe.model_copy(update={"gate_pictures": pictures, "gate_epochs": passes})
        attempt = replace(learning, recipe=budget, workspace=Workspace(folder, no_progress))
        vars(attempt).update(train=learning.train, held_out=held_out)
        gated, started = attempt.put_gates(categories), time.process_time()
        attempt.train_gates(gated)
        ours, reached = time.process_time() - started, accuracy(scores(gated, merge=True))
        print(f"fit, {pictures} pictures: {reached:.1%} in {ours:.0f} s, {theirs / ours:.1f} times faster", flush=True)
        if reached >= goal + MARGIN:
            break


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(sys.argv[1], Path(temporary)) if len(sys.argv) == 2 else __doc__)
