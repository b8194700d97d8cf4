"""`fit`: labelled pictures in, a calibrated model folder out."""

import hashlib
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from exgate.errors import InputError
from exgate.perception.data.datasets import Dataset, load_dataset
from exgate.perception.data.pictures import Picture
from exgate.perception.data.splits import Split
from exgate.perception.gates import Gated, add_gates
from exgate.perception.networks.backbones import Backbone
from exgate.perception.networks.classifier import Classifier
from exgate.perception.runtime.card import Card, Familiarity, Network
from exgate.perception.runtime.folder import EXAMINER_FILE
from exgate.perception.runtime.onnx_network import OnnxExaminer
from exgate.perception.runtime.resize import prepare
from exgate.perception.runtime.signals import membership
from exgate.perception.runtime.torch_network import choose_device
from exgate.perception.training.calibration import calibrate
from exgate.perception.training.clutter import Examples, cluttered
from exgate.perception.training.defaults import complete, gate_batch, usual_gate_layers
from exgate.perception.training.examining import (
    check_others,
    divide_others,
    examined_familiarity,
    train_examiner,
    write_examiner,
)
from exgate.perception.training.export import write_model
from exgate.perception.training.gate_training import train_gates
from exgate.perception.training.loop import Progress, Trainer, no_progress
from exgate.perception.training.proposals import propose_categories
from exgate.perception.training.readout import set_prototypes, train_readout
from exgate.perception.training.recipe import SMALL_CNN, Recipe
from exgate.perception.training.rehearsal import can_rehearse, rehearse
from exgate.perception.training.scratch import train_from_scratch
from exgate.perception.training.staged import Staged, batch_size
from exgate.perception.training.trials import hold_trials, summarise
from exgate.perception.training.workspace import Workspace, check_destination, open_workspace

Categories = dict[str, tuple[str, ...]]

PROTOTYPE_PICTURES = 300  # of each class: enough to estimate its mean
MOST_REMEMBERED = 5_000  # fingerprints, where a test split already keeps the training pictures apart


def fit(
    data: str | os.PathLike[str] | Dataset,
    out: str | os.PathLike[str],
    recipe: Recipe | None = None,
    *,
    categories: str | os.PathLike[str] | Mapping[str, Sequence[str]] | None = None,
    others: str | os.PathLike[str] | Dataset | None = None,
    overwrite: bool = False,
    device: str | None = None,
    progress: Progress = no_progress,
) -> Card:
    """Train, calibrate and save a model in the folder `out`. Test pictures are never looked at.

    After a kill, the same call goes on from where it stopped.

    Args:
        data: Anything that `load_dataset` reads, or its result.
        categories: A category file or a mapping, in place of the data's. With none at all, some are proposed.
        others: Labelled pictures of things that are none of the classes. An examiner learns to refuse their like.
        device: By default, CUDA when it is present.
    """
    folder, processor = check_destination(out, overwrite=overwrite), choose_device(device)
    dataset = data if isinstance(data, Dataset) else load_dataset(data, categories)
    if len(dataset.classes) < 2:
        raise InputError("a model needs at least two classes. Add one, such as 'background' for pictures of nothing.")
    if others is not None:
        others = others if isinstance(others, Dataset) else load_dataset(others)
        check_others(others, dataset.classes)
    with torch.random.fork_rng([]):
        recipe, backbone = complete(recipe or Recipe(), dataset)
        classifier = Classifier(backbone, len(dataset.classes)).to(processor).eval()
    with open_workspace(folder, _job(dataset, recipe, others), progress) as workspace:
        fitting = Fitting(dataset, recipe, backbone, classifier, workspace, others)
        train, validation = fitting.read_pictures()
        named = fitting.train_uncued(train)
        staged = fitting.put_gates(named, validation.pictures[:2])
        if recipe.gates:
            fitting.train_gates(staged, train)
        card = fitting.calibrate(staged, named, validation, fitting.meet_strangers(named, train, validation))
        progress("saving", 0, 1)
        with workspace.publishing(folder) as new:
            write_model(new, staged.gated, card, np.array(validation.pictures[:3]))
            if others is not None:
                shutil.copyfile(workspace.folder / EXAMINER_FILE, new / EXAMINER_FILE)
        progress("saving", 1, 1)
    return card


