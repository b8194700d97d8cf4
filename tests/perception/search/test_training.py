import json

import numpy as np
import pytest
import torch

from exgate.perception import Lesson, Recipe, Searcher, fit_guide
from exgate.perception.data.splits import Split
from exgate.perception.networks.backbones import build_backbone
from exgate.perception.search.boxes import points_at
from exgate.perception.search.composed import compose
from exgate.perception.search.training.network import Trunk
from tests.perception.language.squares import write_backbone
from tests.perception.search.discs import scene
from tests.perception.shapes import shapes_model


def test_picture_level_labels_alone_teach_where_things_are(model, tmp_path, exgate):
    table = model.parent / "scenes/tags.csv"
    outcome = exgate(
        "guide", table, "--model", model, "--out", tmp_path / "m", "--learn-from", "labels", "--steps", 100
    )
    assert "learnt from labels" in outcome.out
    searcher = Searcher.load(tmp_path / "m", threads=1)
    for left, top in [(4, 4), (100, 10), (60, 70)]:
        (glimpse, *_) = searcher.search(scene([("red", left, top), ("blue", 20, 40)]), "warm").glimpses
        assert points_at(np.array(glimpse.box), np.array([left, top, left + 16, top + 16]))


def test_a_new_model_is_fitted_to_the_scenes_with_a_class_for_their_background(model, tmp_path):
    recipe = Recipe(backbone="small-cnn", side=16, epochs=1, gates=False)
    card = fit_guide(model.parent / "scenes/boxes.json", tmp_path / "m", Lesson(steps=2, cells=16), recipe=recipe)
    eyes = Searcher.load(tmp_path / "m", threads=1)
    assert (eyes.card.background, list(eyes.categories)) == ("background", ["cool", "warm"])
    assert card.context > 0
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def test_a_transformer_gets_a_guide_both_as_a_backbone_and_as_a_saved_model(data, model, tmp_path):
    boxes, lesson = model.parent / "scenes/boxes.json", Lesson(steps=150, cells=48)
    recipe = Recipe(backbone=write_backbone(tmp_path / "vit"), side=32, gate_pictures=32)
    fit_guide(boxes, tmp_path / "new", lesson, recipe=recipe)
    fit_guide(boxes, tmp_path / "again", lesson, model=tmp_path / "new")
    for name in ("new", "again"):
        search = Searcher.load(tmp_path / name, threads=1).search(scene([("red", 96, 64), ("blue", 16, 16)]), "warm")
        assert points_at(np.array(search.glimpses[0].box), np.array([96, 64, 112, 80]))


def test_pictures_of_single_objects_are_composed_into_scenes(tmp_path, tmp_path_factory, exgate):
    plain = shapes_model(tmp_path_factory)
    options = ("--scenes", 10, "--steps", 2, "--cells", 64, "--json")
    outcome = exgate("guide", plain.parent / "pictures", "--model", plain, "--out", tmp_path / "m", *options)
    assert json.loads(outcome.out)["learnt_from"] == "objects"
    assert not (plain / "guide.json").exists()
    assert "has no guide" in exgate("see", plain, plain.parent / "pictures/red/0.png", "--search").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--learn-from", "boxes", "--model", "cifar10"), "has no boxes"),
        (("--model", "cifar10"), "shows no class of these categories of the model: animals, vehicles"),
        (("--model", "cifar10", "--side", 32), "--side is for fitting a new model"),
    ],
)
def test_a_lesson_that_cannot_work_is_refused_and_leaves_nothing(tmp_path, tmp_path_factory, exgate, options, message):
    outcome = exgate("guide", shapes_model(tmp_path_factory).parent / "pictures", "--out", tmp_path / "m", *options)
    assert (outcome.status, list(tmp_path.iterdir())) == (2, [])
    assert message in outcome.err


def test_a_composed_scene_shows_each_picture_in_its_box():
    colours = np.array([[255, 0, 0], [0, 255, 0], [0, 0, 255]], np.uint8)
    split = Split.of(np.tile(colours[:, None, None], (1, 8, 8, 1)), [0, 1, 2])
    made = compose(split, [2, 0, 1, 1], (120, 80), (12, 24), np.random.default_rng(0))
    for version in (made, made.mirrored()):
        picture = version.read()
        for label, (left, top, right, bottom) in zip(version.labels, version.boxes.astype(int), strict=True):
            assert (picture[top + 4 : bottom - 4, left + 4 : right - 4] == colours[label]).all()


def test_a_transformer_s_patches_keep_their_places_on_the_grid():
    sizes = {"depth": 2, "embed_dim": 24}
    design = {"library": "timm", "architecture": "vit_tiny_patch16_224", "fixed_side": True, "sizes": sizes}
    trunk = Trunk(build_backbone(design, 32), aspect=2, cells=18)
    scenes = torch.full((2, 48, 96, 3), 120, dtype=torch.uint8)
    scenes[1, 16:32, 64:80] = 255
    plain, marked = trunk(scenes)
    assert divmod(int((marked - plain).abs().sum(0).argmax()), trunk.columns) == (1, 4)
