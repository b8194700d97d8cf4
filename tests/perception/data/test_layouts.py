import hashlib
import json
import pickle
import shutil
import struct
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
from PIL import Image

from exgate.errors import InputError, RunError
from exgate.perception.data.datasets import load_dataset
from exgate.perception.data.layouts import torchvision_sets
from exgate.perception.data.pictures import read_picture

X = np.random.default_rng(0).integers(256, size=(60, 32, 32, 3), dtype=np.uint8)
Y = np.arange(60) % 10
CIFAR10 = ["airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"]


@pytest.mark.parametrize(
    "text",
    [
        "image,class,category,split\nx/0.png,saw,tools,train\nx/1.png,cup,kitchen|tools,test\n",
        "\ufeffLabels;;;\r\nSet;File Name;Label;Category\r\nTRAIN;x\\0.png; saw ;tools\r\n"
        '\r\nval;x/1.png;cup;"tools,kitchen"',
        "\tpath\tlabel\tcategory\tsplit\n0\timages/x/0.png\tsaw\ttools\ttrain\n1\tx/1.png\tcup\ttools;kitchen\ttest\n",
    ],
)
def test_a_table_is_read_however_it_was_saved(fill, text):
    fill("d/images/x")
    Path("d/labels.csv").write_text(text, encoding="utf-8")
    for source in ("d", "d/labels.csv"):
        dataset = load_dataset(source, min_pictures=0)
        assert dataset.categories == {"kitchen": ("cup",), "tools": ("cup", "saw")}
        assert (dataset.train.labels.tolist(), dataset.test.labels.tolist()) == ([1], [0])
        assert np.array_equal(dataset.test.pictures[0], read_picture("d/images/x/1.png"))


def test_a_table_for_each_split(fill):
    fill("d/train", "d/test")
    Path("d/train.csv").write_text("image,class\n0.png,a\n1.png,a\n")
    Path("d/test.csv").write_text("image,class\n0.png,a\n")
    dataset = load_dataset("d", min_pictures=2)
    assert (dataset.train.name(1), dataset.test.name(0)) == ("d/train/1.png", "d/test/0.png")
    assert len(load_dataset("d/test.csv", min_pictures=1).train) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"0.png,a\n", "labels.csv:1: found no header row with the columns 'image' and 'class'"),
        (b"image,class\n0.png,a\n9.png,a\n", "labels.csv:3: cannot find the picture '9.png'"),
        (b"image,class\n0.png\n", "labels.csv:2: this row has no class"),
        (b"image,class\n0.png,nut, large\n", "labels.csv:2: more cells than the header"),
        (b'image,class\n0.png,"a\n1.png,a\n', "labels.csv:2: .*closing quote"),
        (b"image,class,class\n0.png,a,b\n", "labels.csv:1: two columns give the class"),
        (b"image,class,split\n0.png,a,tset\n", "labels.csv:2: 'tset' is not a split"),
        (b"image,class\n0.png,caf\xe9\n", "Save it as UTF-8"),
        (b"image,class\n0.png,cup\n1.png,Cup\n", "'Cup' and 'cup' look like one class"),
        (b"image,class,category\n0.png,a,tools\n1.png,b,tools.\n", "look like one category"),
        (b"image,class\n0.png,cup\0\n", "cannot name a class"),
        (b"image,class\n", "found no pictures"),
    ],
)
def test_a_faulty_table_is_pointed_at(fill, content, message):
    fill(".")
    Path("labels.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_dataset("labels.csv")


@pytest.mark.parametrize(
    "arrays",
    [
        {"x_train": X, "y_train": Y, "classes": CIFAR10},
        {"X_train": X.transpose(0, 3, 1, 2) / 255, "y_train": Y[:, None] * 1.0, "classes": np.array(CIFAR10, "S")},
        {"x": X, "y": np.eye(10)[Y], "classes": CIFAR10},
        {"images": X, "labels": np.array(CIFAR10)[Y]},
        {"x_train": X, "y_train": Y, "x_test": [], "y_test": [], "classes": CIFAR10},
    ],
)
def test_arrays_are_read_however_they_were_saved(tmp_path, arrays):
    np.savez(tmp_path / "d.npz", **arrays)
    dataset = load_dataset(tmp_path / "d.npz")
    assert dataset.classes == tuple(CIFAR10)
    assert dataset.categories["vehicles"] == ("airplane", "automobile", "ship", "truck")
    assert np.array_equal(dataset.train.pictures, X)
    assert np.array_equal(dataset.train.labels, Y)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"arr_0": X}, "no array 'x_train'. Found: arr_0"),
        ({"x_train": X, "y_train": Y, "x_test": X}, "no array 'y_test'"),
        ({"x": X, "y": Y[:9]}, "one label for each of 60 pictures"),
        ({"x": X, "y": Y / 3}, "whole numbers"),
        ({"x": X, "y": Y + 1, "classes": CIFAR10}, "run from 1 to 10"),
        ({"x": X, "y": Y, "classes": CIFAR10, "categories": ["animals", "vehicles"]}, "each of the 10 classes"),
        ({"x": X, "y": Y, "classes": np.array(CIFAR10, object)}, "Python objects"),
        ({"x": X.reshape(60, -1), "y": Y}, "not a picture"),
    ],
)
def test_faulty_arrays_are_named(tmp_path, arrays, message):
    np.savez(tmp_path / "d.npz", **arrays)
    with pytest.raises(InputError, match=f"d.npz: .*{message}"):
        load_dataset(tmp_path / "d.npz")