@dataclass(frozen=True)
class Fitting:
    """The stages of `fit`, in order. The recipe is complete."""

    dataset: Dataset
    recipe: Recipe
    backbone: Backbone
    classifier: Classifier
    workspace: Workspace
    others: Dataset | None = None

    @property
    def trainer(self) -> Trainer:
        return Trainer(self.recipe.seed, self.workspace.folder, self.workspace.progress)

    @property
    def background(self) -> str | None:
        return next((name for name in self.dataset.classes if name.lower() == self.recipe.background.lower()), None)

    def read_pictures(self) -> tuple[Examples, Examples]:
        """Those to train on, and those held out."""
        training, held_out = self.dataset.split_validation(self.recipe.validation or 0, self.recipe.seed)
        if len(held_out) < 3:
            raise InputError("too few pictures to hold some out. Add more, or raise the validation share.")
        return self._examples("pictures", training, self.dataset), self._examples("held-out", held_out, self.dataset)

    def _examples(self, stage: str, split: Split, source: Dataset) -> Examples:
        def resized(rows: slice) -> Picture:
            return np.stack([prepare(picture, self.backbone.side) for picture in split.pictures[rows]])

        pictures = self.workspace.array(stage, len(split), 256, resized)
        return Examples(pictures, np.eye(len(source.classes), dtype=np.float32)[split.labels])

    def train_uncued(self, train: Examples) -> Categories:
        """Trains what runs without a cue. Returns the categories, which are proposed if the data has none."""
        recipe, classes, readout = self.recipe, self.dataset.classes, self.classifier.readout
        objects = [name for name in classes if name != self.background]
        given = {name: tuple(one for one in ones if one in objects) for name, ones in self.dataset.categories.items()}
        categories = {name: members for name, members in sorted(given.items()) if members}
        if recipe.backbone == SMALL_CNN:
            members = self._tensor(membership(classes, categories or {name: (name,) for name in objects}))
            train_from_scratch(self.classifier, train, members, self.trainer, recipe)
            train = train.at_most(PROTOTYPE_PICTURES)
        features, contents = self._features(train), self._tensor(train.contents)
        set_prototypes(readout, features, contents)
        if not categories:
            columns = np.isin(classes, objects)
            likeness = readout(features).likeness.detach().cpu().numpy()
            categories = propose_categories(objects, likeness[:, columns], train.contents[:, columns], recipe.groups)
        if recipe.backbone != SMALL_CNN:
            train_readout(readout, features, contents, self._tensor(membership(classes, categories)), self.trainer)
        return categories

    def put_gates(self, categories: Categories, samples: Picture) -> Staged:
        indices = {name: [self.dataset.classes.index(one) for one in ones] for name, ones in categories.items()}
        pair = self._tensor(samples)
        layers = self.recipe.gate_layers or usual_gate_layers(self.classifier, pair[:1])
        gated = add_gates(self.classifier, indices, pair[:1], layers=layers, kind=self.recipe.gate_kind)
        return Staged(gated, pair, self.workspace)

    def train_gates(self, staged: Staged, train: Examples) -> None:
        below, contents = self.gate_examples(staged, train)
        epochs, batch = self.recipe.gate_epochs, gate_batch(len(below))
        train_gates(
            staged.gated, below, contents, epochs=epochs, batch=batch, example=staged.example, trainer=self.trainer
        )

    def gate_examples(self, staged: Staged, train: Examples) -> tuple[np.ndarray, np.ndarray]:
        """Cluttered pictures as the first gate receives them, and their contents."""
        recipe, count = self.recipe, self.recipe.gate_pictures or 0
        order = np.resize(np.random.default_rng([recipe.seed, 3]).permutation(len(train)), count)

        def made(rows: slice) -> Examples:
            random = np.random.default_rng([recipe.seed, 4, rows.start])
            return cluttered(train, order[rows], random, overlaid=recipe.clutter or 0, flip=recipe.flip)

        batch = batch_size(self.backbone.side)
        contents = self.workspace.array("labels", count, batch, lambda rows: made(rows).contents)
        return staged.below("clutter", count, lambda rows: made(rows).pictures), contents

    def meet_strangers(self, categories: Categories, train: Examples, validation: Examples) -> Familiarity | None:
        """The bar against never-trained classes, where that takes training. Otherwise `calibrate` sets it."""
        recipe, classes = self.recipe, self.dataset.classes
        objects = np.array(classes) != self.background
        if self.others is not None:
            met, left_out = divide_others(self.others, recipe.seed)
            others = self._examples("others", met, self.others)
            examiner = train_examiner(train, others, recipe, self.trainer, self.classifier.mean.device)
            write_examiner(examiner, np.array(validation.pictures[:3]), self.workspace.folder)
            known = validation.pictures[validation.contents[:, objects].any(1)]
            strangers = self._examples("strangers", left_out, self.others).pictures
            return examined_familiarity(self.classifier, self._examiner(), known, strangers, objects)
        if recipe.backbone == SMALL_CNN and can_rehearse(validation, objects):
            members = membership(classes, categories)
            return rehearse(self.classifier, self.backbone, (train, validation), members, objects, recipe, self.trainer)
        return None

    def calibrate(
        self, staged: Staged, categories: Categories, validation: Examples, familiarity: Familiarity | None = None
    ) -> Card:
        recipe, classes = self.recipe, self.dataset.classes
        members = membership(classes, categories)
        trials = hold_trials(staged, validation, members, recipe, self._examiner() if self.others else None)
        background = None if self.background is None else classes.index(self.background)
        prints = self.dataset.train.fingerprints
        card = Card(
            classes=classes,
            categories=categories,
            background=self.background,
            side=self.backbone.side,
            network=_describe(staged.gated, recipe, self.backbone),
            calibration=calibrate(trials, members, recipe, background, familiarity),
            trained_on=tuple(prints.tolist()) if len(prints) <= MOST_REMEMBERED or not len(self.dataset.test) else (),
        )
        training = {
            "recipe": recipe.model_dump(mode="json", exclude={"backbone", "gate_layers"}),
            "pictures": len(self.dataset.train) - len(validation),
            "proposed_categories": not set(categories) <= set(self.dataset.categories),
            "notes": [note for note in self.dataset.notes if not note.endswith(f"them: {self.background}.")],
            "validation": summarise(card, trials),
            "other_classes": len(self.others.classes) if self.others else 0,
        }
        return card.model_copy(update={"training": training})

    def _examiner(self) -> OnnxExaminer:
        return OnnxExaminer(self.workspace.folder, torch.get_num_threads(), "cpu")

    @torch.no_grad()
    def _features(self, examples: Examples) -> Tensor:
        def compute(rows: slice) -> np.ndarray:
            return self.classifier.features(self._tensor(examples.pictures[rows])).cpu().numpy()

        return self._tensor(self.workspace.array("features", len(examples), batch_size(self.backbone.side), compute))

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.classifier.mean.device)


def _describe(gated: Gated, recipe: Recipe, backbone: Backbone) -> Network:
    name = str(recipe.backbone)
    name = (
        Path(name).name if Path(name).is_absolute() else name
    )  # a model that is shared should not tell of its maker's disk
    return Network(backbone=name, design=backbone.design, gate_kind=gated.kind, gate_layers=tuple(gated.layers))


def _job(dataset: Dataset, recipe: Recipe, others: Dataset | None) -> str:
    """The error rates are left out: they change no stage that is saved."""
    job = hashlib.sha256(recipe.model_dump_json(exclude={"false_alarms", "strangers"}).encode())
    for each in filter(None, (dataset, others)):
        job.update(repr((each.classes, each.categories)).encode())
        job.update(each.train.fingerprints.tobytes() + each.train.labels.tobytes())
    return job.hexdigest()[:16]
