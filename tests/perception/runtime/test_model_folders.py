"""A damaged or foreign model folder is refused and runs no code, and a failed save leaves the earlier model."""

import errno
import json
import shutil

import numpy as np
import onnx
import pytest

from exgate.errors import InputError
from exgate.perception import Perception, Searcher
from exgate.perception.language import Answerer, Captioner
from exgate.perception.runtime.checksums import write_checksums
from exgate.perception.runtime.folder import SHIPPED
from exgate.perception.saliency import Saliency
from exgate.perception.training.loop import no_progress
from exgate.perception.training.workspace import open_workspace
from tests.caps import full_disk

FRAME = np.zeros((32, 32, 3), np.uint8)


@pytest.fixture
def model(tmp_path):
    folder = shutil.copytree(SHIPPED / "cifar10", tmp_path / "model")
    (folder / "SHA256SUMS").unlink(missing_ok=True)
    return folder


def spoil(path, byte):
    content = path.read_bytes()
    path.write_bytes(content[:-8000] + byte * 400 + content[-7600:])


def edit_card(model, change):
    card = json.loads((model / "model.json").read_text())
    (model / "model.json").write_text(json.dumps(change(card)))


@pytest.mark.parametrize("file", ["model.onnx", "gates.safetensors", "guide.onnx", "weights.safetensors"])
def test_a_spoilt_weight_is_refused(model, file):
    write_checksums(model)
    spoil(model / file, b"\0")
    with pytest.raises(InputError, match=f"{file}: this is not the file that was saved"):
        (Searcher if "guide" in file else Perception).load(
            model, runtime="torch" if file.startswith("weights") else "onnx"
        )


def test_scores_that_are_no_numbers_are_not_taken_for_absence(model):
    spoil(model / "gates.safetensors", b"\xff")
    with pytest.raises(InputError, match="not numbers"):
        Perception.load(model).see(FRAME, ["animals", "vehicles"])


def test_categories_in_another_order_do_not_get_each_other_s_gates(model):
    def backwards(data):
        return {key: backwards(value) for key, value in reversed(data.items())} if isinstance(data, dict) else data

    edit_card(model, backwards)
    with pytest.raises(InputError, match="alphabetical order"):
        Perception.load(model)


@pytest.mark.parametrize("kind", [Saliency, Captioner, Answerer])
def test_a_model_of_another_kind_is_refused(kind):
    with pytest.raises(InputError, match="this is a gated model"):
        kind.load(SHIPPED / "rescue")


def test_a_graph_reads_no_file_outside_its_folder(model):
    graph, outside = onnx.load(model / "model.onnx"), model.parent / "private"
    weight = max(graph.graph.initializer, key=lambda one: len(one.raw_data))
    for path in (outside, model / "own"):
        path.write_bytes(weight.raw_data)
    (model / "link").symlink_to(outside)

    def load(location):
        weight.raw_data = b""
        onnx.external_data_helper.set_external_data(weight, location)
        weight.ClearField("raw_data")
        (model / "model.onnx").write_bytes(graph.SerializeToString())
        return Perception.load(model)

    load("own")
    for location in ("../private", str(outside), "link"):
        with pytest.raises(InputError, match="cannot run this graph"):
            load(location)


@pytest.mark.parametrize(
    "config",
    [
        {"model_type": "vit", "attn_implementation": "./kernel"},
        {"model_type": "timm_wrapper", "model_args": {"checkpoint_path": "weights.pickle"}},
    ],
)
def test_a_card_cannot_name_code(model, config):
    design = {"library": "transformers", "config": config}
    edit_card(model, lambda card: card | {"network": card["network"] | {"design": design}})
    with pytest.raises(InputError, match="asks for code or files from elsewhere"):
        Perception.load(model, runtime="torch")


def test_a_full_disk_leaves_the_earlier_model_and_a_later_save_replaces_it(model):
    def save():
        with open_workspace(model, "job", no_progress) as workspace, workspace.publishing(model) as new:
            for name in ("model.json", "gates.safetensors", "model.onnx"):
                (new / name).write_bytes((SHIPPED / "rescue" / name).read_bytes())

    before = {path: path.read_bytes() for path in model.iterdir()}
    with full_disk(100_000), pytest.raises(OSError, match=f"Errno {errno.EFBIG}"):
        save()
    assert {path: path.read_bytes() for path in model.iterdir()} == before
    save()
    assert "person" in Perception.load(model).categories
    assert "model.onnx" in (model / "SHA256SUMS").read_text()
