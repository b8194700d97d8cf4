import shutil

import pytest

from exgate.errors import InputError
from exgate.perception import Perception, Recipe, fit, read_card
from exgate.perception.data.datasets import load_dataset
from exgate.perception.training import loop
from tests.perception.shapes import CATEGORIES, QUICK, shapes_model, write_folders


@pytest.fixture
def pictures(tmp_path):
    return write_folders(tmp_path / "pictures")


def killed_at(stage, done):
    def progress(now, reached, total):
        if now == stage and reached >= done:
            raise KeyboardInterrupt

    return progress


def test_a_killed_fit_goes_on_to_the_same_model(pictures, tmp_path, monkeypatch):
    recipe = Recipe(**QUICK | {"epochs": 3, "gate_pictures": 150, "gate_epochs": 0.6})
    fit(pictures, tmp_path / "whole", recipe)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    for stage, done in [("network", 2), ("clutter", 1), ("gates", 1)]:
        with pytest.raises(KeyboardInterrupt):
            fit(pictures, tmp_path / "broken", recipe, progress=killed_at(stage, done))
        assert not (tmp_path / "broken").exists()
    steps = []
    fit(pictures, tmp_path / "broken", recipe, progress=lambda stage, done, total: steps.append((stage, done)))

    assert steps[0] == ("gates", 2)
    for file in (tmp_path / "whole").iterdir():
        assert file.read_bytes() == (tmp_path / "broken" / file.name).read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["broken", "pictures", "whole"]


def test_a_model_is_replaced_only_when_asked_and_only_by_a_finished_one(pictures, tmp_path, tmp_path_factory):
    out = shutil.copytree(shapes_model(tmp_path_factory), tmp_path / "model")
    (out / "notes.txt").write_text("mine")
    before, recipe = read_card(out), Recipe(**QUICK, gates=False)
    with pytest.raises(InputError, match="a model here already"):
        fit(pictures, out, recipe)
    with pytest.raises(KeyboardInterrupt):
        fit(pictures, out, recipe, overwrite=True, progress=killed_at("saving", 0))
    assert read_card(out) == before

    card = fit(pictures, out, recipe, overwrite=True)
    assert read_card(out) == card != before
    assert not card.calibration.gated.uses_gates
    assert (out / "notes.txt").read_text() == "mine"


def test_a_folder_of_other_things_is_never_written_into(pictures):
    with pytest.raises(InputError, match="not a model"):
        fit(pictures, pictures, Recipe(**QUICK), overwrite=True)


def test_two_fits_cannot_write_one_model(pictures, tmp_path):
    def start_another(stage, done, total):
        fit(pictures, tmp_path / "model", Recipe(**QUICK))

    with pytest.raises(InputError, match="another fit"):
        fit(pictures, tmp_path / "model", Recipe(**QUICK), progress=start_another)


def test_a_saved_model_is_a_frozen_backbone_and_categories_are_proposed(tmp_path, tmp_path_factory):
    pictures = write_folders(tmp_path / "pictures", categories=False)
    recipe = Recipe(backbone=str(shapes_model(tmp_path_factory)), gates=False)
    card = fit(pictures, tmp_path / "model", recipe)
    assert sorted(card.categories.values()) == sorted(CATEGORIES.values())
    assert card.training["proposed_categories"]
    assert card.training["validation"]["clean"]["uncued"] >= 0.9
    assert card.network.backbone == "model"


@pytest.mark.parametrize(
    "categories",
    [{"discs": ["red", "blue"]}, {"red things": ["red"], "discs": ["red", "blue"]}],
    ids=["one category holds every class", "a class is in two categories"],
)
def test_unusual_categories(categories, tmp_path, tmp_path_factory):
    pictures = write_folders(tmp_path / "pictures", 30, categories=False, names=["red", "blue"])
    recipe = Recipe(backbone=str(shapes_model(tmp_path_factory)), gate_pictures=32)
    fit(pictures, tmp_path / "model", recipe, categories=categories)
    percepts = Perception.load(tmp_path / "model").see(pictures / "red" / "0.png", categories)
    assert [(percept.status, percept.label) for percept in percepts] == [("seen", "red")] * len(categories)


def test_categories_replace_those_of_a_data_set_that_is_already_loaded(pictures, tmp_path):
    dataset = load_dataset(pictures, {"warm": ["red", "orange"]})
    discs = {"discs": ("blue", "cyan", "orange", "red")}
    card = fit(dataset, tmp_path / "model", Recipe(**QUICK, gates=False), categories=discs)
    assert card.categories == discs
    assert card.training["notes"] == []


def test_a_gate_with_a_path_around_it_cannot_come_first(pictures, tmp_path):
    with pytest.raises(InputError, match="has a path around it"):
        fit(pictures, tmp_path / "model", Recipe(**QUICK, gate_layers=["backbone.blocks.3.norm"]))


@pytest.mark.parametrize(
    ("names", "message"), [(["Red", "grey"], "Remove Red"), (["grey", "pink"], "at least 8 classes, not 2")]
)
def test_other_things_are_many_and_none_of_the_classes(pictures, tmp_path, names, message):
    for colour, name in zip(["red", "blue"], names, strict=True):
        shutil.copytree(pictures / colour, tmp_path / "others" / name)
    with pytest.raises(InputError, match=message):
        fit(pictures, tmp_path / "model", Recipe(**QUICK), others=tmp_path / "others")


def test_a_bad_choice_is_named():
    with pytest.raises(InputError, match="clutter: Input should be less than or equal to 1"):
        Recipe(clutter=70)
