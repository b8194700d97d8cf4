import textwrap
from pathlib import Path

import numpy as np
import pytest

SMALL = """\
world: {kind: rubble, size: [4, 4], clutter: 0.1, objects: {person: 1}}
perception: {model: rescue}
rules: [agent/search, agent/finish]
facts:
- goal: {find: person}
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in a fresh working folder."""
    monkeypatch.chdir(tmp_path)

    def write(text, name="trial.yaml"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(textwrap.dedent(text), encoding="utf-8")
        return name

    return write


@pytest.fixture
def small(write):
    """Writes a small scenario, with more lines from line 6 on."""
    return lambda more="", name="trial.yaml": write(SMALL + textwrap.dedent(more), name)


@pytest.fixture
def plain_pictures(tmp_path):
    """A data set in which only vehicles have any red, and only training pictures have any blue."""
    labels = np.repeat([0, 1], 70)
    test = np.zeros((140, 32, 32, 3), np.uint8)
    test[..., 0] = 200 * labels[:, None, None]
    test[..., 1] = 50 + np.arange(140)[:, None, None]
    train = test.copy()
    train[..., 2] = 255
    names = {"classes": ["dog", "truck"], "categories": ["animals", "vehicles"]}
    np.savez(tmp_path / "plain.npz", x_train=train, y_train=labels, x_test=test, y_test=labels, **names)
    return tmp_path / "plain.npz"
