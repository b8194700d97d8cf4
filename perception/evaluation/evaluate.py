"""Runs every trial of an evaluation."""

import os
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np

from exgate.errors import InputError, Location, suggest
from exgate.perception.data.datasets import Dataset
from exgate.perception.data.pictures import Picture, list_pictures
from exgate.perception.evaluation.answers import collect_answers
from exgate.perception.evaluation.conditions import CONDITIONS, noisy, occluded, overlaid
from exgate.perception.evaluation.metrics import Flags, Integers
from exgate.perception.evaluation.report import Report
from exgate.perception.evaluation.scoring import score_condition
from exgate.perception.evaluation.subjects import UNKNOWN, Subjects, choose_subjects
from exgate.perception.evaluation.trials import plan_trials
from exgate.perception.runtime.perception import Perception
from exgate.perception.runtime.signals import membership

CACHE_BYTES = 2**30  # of pictures at the model's size; beyond it they are read again


def evaluate(
    eyes: Perception,
    dataset: Dataset,
    *,
    conditions: Sequence[str] = CONDITIONS,
    unknown: str | os.PathLike[str] | None = None,
    limit: int | None = None,
    include_trained: bool = False,
    seed: int = 0,
    progress: Callable[[str, int, int], None] = lambda stage, done, total: None,
) -> Report:
    """Measures the model on the data set's test pictures, at the thresholds that it was loaded with.

    Args:
        unknown: A folder of further pictures, all of objects that the model was never trained on.
        limit: Use at most this many of the data set's pictures, each class keeping its share.
        include_trained: Keep the pictures that the model was trained on.
        seed: Fixes the cues, the overlays, the occlusions and the noise.
    """
    for condition in conditions:
        if condition not in CONDITIONS:
            raise InputError(f"no condition '{condition}'.{suggest(condition, CONDITIONS)}")
    further = [] if unknown is None else list_pictures(unknown)
    if unknown is not None and not further:
        raise InputError("found no pictures.", Location(str(unknown)))
    subjects = choose_subjects(eyes.card, dataset, further, limit=limit, include_trained=include_trained, seed=seed)
    members = membership(eyes.classes, eyes.categories)

    @lru_cache(maxsize=CACHE_BYTES // (3 * eyes.card.side**2))
    def clean(index: int) -> Picture:
        return eyes.prepare(subjects.frame(index))

    def show(condition: str, picture: int, partner: int) -> Picture:
        if condition == "clean":
            return clean(picture)
        if condition == "overlaid":
            return overlaid(clean(picture), clean(partner))
        spoil = occluded if condition == "occluded" else noisy
        return spoil(clean(picture), np.random.default_rng([seed, picture]))

    unknown_cues = _tempting_cues(eyes, subjects, members, clean)
    reports, notes = {}, list(subjects.notes)
    for condition in dict.fromkeys(conditions):
        trials = plan_trials(subjects.labels, unknown_cues, members, overlay=condition == "overlaid", seed=seed)
        if not len(trials):
            notes.append("No overlaid trials: they need pictures of a class outside the cued category.")
            continue

        def tell(done: int, stage: str = condition, total: int = len(trials)) -> None:
            progress(stage, done, total)

        answers = collect_answers(eyes, trials, members, partial(show, condition), tell)
        reports[condition] = score_condition(trials, answers, members)
    if not eyes.card.calibration.gated.uses_gates:
        notes.append("This model keeps no gates, so 'gated' is masking alone.")
    strangers = int((subjects.labels == UNKNOWN).sum())
    return Report(len(subjects.labels) - strangers, strangers, seed, reports, tuple(notes))


def _tempting_cues(eyes: Perception, subjects: Subjects, members: Flags, clean: Callable[[int], Picture]) -> Integers:
    """The cue under which each unknown object is likeliest to be seen: its own category, or the model's choice."""
    cues = subjects.kin.copy()
    for picture in np.flatnonzero((subjects.labels == UNKNOWN) & (cues == UNKNOWN)).tolist():
        scores = eyes.scores(clean(picture)[None]).uncued
        cues[picture] = np.where(members, scores, -np.inf).max(axis=1).argmax()
    return cues
