import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exgate.errors import InputError
from exgate.perception.data.datasets import Dataset, load_dataset
from exgate.perception.data.pictures import read_picture
from exgate.perception.data.splits import Split


def test_category_folders_may_share_a_class(fill):
    fill("d/pets/dog", "d/pets/fish", "d/guards/camera")
    shutil.copytree("d/pets/dog", "d/guards/dog")
    dataset = load_dataset("d")
    assert dataset.classes == ("camera", "dog", "fish")
    assert dataset.categories == {"guards": ("camera", "dog"), "pets": ("dog", "fish")}
    assert dataset.categories_of("dog") == ("guards", "pets")
    assert dataset.membership.tolist() == [[True, True, False], [False, True, True]]
    assert np.bincount(dataset.train.labels).tolist() == [5, 5, 5]
    assert len(dataset.test) == 0
    assert np.array_equal(dataset.train.take(dataset.train.labels == 2).pictures[1], read_picture("d/pets/fish/1.png"))


@pytest.mark.parametrize(
    "form",
    [
        "{split}/tools/{name}",
        "tools/{name}/{split}",
        "images/{split}/tools/{name}",
        "unzipped/{split}2017/tools/{name}",
    ],
)
def test_split_folders_may_stand_at_any_level(fill, form):
    for name in ("saw", "axe"):
        fill("d/" + form.format(split="Train", name=name))
        fill("d/" + form.format(split="test", name=name), count=2)
    dataset = load_dataset("d")
    assert (dataset.categories, len(dataset.train), len(dataset.test)) == ({"tools": ("axe", "saw")}, 10, 4)


@pytest.mark.parametrize("root", ["d", "d/train"])
def test_a_train_among_vehicles_is_a_class(fill, root):
    fill(f"{root}/vehicles/train", f"{root}/vehicles/car")
    assert load_dataset("d").categories == {"vehicles": ("car", "train")}
    assert load_dataset(f"{root}/vehicles").classes == ("car", "train")


def test_validation_pictures_are_the_test_set_only_when_there_is_no_other(fill):
    fill("d/train/a")
    fill("d/val/a", count=2)
    assert (len(load_dataset("d").train), len(load_dataset("d").test)) == (5, 2)
    fill("d/test/a", count=3)
    assert (len(load_dataset("d").train), len(load_dataset("d").test)) == (7, 3)


def test_stray_files_and_folders_make_no_classes(fill):
    fill("d/a", "d/b", "d/.ipynb_checkpoints", "d/__MACOSX/a")
    fill("d", count=1)
    Path("d/notes").mkdir()
    for name in ("d/notes/todo.txt", "d/a/Thumbs.db", "d/a/._0.png", "d/prices.csv", "d/settings.json"):
        Path(name).write_bytes(b"\xff\x00")
    dataset = load_dataset("d")
    assert (dataset.classes, dataset.categories, len(dataset.train)) == (("a", "b"), {}, 10)
    assert "d/0.png" in dataset.notes[0]
    assert "d/notes" in dataset.notes[1]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("categories.yaml", "words: [no, on]\nagents:\n  - 007\n  - on\n"),
        ("categories.yaml", "no: words\non: [words, agents]\n007: agents\n"),
        ("categories.yml", "categories:\n  words: [no, on]\n  agents: [007, on]\n"),
        ("categories.json", '\ufeff{\n\t"words": ["no", "on"],\n\t"agents": ["007", "on"]\n}'),
        ("categories.csv", "class,category\nno,words\non,words\non,agents\n007,agents\n"),
        (
            "classes.csv",
            'Our classes\r\n\r\nCategory ; Class\r\nwords;no\r\n"words; agents";on\r\nagents; 007\r\n;\r\n',
        ),
    ],
)
def test_a_category_file_is_found_or_named(fill, name, text):
    fill("d/no", "d/on", "d/007")
    expected = {"agents": ("007", "on"), "words": ("no", "on")}
    Path(name).write_text(text, encoding="utf-8")
    assert load_dataset("d", name).categories == expected
    shutil.move(name, "d")
    assert load_dataset("d").categories == expected