def test_sheets_are_cut_row_by_row(tmp_path):
    (tmp_path / "sheets/train").mkdir(parents=True)
    (tmp_path / "classes.csv").write_text("class,category\ncat,pets\n")
    Image.fromarray(np.vstack([np.hstack(X[:3]), np.hstack(X[3:6])])).save(tmp_path / "sheets/train/cat.png")
    dataset = load_dataset(tmp_path)
    assert dataset.categories == {"pets": ("cat",)}
    assert np.array_equal(dataset.train.pictures, X[:6])


def coco(scenes=5):
    boxes = [(7, [2.5, 4, 10, 20]), (7, [30, -5, 99, 15]), (9, [0, 0, 9, 9])]
    return {
        "images": [{"id": n, "file_name": f"{n}.png", "width": 40, "height": 30} for n in range(scenes)],
        "annotations": [{"image_id": n, "category_id": k, "bbox": box} for n in range(scenes) for k, box in boxes],
        "categories": [
            {"id": 7, "name": "dog", "supercategory": "animal"},
            {"id": 8, "name": "bat", "supercategory": "animal"},
            {"id": 9, "name": "car", "supercategory": "vehicle"},
        ],
    }


def test_coco_boxes_are_cut_out_and_a_scene_stays_in_one_split(fill):
    fill("d/images", size=(30, 40))
    annotations = coco()
    annotations["annotations"] += [
        {"image_id": 0, "category_id": 7, "bbox": [0, 0, 30, 30], "iscrowd": 1},
        {"image_id": 0, "category_id": 7, "bbox": [0, 0, 3, 30]},
        {"image_id": 0, "category_id": 8, "bbox": [0, 0, 20, 20]},
    ]
    Path("d/instances.json").write_text(json.dumps(annotations))
    dataset = load_dataset("d")
    assert dataset.categories == {"animal": ("dog",), "vehicle": ("car",)}
    assert dataset.train.labels.tolist() == [1, 1, 0] * 5
    assert np.array_equal(dataset.train.pictures[3], read_picture("d/images/1.png")[4:24, 2:13])
    assert np.array_equal(dataset.train.pictures[4], read_picture("d/images/1.png")[:10, 30:])
    assert "2 of 18 boxes" in dataset.notes[0]
    assert "'bat' has 1" in dataset.notes[1]
    train, validation = dataset.split_validation()
    assert len(validation) == 3
    assert not set(train.scenes) & set(validation.scenes)


@pytest.mark.parametrize("form", ["d/annotations/instances_{}2017.json", "d/{}2017/_annotations.coco.json"])
def test_coco_splits_come_from_the_names_of_their_files(fill, form):
    fill("d/train2017", "d/val2017", size=(30, 40))
    Path("d/annotations").mkdir()
    Path(form.format("train")).write_text(json.dumps(coco()))
    Path(form.format("val")).write_text(json.dumps(coco(scenes=2)))
    dataset = load_dataset("d")
    assert (len(dataset.train), len(dataset.test)) == (15, 6)


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("annotations", {"bbox": [1, 2]}, r"annotations\[1\].bbox"),
        ("annotations", {"category_id": 3}, r"annotations\[1\] has the category_id 3"),
        ("images", {"file_name": "gone.png"}, "cannot find the picture 'gone.png'"),
        ("images", {"width": 80, "height": 60}, "is 40 x 30 pixels, but its boxes were drawn on 80 x 60"),
        ("images", {"id": 0}, "the same id"),
    ],
)
def test_faulty_coco_files_are_named(fill, part, change, message):
    fill(".", size=(30, 40))
    annotations = coco()
    annotations[part][1] |= change
    Path("boxes.json").write_text(json.dumps(annotations))
    with pytest.raises(InputError, match=f"boxes.json: .*{message}"):
        load_dataset("boxes.json")


def python2_pickle(batch):
    """The opcodes of the official batches, which Python 2 wrote: the pixels are an 8-bit string."""
    data = batch["data"]
    return b"".join(
        [
            b"\x80\x02}(U\x04datacnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R",
            b"(K\x01M%bM\x00\x0c\x86" % struct.pack("<H", len(data)),
            b"cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb\x89",
            b"T%b%btb" % (struct.pack("<I", data.size), data.tobytes()),
            b"U\x06labels](%beu." % b"".join(b"K%c" % label for label in batch["labels"]),
        ]
    )


