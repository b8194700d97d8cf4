"""From a data set to a guide's trained network, by way of boxes, picture-level labels or composed scenes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from exgate.errors import InputError
from exgate.perception.data.datasets import Dataset, some
from exgate.perception.data.splits import Split
from exgate.perception.networks.loading import load_backbone
from exgate.perception.runtime.card import Card, read_card
from exgate.perception.runtime.folder import CARD_FILE
from exgate.perception.runtime.signals import Flags, Floats, membership
from exgate.perception.runtime.torch_network import choose_device
from exgate.perception.search.composed import compose, mixed
from exgate.perception.search.scenes import Scene, gather_scenes
from exgate.perception.search.training.head import BATCH, targets_for, train_head, train_head_gates
from exgate.perception.search.training.lesson import Lesson, Supervision
from exgate.perception.search.training.locating import locate
from exgate.perception.search.training.network import GuideNetwork, Head, Trunk
from exgate.perception.search.training.windows import CONTEXT, windows_of
from exgate.perception.training.defaults import complete
from exgate.perception.training.fit import fit
from exgate.perception.training.loop import Trainer
from exgate.perception.training.recipe import DEFAULT_BACKBONE, SMALL_CNN, Recipe
from exgate.perception.training.workspace import Workspace

FEWEST_SCENES = 10
MOST_HELD_OUT = 300
MIRRORED_BELOW = 2_000  # scenes
EPOCHS = 16
FEWEST_STEPS = 400
COMPOSED_ASPECT = 4 / 3
COMPOSED_SCALE = 2  # a composed scene's pixels to the guide's
OBJECT_CELLS = (1.75, 5.0)
CELLS_AN_OBJECT = 32


@dataclass(frozen=True)
class Teaching:
    """`given` is the model that is to get the guide, if there is one already. Each way also gives held-out scenes."""

    dataset: Dataset
    lesson: Lesson
    supervision: Supervision
    recipe: Recipe
    given: Path | None
    workspace: Workspace
    device: str | None

    @property
    def model(self) -> Path:
        return self.given or self.workspace.folder / "model"

    @property
    def context(self) -> float:
        """A model that is fitted to windows of scenes learns them with a margin. Any other knows bare objects."""
        return 0.0 if self.given or self.supervision == "objects" else CONTEXT

    @property
    def trainer(self) -> Trainer:
        return Trainer(self.recipe.seed, self.workspace.folder, self.workspace.progress)

    def from_objects(self) -> tuple[GuideNetwork, list[Scene]]:
        """The held-out scenes are made of the pictures that the model held out, if it was fitted to these."""
        card = self._fit_model(self.dataset, self.recipe)
        made = card.training.get("recipe", {})
        training, held_out = self.dataset.split_validation(made.get("validation") or 0.2, made.get("seed", 0))
        if not len(held_out):
            raise InputError("too few pictures to hold some out. Add more of each class.")
        trunk = Trunk(load_backbone(str(self.model), None), COMPOSED_ASPECT, self.lesson.cells)
        scenes = self._compose(training, self.lesson.scenes, trunk, card)
        features = self._features(trunk, scenes)
        count = min(MOST_HELD_OUT, self.lesson.scenes // 2)
        return self._train(trunk, features, scenes, card), self._compose(held_out, count, trunk, card)

    def from_scenes(self) -> tuple[GuideNetwork, list[Scene]]:
        scenes = gather_scenes(self.dataset.train, boxes=self.supervision == "boxes")
        if len(scenes) < FEWEST_SCENES:
            raise InputError(f"a guide needs at least {FEWEST_SCENES} training scenes, and there are {len(scenes)}.")
        shuffled = [scenes[at] for at in np.random.default_rng([self.recipe.seed, 10]).permutation(len(scenes))]
        count = max(2, min(MOST_HELD_OUT, round((self.recipe.validation or 0.2) * len(scenes))))
        held_out, scenes = shuffled[:count], shuffled[count:]
        count = len(scenes)

        recipe = self.recipe.model_copy(
            update={"backbone": self.recipe.backbone or DEFAULT_BACKBONE, "clutter": self.recipe.clutter or 0.0}
        )
        if self.given:
            backbone = load_backbone(str(self.given), None)
        elif recipe.backbone != SMALL_CNN:
            *_, backbone = complete(recipe.model_copy(update={"side": None}), self.dataset)
        elif self.supervision == "boxes":
            self._fit_to_windows(scenes, recipe)
            backbone = load_backbone(str(self.model), None)
        else:
            raise InputError("picture-level labels need a trained network to start from: a backbone or a model.")
        widths, heights = np.array([scene.size for scene in scenes]).T
        trunk = Trunk(backbone, float(np.median(widths / heights)), self.lesson.cells)
        scenes += [scene.mirrored() for scene in scenes] if recipe.flip and count < MIRRORED_BELOW else []
        features = self._features(trunk, scenes)
        if self.supervision == "labels":
            scenes = self._located(trunk, features, scenes)
        card = self._fit_to_windows(scenes[:count], recipe)
        known = self._known(card)
        network = self._train(trunk, features, [scene.relabelled(known) for scene in scenes], card)
        return network, [scene.relabelled(known) for scene in held_out]

    def _fit_model(self, dataset: Dataset, recipe: Recipe) -> Card:
        if not (self.model / CARD_FILE).exists():
            fit(dataset, self.model, recipe, device=self.device, progress=self.workspace.progress)
        return read_card(self.model)

    def _fit_to_windows(self, scenes: Sequence[Scene], recipe: Recipe) -> Card:
        if (self.model / CARD_FILE).exists():
            return read_card(self.model)
        named = replace(self.dataset, categories=self._categories())
        return self._fit_model(windows_of(scenes, named, recipe.seed, complete=self.supervision == "boxes"), recipe)

    def _categories(self) -> dict[str, tuple[str, ...]]:
        """Where the data has none, each class is cued by its own name."""
        return self.dataset.categories or {name: (name,) for name in self.dataset.classes}

    def _known(self, card: Card) -> NDArray[np.int64]:
        """For each class of the data, the model's index of it or of a class in the same categories, or else -1."""

        def index(name: str) -> int:
            relatives = [card.categories[one][0] for one in self.dataset.categories_of(name) if one in card.categories]
            return next((card.classes.index(one) for one in (name, *relatives) if one in card.classes), -1)

        known = np.array([index(name) for name in self.dataset.classes])
        shown = {card.classes[at] for at in known[known >= 0]}
        if missing := some([name for name, members in card.categories.items() if shown.isdisjoint(members)]):
            raise InputError(f"the data shows no class of these categories of the model: {missing}.")
        return known

    def _compose(self, split: Split, count: int, trunk: Trunk, card: Card) -> list[Scene]:
        """Each scene lacks one category, since the threshold is set by searches for what is not there."""
        random, known = np.random.default_rng([self.recipe.seed, 12, len(split)]), self._known(card)
        members: Flags = membership(card.classes, card.categories)[:, known] & (known >= 0)
        size = (COMPOSED_SCALE * trunk.size[0], COMPOSED_SCALE * trunk.size[1])
        least, most = (cells * size[0] / trunk.columns for cells in OBJECT_CELLS)
        scenes = []
        for number in range(count):
            others = np.flatnonzero(~members[number % len(members), split.labels])
            pool = others if len(others) and number // len(members) % 4 else np.arange(len(split))
            rows = pool[mixed(split.labels[pool], max(1, trunk.rows * trunk.columns // CELLS_AN_OBJECT), random)]
            scenes.append(compose(split, rows.tolist(), size, (least, most), random).relabelled(known))
        return scenes

    @torch.no_grad()
    def _features(self, trunk: Trunk, scenes: Sequence[Scene]) -> NDArray[np.float16]:
        trunk.to(choose_device(self.device))

        def compute(rows: slice) -> NDArray[np.float16]:
            pictures = torch.tensor(np.stack([scene.squeezed(trunk.size) for scene in scenes[rows]]))
            features: NDArray[np.float16] = trunk(pictures.to(trunk.mean.device)).clamp(-6e4, 6e4).half().cpu().numpy()
            return features

        return self.workspace.array("scenes", len(scenes), 4, compute)

    def _located(self, trunk: Trunk, features: NDArray[Any], scenes: Sequence[Scene]) -> list[Scene]:
        members = membership(self.dataset.classes, self._categories())
        found = locate(features, [scene.labels for scene in scenes], members, self._steps(scenes), self.trainer)
        return [replace(scene, boxes=boxes * _cell(scene, trunk)) for scene, boxes in zip(scenes, found, strict=True)]

    def _train(self, trunk: Trunk, features: NDArray[Any], scenes: Sequence[Scene], card: Card) -> GuideNetwork:
        members = membership(card.classes, card.categories)
        boxes = [scene.boxes / _cell(scene, trunk) for scene in scenes]
        targets = targets_for(boxes, [members.T[scene.labels] for scene in scenes], trunk.rows, trunk.columns)
        torch.manual_seed(self.recipe.seed)
        head = Head(features, len(members)).to(trunk.mean.device)
        train_head(head, features, targets, self._steps(scenes), self.trainer)
        train_head_gates(head, features, targets, self._steps(scenes) // 3 + 1, self.trainer)
        return GuideNetwork(trunk, head)

    def _steps(self, scenes: Sequence[Scene]) -> int:
        return self.lesson.steps or max(FEWEST_STEPS, EPOCHS * len(scenes) // BATCH)


def _cell(scene: Scene, trunk: Trunk) -> Floats:
    """The pixels of a cell, for each edge of a box."""
    return np.tile(np.divide(scene.size, (trunk.columns, trunk.rows), dtype=np.float32), 2)
