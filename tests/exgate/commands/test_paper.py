import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from exgate.perception.paper import figures

QUICK = ("paper", "--data", "photos", "--epochs", 1, "--gate-epochs", 1)


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    """Three categories, several sizes, no test split, and a name that Matplotlib could take for a formula."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    for folder in ("pets/cat", "pets/dog", "tools/saw", "coins/$1^^$"):
        Path("photos", folder).mkdir(parents=True)
        for number in range(5):
            Image.fromarray(random.integers(256, size=(9 + number, 40), dtype=np.uint8)).save(
                f"photos/{folder}/{number}.png"
            )


def test_json_has_the_four_rows_and_the_five_figures_are_drawn(exgate):
    outcome = exgate(*QUICK, "--json")
    result = json.loads(outcome.out)
    assert outcome.status == 0
    for row in ("ungated", "gated", "masked", "wrong_cue"):
        assert list(result[row]) == ["loss", "accuracy", "isolation"]
    assert (result["masked"]["isolation"], result["gate_parameters"]) == (1, 3 * 384)
    assert "4 of its pictures were held out" in outcome.err
    assert json.loads(Path("runs/paper/results.json").read_text()) == result
    assert [np.asarray(Image.open(path)).std() > 10 for path in result["figures"]] == [True] * 5


def test_the_table_stands_beside_the_published_one_and_no_result_is_replaced_unasked(exgate, monkeypatch):
    monkeypatch.setattr(figures, "FIGURES", {})
    shown = exgate(*QUICK).out
    assert "1.58     44.9%      83.0%" in shown
    assert "dropout 0.2 (paper: 0.5)" in shown

    shown = exgate(*QUICK, "--recipe", "published").out
    assert "Departures from the paper: none." in shown
    assert str(Path("runs/paper-2")) in shown

    refused = exgate(*QUICK, "--out", "runs/paper")
    assert (refused.status, "--force" in refused.err) == (2, True)
    assert exgate(*QUICK, "--out", "runs/paper", "--force").status == 0
    assert "cannot write here" in exgate(*QUICK, "--out", "runs/paper/results.json").err
