import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw

from exgate.perception.saliency import Saliency
from exgate.perception.saliency.model import SHELF


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sign(300, 200).save("sign.png")


def sign(width, height):
    """A word to the upper right of an empty picture."""
    image = Image.new("RGB", (width, height), "grey")
    ImageDraw.Draw(image).text((0.75 * width, 0.3 * height), "STOP", "white", anchor="mm", font_size=width / 12)
    return image


def test_it_writes_a_map_and_an_overlay_without_pytorch():
    program = "import sys; sys.modules.update(torch=None, matplotlib=None); import exgate.cli; exgate.cli.main()"
    arguments = ["saliency", "sign.png", "--out", "maps", "--json"]
    written = json.loads(subprocess.check_output([sys.executable, "-c", program, *arguments]))
    density = np.load("maps/sign.npy")
    assert (density.shape, density.dtype) == ((200, 300), np.float32)
    assert density.sum() == pytest.approx(1)
    assert written["peak"] == pytest.approx({"x": 225, "y": 60}, abs=25)
    with Image.open(written["overlay"]) as overlay:
        assert overlay.size == (300, 200)
        assert overlay.getpixel(tuple(written["peak"].values()))[0] > 200 > overlay.getpixel((20, 180))[0]


def test_any_shape_is_mapped():
    saliency = Saliency.load()
    density = saliency.map(sign(240, 640), size=(20, 20))
    assert np.unravel_index(density.argmax(), (20, 20)) == pytest.approx((6, 15), abs=2)
    for shape in ((1, 1), (2, 3000)):
        assert saliency.map(np.zeros(shape, np.uint8)).sum() == pytest.approx(1)


def test_pictures_of_one_name_get_files_of_their_own(exgate, tmp_path):
    for name in ("in/a/1.png", "in/b/1.png", "in/b/1.jpg", "in/b/2.5.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        sign(40, 30).save(name)
    assert exgate("saliency", "--out", "maps", "in", "in/a/1.png").status == 0
    maps = sorted(path.relative_to(tmp_path / "maps").as_posix() for path in tmp_path.rglob("*.npy"))
    assert maps == ["2.5.npy", "a/1.npy", "b/1.jpg.npy", "b/1.png.npy"]


def test_nothing_is_replaced_unasked_and_overlays_are_not_mapped_again(exgate, tmp_path):
    (tmp_path / "sign.npy").write_text("mine")
    refused = exgate("saliency", ".", "--out", ".")
    assert (refused.status, (tmp_path / "sign.npy").read_text()) == (2, "mine")
    assert "--force" in refused.err
    for _ in range(2):
        assert exgate("saliency", ".", "--out", ".", "--force").status == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["sign.npy", "sign.overlay.png", "sign.png"]


def test_an_unreadable_picture_does_not_stop_the_others(exgate, tmp_path):
    (tmp_path / "broken.jpg").write_text("not a picture")
    outcome = exgate("saliency", "broken.jpg", "sign.png", "--out", "maps")
    assert outcome.status == 2
    assert outcome.err.startswith("broken.jpg: not a readable picture")
    assert (tmp_path / "maps/sign.npy").exists()


def test_a_newer_model_is_refused(exgate, tmp_path):
    card = shutil.copytree(SHELF / "osie", tmp_path / "newer") / "model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"format": 2}))
    assert "Upgrade exgate" in exgate("saliency", "sign.png", "--out", "maps", "--model", "newer").err
