"""Fits a model as `fit` does, and measures its gates beside masking and beside a cue-blind control."""

import copy
import json
import shutil
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from statistics import mean, stdev

import numpy as np
import torch

from exgate.perception import Perception, Recipe, train_gates
from exgate.perception.data.datasets import Dataset
from exgate.perception.evaluation.evaluate import evaluate
from exgate.perception.gates import Gated
from exgate.perception.networks.cued import CuedNetwork
from exgate.perception.runtime.decision import Decider, log_odds, threshold_at
from exgate.perception.runtime.onnx_network import OnnxNetwork
from exgate.perception.runtime.signals import class_signals, membership
from exgate.perception.training.defaults import complete, gate_batch
from exgate.perception.training.finishing import finish
from exgate.perception.training.learning import Learning
from exgate.perception.training.loop import Trainer, no_progress
from exgate.perception.training.precision import write_fastest
from exgate.perception.training.trials import with_overlays
from exgate.perception.training.workspace import Workspace

SEEDS = (0, 1, 2)


def measure(
    dataset: Dataset, recipe: Recipe, limits: dict[str, int | None], folder: Path, *, tested_on: Dataset | None = None
) -> dict[str, float]:
    """`limits` gives the most test pictures for each condition. Every seed meets the same trials.

    A killed run goes on from `folder`/work, and the model is left in `folder`/model.
    """
    recipe, classifier, backbone = complete(recipe, dataset)
    (work := folder / "work").mkdir(parents=True, exist_ok=True)
    learning = Learning(dataset, recipe, backbone, classifier, Workspace(work, no_progress))
    gated = learning.put_gates(learning.train_uncued())
    control = copy.deepcopy(gated)
    if recipe.gates:
        learning.train_gates(gated)
    card = finish(learning, gated, folder / "model")

    eyes = Perception.load(folder / "model", threads=torch.get_num_threads())
    figures = {"int8": card.network.int8, "gate share": card.calibration.gated.gate_share}
    figures["strangers allowed"] = card.calibration.strangers
    for condition, limit in limits.items():
        found = _figures(eyes, tested_on or dataset, condition, limit)
        figures |= {f"{condition} {name}": value for name, value in found.items()}
    if "overlaid" in limits:
        rival = _controlled(learning, gated, control, eyes, folder / "model")
        figures["overlaid control"] = _figures(rival, dataset, "overlaid", limits["overlaid"])["gated"]
        figures["overlaid gated over control"] = figures["overlaid gated"] - figures["overlaid control"]
    if tested_on:
        figures["most strangers seen, whatever the gates"] = past_the_bar(eyes, _strangers(eyes, tested_on)).mean()
    shutil.rmtree(work)
    return figures


def _figures(eyes: Perception, dataset: Dataset, condition: str, limit: int | None) -> dict[str, float]:
    found = evaluate(eyes, dataset, conditions=[condition], limit=limit).conditions[condition]
    gated = found.methods["gated"]
    estimates = {
        "uncued": found.no_cue.naming.accuracy,
        "masked": found.methods["masked"].right_cue.accuracy,
        "gated": gated.right_cue.accuracy,
        "gated over masked": found.gated_over_masked,
        "targets seen": gated.right_cue.seen,
        "false alarms": gated.wrong_cue.seen,
        "masked hits at 2%": found.methods["masked"].detection.hits_at["0.02"],
        "gated hits at 2%": gated.detection.hits_at["0.02"],
        "calibration error": gated.calibration.error,
        "strangers refused, cued": gated.unknown_rejected,
        "strangers refused, uncued": found.no_cue.unknown_rejected,
        "known kept at 5%": found.no_cue.known_kept and found.no_cue.known_kept.hits_at["0.05"],
    }
    return {name: estimate.value for name, estimate in estimates.items() if estimate}


def _controlled(learning: Learning, gated: Gated, control: Gated, eyes: Perception, model: Path) -> Perception:
    """The model with the control's scores in place of the gated ones. They are mixed in as the gates' are."""
    recipe, card = learning.recipe, eyes.card
    (folder := learning.workspace.folder / "control").mkdir(exist_ok=True)
    below, contents = learning.gate_examples(gated)
    readout = control.model.readout
    train_gates(
        control,
        below,
        contents,
        cue_blind=True,
        joint=readout.parameters(),
        joint_rate=0.3 / readout.linear.in_features,
        epochs=recipe.gate_epochs,
        batch=gate_batch(len(below)),
        example=learning.carrier(control),
        trainer=Trainer(recipe.seed, folder),
    )
    shown, members = with_overlays(learning.held_out, recipe), membership(card.classes, card.categories)
    trained = CuedNetwork(control, merge_tokens=recipe.merge_tokens)
    blind = write_fastest(folder, trained, shown, members, int8=card.network.int8).scorer
    network = OnnxNetwork(model, torch.get_num_threads(), "cpu")

    def both(pictures, gain, shift, with_tokens):
        scores, likeness = network(pictures, gain[:1], shift[:1])[:2]
        cued = blind.network(pictures, gain[-1:], shift[-1:])[0]
        return np.concatenate([scores, *[cued] * (len(gain) - 1)]), likeness

    return Perception(replace(blind, network=both), Decider(card), "gated", forced_choice=False)


def _strangers(eyes: Perception, dataset: Dataset) -> list[np.ndarray]:
    return list(dataset.test.take(~np.isin(dataset.classes, eyes.classes)[dataset.test.labels]).pictures)


def past_the_bar(eyes: Perception, pictures: Iterable[np.ndarray]) -> np.ndarray:
    """Whether each is familiar as any class at all. No cue and no gates can get the others seen."""
    scores, calibration = eyes.scores(np.stack(list(map(eyes.prepare, pictures)))), eyes.card.calibration
    familiarity = log_odds(calibration.familiarity.weighing, class_signals(scores))
    return familiarity.max(1) > threshold_at(calibration.strangers, calibration.familiarity.bars)


def report(
    name: str, results: Path, run: Callable[[int, Path], dict[str, float]], seeds: Iterable[int] = SEEDS
) -> None:
    """Prints the mean and standard deviation over seeds. Runs that are in the folder `results` are not repeated."""
    results.mkdir(parents=True, exist_ok=True)
    runs = []
    for seed in seeds:
        if not (path := results / f"{name}-{seed}.json").exists():
            path.write_text(json.dumps(run(seed, results / f"{name}-{seed}"), indent=1))
        runs.append(json.loads(path.read_text()))
    print(f"\n{name}: percentages over {len(runs)} seed(s)")
    for figure in runs[0]:
        values = [100 * figures[figure] for figures in runs]
        print(f"  {figure:<36}{mean(values):6.1f}" + (f" ± {stdev(values):.1f}" if len(runs) > 1 else ""), flush=True)
