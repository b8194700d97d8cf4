import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image
from safetensors.numpy import load_file

from exgate.errors import InputError
from exgate.perception import Perception, read_card
from tests.perception.shapes import CATEGORIES, draw, shapes_model


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return shapes_model(tmp_path_factory)


@pytest.fixture(scope="module")
def eyes(model):
    return Perception.load(model, strangers=0.2)


def picture(name, seed=1, colour=None):
    return draw(name, np.random.default_rng(seed), colour)


def told(percepts):
    return [(percept.status, percept.label, percept.category, percept.cue) for percept in percepts]


def test_the_cued_object_is_seen(eyes):
    [percept] = eyes.see(picture("red"), "warm")
    assert told([percept]) == [("seen", "red", "warm", "warm")]
    assert 0.8 < percept.confidence <= percept.presence < 1


def test_a_wrong_cue_is_absent_and_the_plain_object_is_still_noticed(eyes):
    percepts = eyes.see(picture("red"), "cool")
    assert told(percepts) == [("absent", None, "cool", "cool"), ("seen", "red", "warm", None)]
    assert percepts[0].presence == pytest.approx(1 - percepts[0].confidence, abs=1e-6)
    assert percepts[0].presence < 0.1 < 0.9 < percepts[1].presence


def test_each_cue_gets_one_percept_in_order(eyes):
    percepts = eyes.see(picture("cyan"), ["warm", "cool", "warm"])
    assert told(percepts) == [("absent", None, "warm", "warm"), ("seen", "cyan", "cool", "cool")]


def test_background_is_no_object(eyes):
    assert eyes.categories == CATEGORIES
    assert told(eyes.see(picture("background"))) == [("absent", None, None, None)]
    assert [percept.status for percept in eyes.see(picture("background"), CATEGORIES)] == ["absent", "absent"]


def test_an_object_of_no_trained_class_is_not_seen(model):
    eyes = Perception.load(model)
    statuses = [eyes.see(picture("green", seed, (20, 200, 20)))[0].status for seed in range(20)]
    assert statuses.count("seen") <= 2


def test_in_a_closed_world_there_is_no_bar(model):
    frames = [picture("scarlet", seed, (150, 20, 60)) for seed in range(20)]

    def seen(**options):
        return sum(found[0].status == "seen" for found in Perception.load(model, **options).see_many(frames, "warm"))

    assert seen() <= 2
    assert seen(strangers=1) >= 18


def test_forced_choice_answers_inside_a_wrong_cue_without_confidence(model):
    percept = Perception.load(model, forced_choice=True).see(picture("red"), "cool")[0]
    assert percept.status == "seen"
    assert percept.label in CATEGORIES["cool"]
    assert percept.confidence < 0.1


