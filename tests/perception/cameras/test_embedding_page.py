"""docs/embedding.md tells how to run a model with no exgate. Its code must give what `see` gives."""

import numpy as np
import pytest

from exgate.perception import Perception
from exgate.scenarios.worlds.rubble.scene import Scene
from tests.test_docs import ROOT, blocks


def compare(model, pictures):
    page = {}
    for text in [text for language, _, text in blocks(ROOT / "docs" / "embedding.md") if language == "python"][1:]:
        exec(text.replace('"rescue"', repr(model)), page)
    eyes, statuses = Perception.load(model, threads=1), set()
    for picture in pictures:
        for cue in eyes.categories:
            percept = eyes.see(picture, cue)[0]
            assert page["answer"](picture, cue) == (
                percept.status,
                percept.guess,
                pytest.approx(percept.confidence, abs=1e-3),
            )
            statuses.add(percept.status)
    return statuses


def test_the_page_answers_as_see_does():
    random = np.random.default_rng(0)
    figures = ["dog", "fire", "lying_person", "truck", None] * 3
    pictures = [Scene(figure, 0.9, seed).look(random) for seed, figure in enumerate(figures)]
    assert compare("rescue", pictures) >= {"seen", "absent"}


def test_also_on_photographs(data):
    with np.load(data / "cifar10.npz") as cifar:
        assert compare("cifar10", cifar["x_test"][::100]) == {"seen", "absent", "unknown"}
