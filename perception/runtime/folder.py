"""The files of a saved model, and where to find one. This needs only the standard library."""

import os
from pathlib import Path

from exgate.errors import InputError, Location, suggest

CARD_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
GATES_FILE = "gates.safetensors"
GRAPH_FILE = "model.onnx"
EXAMINER_FILE = "examiner.onnx"
GUIDE_CARD_FILE = "guide.json"
GUIDE_GRAPH_FILE = "guide.onnx"
BACKBONE_GRAPH_FILE = "backbone.onnx"
BACKBONE_WEIGHTS_FILE = "backbone.safetensors"
STEP_GRAPH_FILE = "step.onnx"
CHECKSUMS_FILE = "SHA256SUMS"
SHIPPED = Path(__file__).parent.parent / "models"


def find_model(model: str | os.PathLike[str], shelf: Path = SHIPPED) -> Path:
    """The folder of a saved model, or of the shipped model with that name on the `shelf`."""
    path = Path(model).expanduser()
    shipped = [card.parent.name for card in shelf.glob(f"*/{CARD_FILE}")]
    if (path / CARD_FILE).is_file():
        return path
    if path.name == CARD_FILE and path.is_file():
        return path.parent
    if os.fspath(model) in shipped:
        return shelf / model
    if path.exists():
        raise InputError(
            f"not a model: a model is a folder with a {CARD_FILE}, made by `exgate fit`.", Location(str(model))
        )
    raise InputError(f"no model folder or shipped model '{model}'.{suggest(str(model), shipped)}")
