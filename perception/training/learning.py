"""The first half of `fit`: the network learns its classes, and then its gates."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from exgate.errors import InputError
from exgate.perception.data.datasets import Dataset
from exgate.perception.data.pictures import Picture
from exgate.perception.data.splits import Split
from exgate.perception.gates import Gated, add_gates
from exgate.perception.networks.backbones import Backbone
from exgate.perception.networks.class_token import ClassTokenFeatures
from exgate.perception.networks.classifier import Classifier
from exgate.perception.runtime.resize import prepare
from exgate.perception.runtime.signals import Flags, membership
from exgate.perception.training.clutter import Examples, cluttered
from exgate.perception.training.defaults import gate_batch, usual_gate_layers
from exgate.perception.training.frozen import Frozen, batch_size
from exgate.perception.training.gate_training import train_gates
from exgate.perception.training.loop import Trainer
from exgate.perception.training.proposals import propose_categories
from exgate.perception.training.readout import set_prototypes, train_readout
from exgate.perception.training.recipe import SMALL_CNN, Recipe
from exgate.perception.training.scratch import train_from_scratch
from exgate.perception.training.staged import carrier
from exgate.perception.training.workspace import Workspace

Categories = dict[str, tuple[str, ...]]

PROTOTYPE_PICTURES = 300  # of each class: enough to estimate its mean
SAMPLES = 6  # pictures that show whether int8 keeps the features


@dataclass(frozen=True)
class Learning:
    """The recipe is complete."""

    dataset: Dataset
    recipe: Recipe
    backbone: Backbone
    classifier: Classifier
    workspace: Workspace

    @property
    def trainer(self) -> Trainer:
        return Trainer(self.recipe.seed, self.workspace.folder, self.workspace.progress)

    @property
    def from_scratch(self) -> bool:
        return self.recipe.backbone == SMALL_CNN

    @property
    def background(self) -> str | None:
        return next((name for name in self.dataset.classes if name.lower() == self.recipe.background.lower()), None)

    @property
    def objects(self) -> Flags:
        """(classes,), false for the background."""
        return np.array([name != self.background for name in self.dataset.classes])

    @cached_property
    def train(self) -> Examples:
        split = self._splits[0]
        if most := self.recipe.per_class:
            order = np.random.default_rng([self.recipe.seed, 7]).permutation(len(split))
            chosen = [order[split.labels[order] == label][:most] for label in range(len(self.dataset.classes))]
            split = split.take(np.sort(np.concatenate(chosen)))
        return self.read("pictures", split, self.dataset)

    @cached_property
    def held_out(self) -> Examples:
        return self.read("held-out", self._splits[1], self.dataset)

    @cached_property
    def _splits(self) -> tuple[Split, Split]:
        training, held_out = self.dataset.split_validation(self.recipe.validation or 0, self.recipe.seed)
        if len(held_out) < 3:
            raise InputError("too few pictures to hold some out. Add more, or raise the validation share.")
        return training, held_out

    def read(self, stage: str, split: Split, source: Dataset) -> Examples:
        def resized(rows: slice) -> Picture:
            return np.stack([prepare(picture, self.backbone.side) for picture in split.pictures[rows]])

        pictures = self.workspace.array(stage, len(split), 256, resized)
        return Examples(pictures, np.eye(len(source.classes), dtype=np.float32)[split.labels])

    @cached_property
    def features(self) -> tuple[Tensor, Tensor]:
        """Those of the clean training pictures, and their contents. The backbone must be trained."""
        shown = self.train.at_most(PROTOTYPE_PICTURES) if self.from_scratch else self.train
        run, batch = self._frozen.runner(self.classifier.features), batch_size(self.backbone.side)
        features = self.workspace.array("features", len(shown), batch, lambda rows: run(shown.pictures[rows]))
        return self._tensor(features), self._tensor(shown.contents)

    def train_uncued(self) -> Categories:
        """Trains what runs without a cue. Returns the categories, which are proposed if the data has none."""
        classes, readout = self.dataset.classes, self.classifier.readout
        objects = [name for name in classes if name != self.background]
        given = {name: tuple(one for one in ones if one in objects) for name, ones in self.dataset.categories.items()}
        categories = {name: members for name, members in sorted(given.items()) if members}
        if self.from_scratch:
            members = self._tensor(membership(classes, categories or {name: (name,) for name in objects}))
            train_from_scratch(self.classifier, self.train, members, self.trainer, self.recipe)
        features, contents = self.features
        set_prototypes(readout, features, contents, centred=not self.from_scratch)
        if not categories:
            likeness, shown = (part.detach().cpu().numpy() for part in (readout(features).likeness, contents))
            columns = self.objects
            categories = propose_categories(objects, likeness[:, columns], shown[:, columns], self.recipe.groups)
        if not self.from_scratch:
            train_readout(readout, features, contents, self._tensor(membership(classes, categories)), self.trainer)
        return categories

    def put_gates(self, categories: Categories) -> Gated:
        indices = {name: [self.dataset.classes.index(one) for one in ones] for name, ones in categories.items()}
        example = self._tensor(self.held_out.pictures[:1])
        layers = self.recipe.gate_layers or usual_gate_layers(self.classifier, example)
        gated = add_gates(self.classifier, indices, example, layers=layers, kind=self.recipe.gate_kind)
        self.carrier(gated)  # a bad choice of layers is refused even if they are not to be trained
        return gated

    def carrier(self, gated: Gated) -> Tensor:
        return carrier(gated, self._tensor(self.held_out.pictures[:2]))

    def train_gates(self, gated: Gated) -> None:
        below, contents = self.gate_examples(gated)
        epochs, batch, example = self.recipe.gate_epochs, gate_batch(len(below)), self.carrier(gated)
        train_gates(gated, below, contents, epochs=epochs, batch=batch, example=example, trainer=self.trainer)

    def gate_examples(self, gated: Gated) -> tuple[NDArray[np.float16], NDArray[np.float32]]:
        """Cluttered pictures as the first gate receives them, on disk, and their contents."""
        recipe, count = self.recipe, self.recipe.gate_pictures or 0
        run = self._frozen.runner(partial(self._below, gated))
        order = np.resize(np.random.default_rng([recipe.seed, 3]).permutation(len(self.train)), count)

        def made(rows: slice) -> Examples:
            random = np.random.default_rng([recipe.seed, 4, rows.start])
            return cluttered(self.train, order[rows], random, overlaid=recipe.clutter or 0, flip=recipe.flip)

        def below(rows: slice) -> NDArray[np.float16]:
            return run(made(rows).pictures).clip(-6e4, 6e4).astype(np.float16)

        batch = batch_size(self.backbone.side)
        contents = self.workspace.array("labels", count, batch, lambda rows: made(rows).contents)
        return self.workspace.array("clutter", count, batch, below), contents

    def _below(self, gated: Gated, pictures: Tensor) -> Tensor:
        below, backbone = gated.below(pictures), self.classifier.backbone
        return (
            backbone.merged(below) if self.recipe.merge_tokens and isinstance(backbone, ClassTokenFeatures) else below
        )

    @property
    def _frozen(self) -> Frozen:
        samples = np.array(self.train.spread(SAMPLES).pictures)
        return Frozen(self.classifier, samples, self.workspace.folder, self.recipe.int8)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.classifier.mean.device)
