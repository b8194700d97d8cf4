"""`fit_guide`: scenes in, a model that can search them out."""

import os
from collections.abc import Mapping, Sequence

import torch

from exgate.perception.data.datasets import Dataset
from exgate.perception.runtime.folder import GUIDE_CARD_FILE, find_model
from exgate.perception.search.card import GuideCard, checksum
from exgate.perception.search.training.confirmation import calibrate_guide
from exgate.perception.search.training.export import write_guided
from exgate.perception.search.training.lesson import Lesson
from exgate.perception.search.training.teaching import Teaching
from exgate.perception.training.jobs import job_name
from exgate.perception.training.loop import Progress, no_progress
from exgate.perception.training.recipe import Recipe
from exgate.perception.training.saving import write_card
from exgate.perception.training.workspace import check_destination, open_workspace


def fit_guide(
    data: str | os.PathLike[str] | Dataset,
    out: str | os.PathLike[str],
    lesson: Lesson | None = None,
    *,
    model: str | os.PathLike[str] | None = None,
    recipe: Recipe | None = None,
    categories: str | os.PathLike[str] | Mapping[str, Sequence[str]] | None = None,
    overwrite: bool = False,
    device: str | None = None,
    progress: Progress = no_progress,
) -> GuideCard:
    """Save in `out` a copy of `model` with a guide. With no `model`, one is fitted to the same data by `recipe`.

    Test pictures are never looked at. After a kill, the same call goes on from where it stopped.
    """
    folder, lesson, recipe = check_destination(out, overwrite=overwrite), lesson or Lesson(), recipe or Recipe()
    given = None if model is None else find_model(model)
    dataset = data.with_categories(categories) if isinstance(data, Dataset) else lesson.read(data, categories)
    train = dataset.train
    job = job_name(
        lesson, recipe, given and checksum(given), dataset.classes, dataset.categories, train.fingerprints, train.labels
    )
    with torch.random.fork_rng([]), open_workspace(folder, job, progress) as workspace:
        teaching = Teaching(dataset, lesson, lesson.supervision(dataset), recipe, given, workspace, device)
        network, held_out = teaching.from_objects() if teaching.supervision == "objects" else teaching.from_scenes()
        with workspace.publishing(folder) as new:
            write_guided(new, teaching.model, network, held_out[0])
            size, supervision = network.trunk.size, teaching.supervision
            card = calibrate_guide(new, size, teaching.context, held_out, lesson, supervision, progress)
            write_card(new / GUIDE_CARD_FILE, card)
    return card