def test_without_attention_only_the_top_class_can_answer(model):
    blend = (picture("red") // 2 + picture("blue", 2) // 2).astype(np.uint8)

    def guesses(attention):
        return [percept.guess for percept in Perception.load(model, attention=attention).see(blend, CATEGORIES)[:2]]

    assert None not in guesses("masked")
    assert guesses("none").count(None) == 1


def test_both_runtimes_give_the_same_answers(model, eyes):
    on_torch = Perception.load(model, runtime="torch", strangers=0.2)
    pictures = np.stack([picture(name) for name in eyes.classes])
    ours, theirs = (each.scores(pictures, list(CATEGORIES)) for each in (eyes, on_torch))
    assert np.abs(ours.gated - ours.uncued[:, None]).max() > 0.01
    for part in ("uncued", "gated", "likeness"):
        np.testing.assert_allclose(getattr(ours, part), getattr(theirs, part), atol=1e-4)
    with ThreadPoolExecutor(2) as threads:
        for frame, percepts in zip(pictures, threads.map(on_torch.see, pictures, ["warm"] * 5), strict=True):
            assert asdict(percepts[0]) == pytest.approx(asdict(eyes.see(frame, "warm")[0]), abs=1e-4)


def test_many_frames_get_exactly_the_answers_of_each(eyes):
    frames = [picture(name) for name in eyes.classes]
    for cue in (None, "warm", CATEGORIES):
        assert eyes.see_many(frames, cue) == [eyes.see(frame, cue) for frame in frames]
    assert eyes.see_many([], "warm") == []


def test_an_array_may_be_in_the_order_of_opencv(eyes):
    frame = picture("red")
    assert eyes.see(frame[..., ::-1], "warm", channels="bgr") == eyes.see(frame, "warm")
    with pytest.raises(InputError, match="know their own order"):
        eyes.see(Image.fromarray(frame), channels="bgr")
    with pytest.raises(InputError, match="'rgb' or 'bgr'"):
        eyes.see(frame, channels="gbr")


def test_gains_are_told_only_for_gates_in_use(model, eyes):
    assert Perception.load(model, attention="masked").gains() == {}
    stored = load_file(model / "gates.safetensors")["gain"]
    assert np.array_equal([eyes.gains(gates=True)[name] for name in eyes.categories], stored)


def test_the_graph_runs_without_exgate(model, eyes):
    gates, frame = load_file(model / "gates.safetensors"), picture("red")[None]
    scores, _ = onnxruntime.InferenceSession(model / "model.onnx").run(None, {"pictures": frame, **gates})
    np.testing.assert_allclose(scores[:, 0], eyes.scores(frame, list(CATEGORIES)).gated[0], atol=1e-5)


def test_a_frame_may_be_a_path_an_image_an_array_or_a_tensor(eyes, tmp_path):
    image = Image.fromarray(picture("blue")).resize((64, 48))
    image.save(tmp_path / "frame.png")
    tensor = torch.tensor(np.array(image)).permute(2, 0, 1) / 255
    answers = [eyes.see(frame, "cool") for frame in (tmp_path / "frame.png", image, np.array(image), tensor)]
    assert answers[0][0].guess == "blue"
    assert answers.count(answers[0]) == 4


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda model: Perception.load(model).see(picture("red"), "wram"), "no category 'wram'. Did you mean 'warm'"),
        (lambda model: Perception.load(model).see(picture("red"), "red"), "That is a class: cue 'warm'"),
        (lambda model: Perception.load(model, attention="gate"), "Did you mean 'gated'"),
        (lambda model: Perception.load(model, false_alarms=5), "a fraction"),
        (lambda model: Perception.load(model, runtime="torch", device="gpu"), "no device 'gpu'"),
        (lambda model: Perception.load(model.parent), "not a model"),
        (lambda model: Perception.load("cifar-10"), "Did you mean 'cifar10'"),
    ],
)
def test_a_mistake_is_named(model, mistake, message):
    with pytest.raises(InputError, match=message):
        mistake(model)


@pytest.mark.parametrize("file", ["model.json", "model.onnx", "gates.safetensors", "weights.safetensors"])
@pytest.mark.parametrize("missing", [False, True])
def test_a_damaged_file_is_named(model, tmp_path, file, missing):
    path = shutil.copytree(model, tmp_path / "copy") / file
    path.write_bytes(path.read_bytes()[:200])
    if missing:
        path.unlink()
    with pytest.raises(InputError, match=file):
        Perception.load(path.parent, runtime="torch" if file.startswith("weights") else "onnx")


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 2}, "newer"), ({"format": None}, "not an exgate model"), ({"classes": ["a", "b"]}, "damaged")],
)
def test_a_foreign_card_is_refused(model, tmp_path, change, message):
    (tmp_path / "model.json").write_text(json.dumps(json.loads((model / "model.json").read_text()) | change))
    with pytest.raises(InputError, match=message):
        read_card(tmp_path)


def test_each_use_imports_only_what_it_needs(model):
    script = f"""
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
from exgate.perception import Percept, read_card
read_card({str(model)!r})
assert "numpy" not in sys.modules
import numpy
from exgate.perception import Perception
Perception.load({str(model)!r}).see(numpy.zeros((9, 9, 3), "uint8"), "warm")
assert not {{"torch", "scipy"}} & set(sys.modules)
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