def test_given_categories_replace_those_of_the_folders(fill):
    fill("d/x/a", "d/x/b")
    dataset = load_dataset("d", {"y": ["a"]})
    assert dataset.categories == {"y": ("a",)}
    assert dataset.notes == ("In no category, so no cue asks for them: b.",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tools:\n  - saw\n  - hamer\n", r"c.yaml:3: the data has no class 'hamer'. Did you mean 'hammer'\?"),
        ("tools: [saw\n", "c.yaml:2: .*one line a category"),
        ("- saw\n", "not a list of categories"),
        ("tools:\nothers: [saw]\n", "c.yaml:1: expected a name"),
        ("tools: []\n", "no class in a category"),
    ],
)
def test_a_faulty_category_file_is_pointed_at(fill, text, message):
    fill("d/saw", "d/hammer")
    Path("c.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_dataset("d", "c.yaml")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda fill: fill("d/train/c", count=2), "d: too few pictures: 'c' has 2. Each class needs at least 5"),
        (lambda fill: fill("d/train/c", count=0), "d: an empty class: 'c' has none"),
        (lambda fill: fill("d/test/c"), "an empty class: 'c' has none"),
        (lambda fill: fill("d/train/a/old"), "different depths: in d/test/a and in d/train/a/old"),
        (lambda fill: fill("d/c"), "d/c: these pictures are in no split"),
        (lambda _: shutil.rmtree("d/train"), "nothing to train on"),
        (lambda _: Path("d/train/a/9.jpg").write_text("<html>"), "d/train/a/9.jpg: not a readable picture"),
        (
            lambda _: shutil.copy("d/train/a/3.png", "d/test/a/copy.png"),
            r"same picture is in two splits: d/train/a/3.png \(train\) and d/test/a/copy.png \(test\)",
        ),
        (
            lambda _: shutil.copy("d/train/a/3.png", "d/train/b/copy.png"),
            r"same picture is in two classes: d/train/a/3.png \(a\) and d/train/b/copy.png \(b\)",
        ),
        (lambda _: shutil.copy("d/train/a/3.png", "d/train/a/4.png"), "'a' has 4.*4.png repeats d/train/a/3.png"),
    ],
)
def test_each_fault_gets_its_own_message(fill, spoil, message):
    fill("d/train/a", "d/train/b", "d/test/a")
    spoil(fill)
    with pytest.raises(InputError, match=message):
        load_dataset("d")


def test_a_source_that_is_no_data_set_is_told_so(fill):
    fill("photos")
    for source, message in {
        "photos": "the pictures have no class",
        "fotos": "no such file or folder. Did you mean 'photos'",
        "photos/0.png": "not a data set",
        "torchvision:cifar11": "Did you mean 'CIFAR10'",
    }.items():
        with pytest.raises(InputError, match=message):
            load_dataset(source)


def test_a_large_set_loses_its_few_faulty_copies_from_training_only(tmp_path):
    x = np.random.default_rng(0).integers(256, size=(400, 5, 5, 3), dtype=np.uint8)
    y = np.arange(400) % 2
    x[0], x[2], x[5] = x[300], x[3], x[7]  # in both splits, in both classes, twice in one class
    np.savez(tmp_path / "d.npz", x_train=x[:200], y_train=y[:200], x_test=x[200:], y_test=y[200:])
    dataset = load_dataset(tmp_path / "d.npz")
    assert np.array_equal(dataset.train.pictures, np.delete(x[:200], [0, 2, 3, 7], axis=0))
    assert np.array_equal(dataset.test.pictures, x[200:])
    assert len(dataset.notes) == 3


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(2, 40), min_size=1, max_size=5), st.floats(0.05, 0.9), st.integers(0, 9))
def test_validation_takes_the_same_share_of_each_class(counts, fraction, seed):
    labels = np.repeat(np.arange(len(counts)), counts)
    split = Split.of(np.arange(len(labels), dtype=np.uint8).reshape(-1, 1, 1, 1), labels)
    dataset = Dataset(tuple("abcde"), {}, split, split.take([]))
    train, validation = dataset.split_validation(fraction, seed)
    assert sorted([*train.pictures.flat, *validation.pictures.flat]) == list(range(len(labels)))
    assert np.bincount(validation.labels).tolist() == [min(n - 1, max(1, round(n * fraction))) for n in counts]
    assert np.array_equal(labels[validation.pictures.ravel()], validation.labels)
    assert np.array_equal(dataset.split_validation(fraction, seed)[1].pictures, validation.pictures)


def test_another_seed_gives_another_validation_set(fill):
    fill("d/a", count=20)
    first, second = (set(load_dataset("d").split_validation(seed=seed)[1].fingerprints) for seed in (0, 1))
    assert first != second


def test_reading_data_loads_no_pytorch():
    code = "import sys, exgate.perception.data.datasets; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("source", "sizes"),
    [
        ("cifar10.npz", (10, 2, 50_000, 10_000)),
        ("cifar100.npz", (100, 20, 50_000, 10_000)),
        ("caltech101_subset", (44, 8, 1320, 1824)),
        ("caltech101_subset/images", (44, 8, 3144, 0)),
        ("coco_boxes", (46, 12, 702, 645)),
    ],
)
def test_the_public_sets_load_as_they_are(data, source, sizes):
    dataset = load_dataset(data / source)
    assert (len(dataset.classes), len(dataset.categories), len(dataset.train), len(dataset.test)) == sizes


def test_cifar_sheets_hold_the_pictures_of_the_arrays(data):
    sheets, arrays = load_dataset(data / "cifar10"), load_dataset(data / "cifar10.npz")
    assert sheets.categories == arrays.categories
    assert np.array_equal(sheets.test.pictures, arrays.test.pictures)
    assert np.array_equal(sheets.train.labels, arrays.train.labels)
