"""Does a crop that human-like saliency chooses help to recognise what a scene shows?"""

import numpy as np
from scipy.ndimage import uniform_filter

from benchmarks.guided_search.tables import shown
from exgate.perception.data.resampling import resampled
from exgate.perception.evaluation.metrics import bootstrap
from exgate.perception.search.boxes import around
from exgate.perception.search.guide import cell_centres

SHARE = 0.5  # of the scene's width and height


def recognise(searcher, saliency, scenes):
    """One uncued glimpse a scene. It is right when the top object class is in the scene."""
    eyes, right = searcher.eyes, []
    for number, scene in enumerate(scenes):
        sight = searcher.sight(scene.read())
        grid, size = sight.survey.grid, np.array(scene.size)
        maps = {
            "fixations": saliency.map(sight.image, size=grid),
            "any object": 1 / (1 + np.exp(-sight.survey.objects.reshape(grid))),
        }
        middles = {"centre": size / 2, "random": size * np.random.default_rng(number).uniform(0.25, 0.75, 2)}
        for name, values in maps.items():
            mass = uniform_filter(values, np.round(np.multiply(grid, SHARE)).astype(int) | 1, mode="constant")
            middles[name] = cell_centres(*grid)[mass.argmax()] * size / grid[::-1]
        half = size * SHARE / 2
        boxes = {name: around(middle.clip(half, size - half), 2 * half) for name, middle in middles.items()}
        boxes["whole scene"] = np.array([0, 0, *size])
        scores = eyes.scores(
            np.stack([resampled(sight.image, (eyes.card.side,) * 2, box) for box in boxes.values()])
        ).uncued
        scores[:, np.array(eyes.classes) == eyes.card.background] = -np.inf
        right.append(np.isin(scores.argmax(1), scene.labels))
    right = dict(zip(boxes, np.array(right, float).T, strict=True))
    print("Top class in the scene, and the gain of the fixated crop over this one:")
    for name, flags in right.items():
        change = right["fixations"] - flags
        (gain,) = bootstrap(lambda weights, change=change: np.average(change, weights=weights), np.arange(len(flags)))
        print(f"  {name:<26} {flags.mean():.1%}  {shown(gain)}")
