"""The second half of `fit`: the trained network is written, and calibrated in the form in which it will run."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from exgate.perception.data.datasets import Dataset
from exgate.perception.data.pictures import Picture
from exgate.perception.gates import Gated
from exgate.perception.networks.cued import CuedNetwork
from exgate.perception.runtime.card import Card, Network
from exgate.perception.runtime.folder import CARD_FILE, EXAMINER_FILE, GRAPH_FILE
from exgate.perception.runtime.onnx_network import OnnxExaminer
from exgate.perception.runtime.signals import Flags, membership
from exgate.perception.training.calibration import calibrate
from exgate.perception.training.examining import divide_others, examined_familiarity, train_examiner, write_examiner
from exgate.perception.training.gated_files import write_gated
from exgate.perception.training.learning import Learning
from exgate.perception.training.likeness import by_likeness, left_out_likeness
from exgate.perception.training.precision import write_fastest
from exgate.perception.training.rehearsal import can_rehearse, rehearse
from exgate.perception.training.saving import write_card
from exgate.perception.training.trials import hold_trials, summarise, with_overlays

MOST_REMEMBERED = 5_000  # fingerprints, where a test split already keeps the training pictures apart


def finish(learning: Learning, gated: Gated, out: Path, others: Dataset | None = None) -> Card:
    """Leaves a whole model in `out`."""
    card, workspace = calibrated(learning, gated, others), learning.workspace
    workspace.progress("saving", 0, 1)
    with workspace.publishing(out) as new:
        write_gated(new, gated)
        write_card(new / CARD_FILE, card)
        for name in (GRAPH_FILE, *[EXAMINER_FILE] * (others is not None)):
            shutil.copyfile(workspace.folder / name, new / name)
    workspace.progress("saving", 1, 1)
    return card


def calibrated(learning: Learning, gated: Gated, others: Dataset | None) -> Card:
    """The graphs are left in the workspace."""
    dataset, recipe, workspace, held_out = learning.dataset, learning.recipe, learning.workspace, learning.held_out
    categories = {name: tuple(dataset.classes[one] for one in ones) for name, ones in gated.categories.items()}
    members, objects = membership(dataset.classes, categories), learning.objects

    # Whatever trains comes first, while the network is still on its device.
    strangers = familiarity = None
    if others is not None:
        strangers = _give_an_examiner(learning, others)
    elif learning.from_scratch and can_rehearse(held_out, objects):
        pictures = learning.train, held_out
        familiarity = rehearse(
            learning.classifier, learning.backbone, pictures, members, objects, recipe, learning.trainer
        )
    else:
        left_out = _left_out(learning, members)

    shown = with_overlays(held_out, recipe)
    workspace.progress("graph", 0, 1)
    network = CuedNetwork(gated, merge_tokens=recipe.merge_tokens)
    written = write_fastest(workspace.folder, network, shown, members, int8=recipe.int8)
    workspace.progress("graph", 1, 1)
    scorer = written.scorer
    if strangers is not None:
        scorer = replace(scorer, examiner=OnnxExaminer(workspace.folder, torch.get_num_threads(), "cpu"))
        known = held_out.pictures[held_out.contents[:, objects].any(1)]
        familiarity = examined_familiarity(scorer, known, strangers, objects)
    trials = hold_trials(scorer, shown, len(held_out), members, recipe, workspace)
    familiarity = familiarity or by_likeness(left_out, trials.scores.likeness[trials.clean_objects()])

    background = None if learning.background is None else dataset.classes.index(learning.background)
    prints = dataset.train.fingerprints
    card = Card(
        classes=dataset.classes,
        categories=categories,
        background=learning.background,
        side=learning.backbone.side,
        network=_describe(learning, gated, int8=written.int8),
        calibration=calibrate(trials, members, recipe, background, familiarity),
        trained_on=tuple(prints.tolist()) if len(prints) <= MOST_REMEMBERED or not len(dataset.test) else (),
    )
    training = {
        "recipe": recipe.model_dump(mode="json", exclude={"backbone", "gate_layers"}),
        "pictures": len(learning.train),
        "proposed_categories": not set(categories) <= set(dataset.categories),
        "notes": [note for note in dataset.notes if not note.endswith(f"them: {learning.background}.")],
        "validation": summarise(card, trials),
        "precision": written.check,
        "other_classes": len(others.classes) if others else 0,
    }
    return card.model_copy(update={"training": training})


def _give_an_examiner(learning: Learning, others: Dataset) -> Picture:
    """Returns pictures of the kinds of other things that it has not met."""
    met, left_out = divide_others(others, learning.recipe.seed)
    lesson, device = learning.read("others", met, others), learning.classifier.mean.device
    examiner = train_examiner(learning.train, lesson, learning.recipe, learning.trainer, device)
    write_examiner(examiner, np.array(learning.held_out.pictures[:3]), learning.workspace.folder)
    return learning.read("strangers", left_out, others).pictures


def _left_out(learning: Learning, members: Flags) -> np.ndarray:
    readout, centred = learning.classifier.readout, not learning.from_scratch
    return left_out_likeness(readout, *learning.features, members, learning.objects, centred=centred)


def _describe(learning: Learning, gated: Gated, *, int8: bool) -> Network:
    name = str(learning.recipe.backbone)
    # A model that is shared should not tell of its maker's disk.
    name = Path(name).name if Path(name).is_absolute() else name
    return Network(
        backbone=name,
        design=learning.backbone.design,
        gate_kind=gated.kind,
        gate_layers=tuple(gated.layers),
        int8=int8,
        merge_tokens=learning.recipe.merge_tokens,
    )
