"""Fits gates on a frozen backbone as `fit` does, and measures them beside masking and beside a cue-blind control."""

import copy
import json
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import mean, stdev

import numpy as np
import torch

from exgate.perception import Perception, Recipe, train_gates
from exgate.perception.data.datasets import Dataset
from exgate.perception.evaluation.evaluate import evaluate
from exgate.perception.gates import Gated
from exgate.perception.networks.classifier import Classifier
from exgate.perception.runtime.card import Card
from exgate.perception.runtime.decision import Decider, log_odds, threshold_at
from exgate.perception.runtime.scorer import Network, Scorer
from exgate.perception.runtime.signals import class_signals
from exgate.perception.runtime.torch_network import TorchNetwork
from exgate.perception.training.defaults import complete, gate_batch
from exgate.perception.training.export import write_model
from exgate.perception.training.fit import Fitting
from exgate.perception.training.loop import Trainer, no_progress
from exgate.perception.training.workspace import Workspace

SEEDS = (0, 1, 2)
CPU = torch.device("cpu")


def measure(
    dataset: Dataset,
    recipe: Recipe,
    limit: int | None,
    folder: Path,
    *,
    tested_on: Dataset | None = None,
    with_control: bool = True,
    adapt: Callable[[Classifier], None] = lambda classifier: None,
) -> dict[str, float]:
    """Figures on at most `limit` test pictures. Every seed meets the same trials. `adapt` sees the new network.

    A killed run goes on from `folder`/work, and a model with gates is left in `folder`/model.
    """
    recipe, backbone = complete(recipe, dataset)
    classifier = Classifier(backbone, len(dataset.classes)).eval()
    adapt(classifier)
    (work := folder / "work").mkdir(parents=True, exist_ok=True)
    fitting = Fitting(dataset, recipe, backbone, classifier, Workspace(work, no_progress))
    train, validation = fitting.read_pictures()
    categories = fitting.train_uncued(train)
    staged = fitting.put_gates(categories, validation.pictures[:2])
    control = copy.deepcopy(staged.gated)
    if recipe.gates:
        fitting.train_gates(staged, train)
    if recipe.gates and with_control:
        below, contents = fitting.gate_examples(staged, train)
        (work / "control").mkdir(exist_ok=True)
        train_gates(
            control,
            below,
            contents,
            cue_blind=True,
            joint=control.model.readout.parameters(),
            joint_rate=0.3 / backbone.features,
            epochs=recipe.gate_epochs,
            batch=gate_batch(len(below)),
            example=staged.example,
            trainer=Trainer(recipe.seed, work / "control"),
        )
    card = fitting.calibrate(staged, categories, validation, fitting.meet_strangers(categories, train, validation))

    network = TorchNetwork(staged.gated, CPU)
    conditions = ["clean", "overlaid"] if recipe.gates else ["clean"]
    eyes = _eyes(card, staged.gated, network if recipe.gates else _ungated(network))
    report = evaluate(eyes, tested_on or dataset, conditions=conditions, limit=limit).conditions
    figures = {"validation uncued": card.training["validation"]["clean"]["uncued"]}
    for condition, found in report.items():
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
        figures |= {f"{condition} {name}": estimate.value for name, estimate in estimates.items() if estimate}
    if recipe.gates and with_control:
        rival = _eyes(card, control, _ungated(network, TorchNetwork(control, CPU)))
        found = evaluate(rival, dataset, conditions=["overlaid"], limit=limit).conditions["overlaid"]
        figures["overlaid control"] = found.methods["gated"].right_cue.accuracy.value
        figures["overlaid gated over control"] = figures["overlaid gated"] - figures["overlaid control"]
    if tested_on:
        figures["most strangers seen, whatever the gates"] = _past_the_bar(eyes, tested_on)
    figures["gate share"] = card.calibration.gated.gate_share
    if recipe.gates and not (folder / "model").exists():
        for module in classifier.modules():
            vars(module).pop("forward", None)  # what `adapt` put in
        (work / "model").mkdir(exist_ok=True)
        write_model(work / "model", staged.gated, card, np.array(validation.pictures[:3]))
        (work / "model").rename(folder / "model")
    shutil.rmtree(work)
    return figures


def _past_the_bar(eyes: Perception, dataset: Dataset) -> float:
    """The share of strangers that are familiar as any class at all. No cue and no gates can get more of them seen."""
    strangers = dataset.test.take(~np.isin(dataset.classes, eyes.classes)[dataset.test.labels])
    scores = eyes.scores(np.stack([eyes.prepare(picture) for picture in strangers.pictures]))
    calibration = eyes.card.calibration
    familiarity = log_odds(calibration.familiarity.weighing, class_signals(scores))
    return float((familiarity.max(1) > threshold_at(calibration.strangers, calibration.familiarity.bars)).mean())


def _eyes(card: Card, gated: Gated, network: Network) -> Perception:
    gain, shift = (part.detach().numpy() for part in gated.setting(list(card.categories)))
    return Perception(Scorer(network, list(card.categories), gain, shift), Decider(card), "gated", forced_choice=False)


def _ungated(network: Network, control: Network | None = None) -> Network:
    """Answers every cue alike, in one pass. The control's scores are mixed with the uncued ones as the gates' are."""

    def run(pictures, gain, shift):
        scores, likeness = network(pictures, gain[:1], shift[:1])[:2]
        cued = scores if control is None else control(pictures, gain[-1:], shift[-1:])[0]
        return np.concatenate([scores, *[cued] * (len(gain) - 1)]), likeness

    return run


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
