"""Chooses the `lookout` scenario's settings on validation photographs, or measures them on test ones.

Usage: python -m benchmarks.lookout choose|test CIFAR10.npz
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.guided_search.tables import shown
from exgate.perception import Searcher, read_card
from exgate.perception.data.datasets import load_dataset
from exgate.perception.evaluation.metrics import proportion
from exgate.scenarios import Simulation, load_scenario
from exgate.scenarios.files.finding import BUILT_IN

VALIDATION_SEEDS, TEST_SEEDS = range(60), range(200, 300)
RULES = BUILT_IN / "rules/lookout.yaml"
BARS = (0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
CLOSE_UPS = (56, 76)


def write_held_out(source, path):
    """The training photographs that the shipped model and its guide did not learn from."""
    dataset, recipe = load_dataset(source), read_card("cifar10").training["recipe"]
    _, held_out = dataset.split_validation(recipe["validation"], recipe["seed"])
    np.savez(path, x_train=np.stack(list(held_out.pictures)), y_train=held_out.labels, classes=dataset.classes)


def reports(simulation, seed):
    """For each: the presence of the close look, whether it found a new target, and whether it was false."""
    records, found = [], 0
    simulation.run(seed, [records.append])
    for record in records[1:-1]:
        truth = {kind: slots for fact in record["world"] for kind, slots in fact.items()}
        if "world.report" in truth:
            presence = max(one["presence"] for one in record["percepts"] if one["cue"])
            yield presence, truth["world.found"]["count"] > found, not truth["world.report"]["correct"]
        found = truth["world.found"]["count"]


def choose(source):
    """Each run reports every second sighting, so that one run serves for all values of `report_above`."""
    with TemporaryDirectory() as folder:
        write_held_out(source, pictures := Path(folder, "held-out.npz"))
        for close_up in CLOSE_UPS:
            rules = f"[{{{RULES}: {{report_above: 0, close_up: {close_up}}}}}, agent/finish]"
            overrides = [f"world.pictures={pictures}", f"rules={rules}"]
            simulation = Simulation(load_scenario("lookout", overrides))
            rows = np.array([row for seed in VALIDATION_SEEDS for row in reports(simulation, seed)])
            cells = (
                f"{bar}: {int(rows[rows[:, 0] >= bar, 1].sum())}/{int(rows[rows[:, 0] >= bar, 2].sum())}"
                for bar in BARS
            )
            print(f"close_up {close_up}; found/false above", *cells, sep="  ", flush=True)


class Counting(Searcher):
    glimpses = 0

    def search(self, *arguments, **options):
        search = super().search(*arguments, **options)
        self.glimpses += len(search.glimpses)
        return search


def test(source):
    scenario = load_scenario("lookout", [f"world.pictures={source}"])
    for attention in ("gated", "none"):
        rate = scenario.settings.perception.false_alarms
        eyes = Counting.load("cifar10", attention=attention, false_alarms=rate, threads=1)
        simulation = Simulation(scenario, eyes)
        outcomes = [simulation.run(seed) for seed in TEST_SEEDS]
        found, targets, false, total, ticks, passed = (
            sum(getattr(one, name) for one in outcomes)
            for name in ("found", "targets", "false_reports", "reports", "ticks", "passed")
        )
        print(
            f"{attention}: found {shown(proportion(np.arange(targets) < found))},"
            f" false {false} of {total}, {shown(proportion(np.arange(total) < false))},"
            f" {ticks / len(outcomes):.1f} ticks, {eyes.glimpses / len(outcomes):.1f} glimpses, {passed} passed",
            flush=True,
        )


if __name__ == "__main__":
    {"choose": choose, "test": test}[sys.argv[1]](sys.argv[2])
