"""The figures of docs/search.md: python -m benchmarks.guided_search STUDY DATA WORK

DATA holds coco_boxes/ and cifar10.npz. Models and what each order met are kept in WORK, and reused.
Times are CPU time on one thread.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.guided_search.orders import play
from benchmarks.guided_search.recognition import recognise
from benchmarks.guided_search.tables import report, shown
from exgate import perception
from exgate.perception import Lesson, Recipe, Searcher, read_card
from exgate.perception.data.datasets import load_dataset
from exgate.perception.evaluation.metrics import proportion
from exgate.perception.saliency import Saliency
from exgate.perception.search.boxes import points_at
from exgate.perception.search.composed import compose, mixed
from exgate.perception.search.scenes import gather_scenes

SIZE, SIDES, OBJECTS = (512, 384), (28, 80), 24


def coco(data, work, learn_from="boxes"):
    model, gates = work / learn_from, learn_from == "boxes"
    dataset = load_dataset(data / "coco_boxes", min_pictures=0)
    if not model.exists():
        recipe = Recipe(side=84, gates=gates, gate_pictures=600 if gates else None, flip=gates)
        perception.fit_guide(dataset, model, Lesson(learn_from=learn_from, steps=None if gates else 200), recipe=recipe)
    card = read_card(model)

    def index(name):
        """A class that training never showed is still a target of its category."""
        return card.classes.index(name if name in card.classes else card.categories[dataset.categories_of(name)[0]][0])

    scenes = gather_scenes(dataset.test)[: None if gates else 64]
    known = np.array([index(name) for name in dataset.classes])
    searcher = measure(
        model, [scene.relabelled(known) for scene in scenes], 20 if gates else 12, work / f"{learn_from}.npz", gates
    )
    if gates:
        exact = np.array([card.classes.index(name) if name in card.classes else -1 for name in dataset.classes])
        recognise(searcher, Saliency.load(threads=1), [scene.relabelled(exact) for scene in scenes])


def ten_cues(data, work):
    """The shipped backbone with each class as a category, trained on the pictures that the backbone held out."""
    dataset, made = load_dataset(data / "cifar10.npz"), read_card("cifar10").training["recipe"]
    if not (model := work / "ten").exists():
        unseen = dataset.split_validation(made["validation"], made["seed"])[1]
        own = replace(dataset, train=unseen, categories={name: (name,) for name in dataset.classes})
        perception.fit_guide(
            own,
            model,
            Lesson(scenes=240),
            recipe=Recipe(backbone="cifar10", validation=0.25, gate_pictures=3000, clutter=0),
        )
    random, test = np.random.default_rng(0), dataset.test
    scenes = [compose(test, mixed(test.labels, OBJECTS, random), SIZE, SIDES, random) for _ in range(80)]
    measure(model, scenes, 40, work / "ten.npz")


def two_cues(data, work):
    """The shipped model. One category fills the scene, and the other has one object in half of the scenes."""
    dataset, random, scenes = load_dataset(data / "cifar10.npz"), np.random.default_rng(0), []
    pools = [np.flatnonzero(members[dataset.test.labels]) for members in dataset.membership]
    for number in range(240):
        rare, count = number % 2, number // 2 % 2
        rows = [*random.choice(pools[rare], count), *random.choice(pools[1 - rare], OBJECTS - count)]
        scenes.append(compose(dataset.test, rows, SIZE, SIDES, random))
    asked = np.eye(2, dtype=bool)[np.arange(len(scenes)) % 2].ravel()
    searcher = measure("cifar10", scenes, 32, work / "two.npz", asked=asked)
    cues, outcomes = list(searcher.categories), []
    for number, scene in enumerate(scenes[:120]):
        percepts = searcher.see(scene.read(), cues[1 - number % 2], count=1)
        boxes = np.array([one.box for one in percepts if one.status == "seen" and not one.cue]).reshape(-1, 4)
        outcomes.append(points_at(boxes, scene.boxes[0]).any() if number // 2 % 2 else len(boxes) > 0)
    there = np.arange(len(outcomes)) // 2 % 2 == 1
    noticed, imagined = (shown(proportion(np.array(outcomes)[kind])) for kind in (there, ~there))
    print(f"Under the other cue, the lone object is noticed in {noticed}; with none, something is in {imagined}")


def measure(model, scenes, most, kept, everything=True, asked=slice(None)):
    searcher = Searcher.load(model, threads=1)
    card = searcher.guide_card
    if not kept.exists():
        gated = Searcher(searcher.eyes, searcher.guide, card.model_copy(update={"gates_help": True}))
        np.savez(kept, **play(gated, Saliency.load(threads=1), scenes, most, everything=everything))
    report({name: values[asked] for name, values in np.load(kept).items()}, card)
    print(f"Gates kept in validation: {card.gates_help}")
    if everything:
        time_it(searcher, scenes[:4])
    return searcher


def time_it(searcher, scenes):
    frames, cues = [scene.read() for scene in scenes], list(searcher.categories)

    def every_window(frame, cue):
        sight = searcher.sight(frame)
        sight.glimpse(range(len(sight.survey.windows)), [cue], gates=False)

    jobs = {
        "search": (lambda frame, cue: searcher.see(frame, cue, count=1), 24),
        "search for all": (searcher.see, 24),
        "dense pass": (lambda frame, cue: searcher.sight(frame), 8),
        "every window": (every_window, 2),
    }
    for name, (job, count) in jobs.items():
        started = time.process_time()
        for number in range(count):
            job(frames[number * len(frames) // count], cues[number % len(cues)])
        print(f"  {name:<26} {(time.process_time() - started) / count * 1000:.0f} ms")


STUDIES = {
    "coco": coco,
    "coco-labels": lambda data, work: coco(data, work, "labels"),
    "ten-cues": ten_cues,
    "two-cues": two_cues,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    STUDIES[arguments.study](arguments.data, arguments.work)
