"""Runs the frozen layers once, and keeps their outputs on disk."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from exgate.perception.data.resampling import resampled
from exgate.perception.saliency.fixations import Viewing
from exgate.perception.saliency.networks.network import Maps, SaliencyNetwork
from exgate.perception.saliency.sizes import Size
from exgate.perception.training.jobs import job_name
from exgate.perception.training.workspace import Workspace

STEP = 4  # pictures


class Activations:
    """The frozen maps of some pictures at one scale. With `shared`, those of every layer, for other recipes too."""

    def __init__(
        self,
        network: SaliencyNetwork,
        viewings: Sequence[Viewing],
        size: Size,
        scale: float,
        store: Workspace,
        *,
        mirrored: bool,
        shared: bool,
    ) -> None:
        self._device, self._needed = network.trunk.mean.device, network.frozen_layers
        layers = list(range(len(network.trunk))) if shared else network.frozen_layers

        @torch.no_grad()
        def maps(rows: slice) -> Maps:
            pictures = torch.tensor(np.stack([resampled(one.file.read(), size[::-1]) for one in viewings[rows]]))
            return network.frozen((pictures.flip(2) if mirrored else pictures).to(self._device), scale, layers)

        def packed(rows: slice) -> NDArray[Any]:
            flat = [one.permute(0, 2, 3, 1).flatten(1) for one in maps(rows).values()]
            return torch.cat(flat, 1).half().cpu().numpy()

        self._shapes = {layer: one.permute(0, 2, 3, 1).shape[1:] for layer, one in maps(slice(1)).items()}
        lengths = [math.prod(shape) for shape in self._shapes.values()]
        self._columns = {at: slice(sum(lengths[:n]), sum(lengths[: n + 1])) for n, at in enumerate(layers)}
        weights = (tensor.cpu().numpy() for tensor in network.trunk.state_dict().values())
        name = job_name(self._shapes, mirrored, size, scale, [one.fingerprint for one in viewings], *weights)
        self._rows = store.array(f"features-{name}", len(viewings), STEP, packed)

    def __getitem__(self, rows: NDArray[np.intp]) -> Maps:
        return {
            layer: torch.from_numpy(self._rows[rows, self._columns[layer]])
            .to(self._device, torch.float32)
            .view(len(rows), *self._shapes[layer])
            .permute(0, 3, 1, 2)
            for layer in self._needed
        }