def write_cifar10(root, dumps=python2_pickle):
    folder = root / "cifar-10-batches-py"
    folder.mkdir(parents=True)
    (folder / "batches.meta").write_bytes(pickle.dumps({"label_names": CIFAR10}))
    names = [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]
    for name, x, y in zip(names, np.split(X, 6), np.split(Y, 6), strict=True):
        (folder / name).write_bytes(dumps({"data": x.transpose(0, 3, 1, 2).reshape(10, -1), "labels": y.tolist()}))
    return folder


@pytest.mark.parametrize("dumps", [python2_pickle, *(partial(pickle.dumps, protocol=number) for number in (2, 4, 5))])
def test_cifar_batches_are_read_as_torchvision_reads_them(tmp_path, monkeypatch, dumps):
    from torchvision.datasets import cifar

    folder = write_cifar10(tmp_path, dumps)
    monkeypatch.setattr(cifar, "check_integrity", lambda *_: True)
    oracle = cifar.CIFAR10(tmp_path)
    for source in (tmp_path, folder):
        dataset = load_dataset(source)
        assert np.array_equal(dataset.train.pictures, oracle.data)
        assert dataset.train.labels.tolist() == oracle.targets
        assert np.array_equal(dataset.test.pictures, X[50:])
        assert list(dataset.categories) == ["animals", "vehicles"]


def test_cifar100_batches_give_their_superclasses(tmp_path):
    names = {"fine_label_names": ["oak", "bee", "elm"], "coarse_label_names": ["insects", "trees"]}
    (tmp_path / "meta").write_bytes(pickle.dumps(names))
    for name, x in (("train", X[:3]), ("test", X[3:6])):
        batch = {"data": x.reshape(3, -1), "fine_labels": [0, 1, 2], "coarse_labels": [1, 0, 1]}
        (tmp_path / name).write_bytes(pickle.dumps(batch))
    assert load_dataset(tmp_path, min_pictures=1).categories == {"insects": ("bee",), "trees": ("oak", "elm")}


def test_a_batch_cannot_run_code(tmp_path):
    folder = write_cifar10(tmp_path)
    (folder / "data_batch_2").write_bytes(b"cos\nmkdir\n(V%b\ntR." % bytes(tmp_path / "made"))
    with pytest.raises(InputError, match=r"data_batch_2: not a CIFAR batch \(it asks to run os.mkdir\)"):
        load_dataset(tmp_path)
    assert not (tmp_path / "made").exists()


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Points torchvision's CIFAR-10 at a local server, and the cache at a new folder. Gives the served archive."""
    from torchvision.datasets import CIFAR10

    def md5(path):
        return hashlib.md5(path.read_bytes()).hexdigest()

    folder = write_cifar10(tmp_path / "site")
    archive = Path(shutil.make_archive(tmp_path / "site/cifar", "gztar", folder.parent, folder.name))
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder.parent))
    Thread(target=server.serve_forever, args=[0.01]).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(CIFAR10, "url", f"http://127.0.0.1:{server.server_port}/{archive.name}")
    monkeypatch.setattr(CIFAR10, "tgz_md5", md5(archive))
    monkeypatch.setattr(CIFAR10, "meta", CIFAR10.meta | {"md5": md5(folder / "batches.meta")})
    for files in ("train_list", "test_list"):
        monkeypatch.setattr(CIFAR10, files, [[name, md5(folder / name)] for name, _ in getattr(CIFAR10, files)])
    monkeypatch.setattr(torchvision_sets, "cache_folder", lambda: tmp_path / "cache")
    yield archive
    server.shutdown()
    server.server_close()


def test_cifar10_is_downloaded_once(mirror, capsys):
    assert np.array_equal(load_dataset("torchvision:CIFAR10").train.pictures, X[:50])
    assert capsys.readouterr().out == ""
    mirror.unlink()
    assert np.array_equal(load_dataset("cifar-10").test.pictures, X[50:])


@pytest.mark.parametrize("spoil", [Path.unlink, lambda archive: archive.write_bytes(b"half")])
def test_a_failed_download_says_so_and_leaves_nothing(mirror, spoil):
    spoil(mirror)
    with pytest.raises(RunError, match=r"could not download CIFAR10 .*give the path of a copy"):
        load_dataset("cifar10")
    assert list(torchvision_sets.cache_folder().iterdir()) == []


def test_another_torchvision_set_is_read_through_torchvision(tmp_path, monkeypatch):
    monkeypatch.setattr(torchvision_sets, "cache_folder", lambda: tmp_path)
    raw = tmp_path / "FashionMNIST/FashionMNIST/raw"
    raw.mkdir(parents=True)
    for name, x, y in (("train", X[:50, ..., 0], Y[:50]), ("t10k", X[50:, ..., 0], Y[50:])):
        (raw / f"{name}-images-idx3-ubyte").write_bytes(struct.pack(">4I", 2051, *x.shape) + x.tobytes())
        (raw / f"{name}-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 2049, len(y)) + bytes(y.tolist()))
    dataset = load_dataset("fashion-mnist")
    assert (len(dataset.train), len(dataset.test)) == (50, 10)
    assert dataset.classes[dataset.test.labels[1]] == "Trouser"
    assert np.array_equal(dataset.test.pictures[1], X[51, ..., :1].repeat(3, axis=2))
