"""Writes a backbone as a graph that borrows its publisher's weights."""

import shutil
import zlib
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from exgate.perception.data.resampling import resampled
from exgate.perception.data.splits import PictureFile
from exgate.perception.language.cards import Encoding, Recipe
from exgate.perception.language.features.borrowing import borrow_weights
from exgate.perception.language.features.encoder import PUBLISHED_FILE, Encoder, fetch_weights
from exgate.perception.networks.backbones import Backbone, open_backbone
from exgate.perception.networks.int8 import LEAST_COSINE, in_int8, wide_layers
from exgate.perception.runtime.folder import BACKBONE_GRAPH_FILE, BACKBONE_WEIGHTS_FILE
from exgate.perception.training.export import check_agreement, export_graph


class Tokens(nn.Module):
    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.network: Any = backbone.network
        self.mean, self.spread = backbone.pixel_mean, backbone.pixel_spread

    def forward(self, pictures: Tensor) -> Tensor:
        """pictures: (n, side, side, 3) uint8 -> (n, tokens, channels)."""
        maps: Tensor = self.network.maps((pictures.permute(0, 3, 1, 2).float() - self.mean) / self.spread)
        if maps.ndim == 3:
            return maps
        return maps.flatten(2).transpose(1, 2) if maps.shape[2] == maps.shape[3] else maps.flatten(1, 2)


@torch.no_grad()
def write_encoder(folder: Path, recipe: Recipe, samples: Sequence[PictureFile], device: str | None) -> Encoder:
    """A backbone from a folder is copied in, so that the model can be moved. The samples check the graph."""
    backbone = open_backbone(recipe.backbone, recipe.side)
    if (local := Path(recipe.backbone).expanduser()).is_dir():
        weights = Path(shutil.copyfile(local / PUBLISHED_FILE, folder / BACKBONE_WEIGHTS_FILE))
    else:
        weights = fetch_weights(recipe.backbone)
    network, graph = Tokens(backbone).eval(), folder / BACKBONE_GRAPH_FILE
    pictures = np.stack([resampled(sample.read(), (backbone.side,) * 2) for sample in samples])
    exact, checksum = network(torch.tensor(pictures)), zlib.crc32(weights.read_bytes())

    def written(*, int8: bool) -> tuple[Encoder, Tensor]:
        with in_int8(network, packed=False) if int8 else nullcontext():
            picture = {"picture": torch.tensor(pictures[:1])}
            export_graph(network, picture, ["tokens"], {}, folder, graph.name, fold=False)
        borrow_weights(graph, weights, BACKBONE_WEIGHTS_FILE)
        encoding = Encoding(backbone=recipe.backbone, checksum=checksum, side=backbone.side, int8=int8)
        encoder = Encoder(folder, encoding, torch.get_num_threads(), device)
        return encoder, torch.tensor(np.stack([encoder.tokens(picture) for picture in pictures]))

    encoder, tokens = written(int8=recipe.int8 and bool(wide_layers(network)))
    if encoder.encoding.int8 and functional.cosine_similarity(tokens, exact, dim=2).mean() < LEAST_COSINE:
        encoder, tokens = written(int8=False)
    if not encoder.encoding.int8:
        check_agreement(tokens.numpy(), exact.numpy())
    return encoder
