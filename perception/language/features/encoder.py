"""Runs a language model's backbone on ONNX Runtime, with the weights that its publisher gives."""

import math
import os
import zlib
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from exgate.errors import InputError, Location
from exgate.perception.data.pictures import Picture
from exgate.perception.language.cards import Encoding
from exgate.perception.runtime.folder import BACKBONE_GRAPH_FILE, BACKBONE_WEIGHTS_FILE
from exgate.perception.runtime.onnx_network import OnnxGraph
from exgate.perception.runtime.signals import Floats

PUBLISHED_FILE = "model.safetensors"


class Encoder:
    """It opens the backbone when it first needs it. It may be shared between threads."""

    def __init__(self, folder: Path, encoding: Encoding, threads: int | None = None, device: str | None = None) -> None:
        self.encoding = encoding
        self._folder, self._device = folder, device
        self.lanes = threads or os.cpu_count() or 1
        """How many pictures to encode at once. Each takes one core, which wastes less than sharing a picture out."""
        self._graph: OnnxGraph | None = None

    def tokens(self, picture: Picture) -> Floats:
        """picture: (side, side, 3) -> (tokens, channels): any class tokens, and then a square grid by rows.

        One picture at a time, since int8 scales are shared by a batch and would let pictures change each other.
        """
        tokens: Floats = self.open().run(picture=picture[None])[0][0]
        return tokens

    def open(self) -> OnnxGraph:
        if self._graph is None:
            path = self._folder / BACKBONE_WEIGHTS_FILE
            path = path if path.is_file() else self._published()
            content = np.fromfile(path, np.uint8)
            if zlib.crc32(content.data) != self.encoding.checksum:
                raise InputError(
                    f"these are not the weights of {self.encoding.backbone} that the model was trained on. "
                    "Delete the file to fetch it again, or fit again.",
                    Location(str(path)),
                )
            weights = {BACKBONE_WEIGHTS_FILE: content}
            self._graph = OnnxGraph(self._folder, 1, self._device, BACKBONE_GRAPH_FILE, weights=weights)
        return self._graph

    def _published(self) -> Path:
        try:
            return fetch_weights(self.encoding.backbone)
        except InputError as error:
            raise InputError(f"{error.message} Or copy it to {self._folder / BACKBONE_WEIGHTS_FILE}.") from None


def fetch_weights(backbone: str) -> Path:
    """From the hub's cache on this machine, so that only the first use needs a network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    repository = backbone if "/" in backbone else f"timm/{backbone}"
    try:
        cached = try_to_load_from_cache(repository, PUBLISHED_FILE)
        return Path(cached if isinstance(cached, str) else hf_hub_download(repository, PUBLISHED_FILE))
    except (OSError, ValueError, EntryNotFoundError) as error:
        raise InputError(
            f"the Hugging Face hub did not give the {PUBLISHED_FILE} of '{repository}' ({type(error).__name__}). "
            "Check the connection: it is downloaded once."
        ) from None


def grid_of(tokens: Floats, grid: int) -> Floats:
    """(1 + grid * grid, channels): a summary of the picture, and then each cell's mean, by rows."""
    side = math.isqrt(len(tokens))
    patches = tokens[-side * side :].astype(np.float32)
    summary = tokens[0] if len(tokens) > len(patches) else patches.mean(0)
    return np.vstack([summary, _pooling(side, grid) @ patches], dtype=np.float32)


@cache
def _pooling(side: int, grid: int) -> NDArray[np.float32]:
    """(cells, patches): the share of each cell that each patch covers."""
    shares = np.eye(side).repeat(grid, 0).reshape(grid, side, side).mean(1)
    return np.kron(shares, shares).astype(np.float32)
