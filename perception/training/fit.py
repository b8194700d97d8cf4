"""`fit`: labelled pictures in, a calibrated model folder out."""

import os
from collections.abc import Mapping, Sequence

from exgate.errors import InputError
from exgate.perception.data.datasets import Dataset, load_dataset
from exgate.perception.runtime.card import Card
from exgate.perception.runtime.torch_network import choose_device
from exgate.perception.training.defaults import complete
from exgate.perception.training.examining import check_others
from exgate.perception.training.finishing import finish
from exgate.perception.training.jobs import job_name
from exgate.perception.training.learning import Learning
from exgate.perception.training.loop import Progress, no_progress
from exgate.perception.training.recipe import Recipe
from exgate.perception.training.workspace import check_destination, open_workspace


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
    dataset = data.with_categories(categories) if isinstance(data, Dataset) else load_dataset(data, categories)
    if len(dataset.classes) < 2:
        raise InputError("a model needs at least two classes. Add one, such as 'background' for pictures of nothing.")
    if others is not None:
        others = others if isinstance(others, Dataset) else load_dataset(others)
        check_others(others, dataset.classes)
    recipe, classifier, backbone = complete(recipe or Recipe(), dataset)
    with open_workspace(folder, _job(dataset, recipe, others), progress) as workspace:
        learning = Learning(dataset, recipe, backbone, classifier.to(processor), workspace)
        gated = learning.put_gates(learning.train_uncued())
        if recipe.gates:
            learning.train_gates(gated)
        return finish(learning, gated, folder, others)


def _job(dataset: Dataset, recipe: Recipe, others: Dataset | None) -> str:
    """The error rates are left out: they change no stage that is saved."""
    parts: list[object] = [recipe.model_dump_json(exclude={"false_alarms", "strangers"})]
    for each in filter(None, (dataset, others)):
        parts += [each.classes, each.categories, each.train.fingerprints, each.train.labels]
    return job_name(*parts)
