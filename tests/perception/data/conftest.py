import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def fill(tmp_path, monkeypatch):
    """Fills folders of the working directory with pictures, no two alike."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)

    def fill(*folders, count=5, size=(8, 8)):
        for folder in folders:
            (tmp_path / folder).mkdir(parents=True, exist_ok=True)
            for number in range(count):
                pixels = random.integers(256, size=(*size, 3), dtype=np.uint8)
                Image.fromarray(pixels).save(tmp_path / folder / f"{number}.png")

    return fill
