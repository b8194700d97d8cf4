"""A timm backbone as a chain of layers whose feature maps can be read, cached and fine-tuned."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import torch
from timm.layers.pos_embed import resample_abs_pos_embed
from timm.models.vision_transformer import VisionTransformer
from torch import Tensor, nn
from torch.nn import functional

from exgate.errors import InputError
from exgate.perception.networks.backbones import Backbone

HEAD_NAMES = frozenset({"global_pool", "pre_logits", "head", "classifier", "fc"})
POOLS = (nn.MaxPool2d, nn.AvgPool2d)
UNFINISHED = (nn.Conv2d, nn.BatchNorm2d, nn.LayerNorm, nn.Identity, *POOLS)  # no layer ends with one of these
PROBE = 4  # steps each way


class Trunk(nn.Module):
    """A layer is a residual block, a transformer block, or a convolution with its activation.

    `channels` and `strides` describe each layer's output. What passes between a transformer's layers is a map too:
    its class and register tokens ride in extra rows at the top, which `features` drops.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, backbone: Backbone, layers: int | None = None) -> None:
        super().__init__()
        if backbone.design["library"] != "timm":
            raise InputError("saliency needs a timm backbone, such as 'timm/vgg16.tv_in1k'.")
        model: Any = backbone.network.model
        self.register_buffer("mean", backbone.pixel_mean)
        self.register_buffer("std", backbone.pixel_spread)
        self.patch: int | None = model.patch_embed.patch_size[0] if isinstance(model, VisionTransformer) else None
        self.prefix: int = model.num_prefix_tokens if self.patch else 0
        chain = list(_transformer_layers(model) if self.patch else _convolutional_layers(model))
        if layers is not None and layers > len(chain):
            raise InputError(f"this backbone has {len(chain)} layers, so {layers} cannot be kept.")
        self.layers = nn.ModuleList(chain[:layers])
        self.eval().requires_grad_(False)
        try:
            self._measure()
        except (RuntimeError, TypeError, ValueError, AssertionError, IndexError):
            raise InputError(
                f"'{backbone.design['architecture']}' is not a plain chain of layers. "
                "Use a VGG, ResNet, MobileNet, EfficientNet, ConvNeXt or plain vision transformer."
            ) from None

    @property
    def step(self) -> int:
        """An input's sides are multiples of this."""
        return self.patch or 32

    def __len__(self) -> int:
        return len(self.layers)

    def forward(self, pictures: Tensor, scale: float = 1.0, stop: int | None = None) -> list[Tensor]:
        """The output of each layer before `stop`. pictures: (batch, height, width, 3), from 0 to 255."""
        maps = (pictures.permute(0, 3, 1, 2) - self.mean) / self.std
        if scale != 1:
            maps = functional.avg_pool2d(maps, round(1 / scale))
        return self.resume(maps, 0, stop)

    def resume(self, maps: Tensor, start: int, stop: int | None = None) -> list[Tensor]:
        """The outputs of the layers from `start`, given the output of the one before."""
        return [maps := layer(maps) for layer in list(self.layers)[start:stop]]

    def features(self, output: Tensor) -> Tensor:
        """(batch, channels, rows, columns)."""
        return output[:, :, self.prefix :] if self.prefix else output

    def dilate_top_stage(self) -> None:
        """Removes the last halving of the map, and puts holes in the later kernels to keep their reach."""
        if self.patch:
            return
        halved = False
        for parent in nn.ModuleList(list(self.layers)[self.strides.index(self.strides[-1]) :]).modules():
            for name, part in parent.named_children():
                if isinstance(part, POOLS) and part.stride in (2, (2, 2)):
                    pool = nn.MaxPool2d if isinstance(part, nn.MaxPool2d) else nn.AvgPool2d
                    setattr(parent, name, pool(3, 1, 1))
                    halved = True
                elif isinstance(part, nn.Conv2d) and part.stride == (2, 2):
                    part.stride, halved = (1, 1), True
                elif isinstance(part, nn.Conv2d) and halved and part.kernel_size != (1, 1):
                    part.dilation, part.padding = (2, 2), (part.kernel_size[0] - 1, part.kernel_size[1] - 1)
        self._measure()

    @torch.no_grad()
    def _measure(self) -> None:
        side = PROBE * self.step
        shapes = [self.features(output).shape for output in self(torch.zeros(1, side, side, 3))]
        if not shapes or any(len(shape) != 4 or shape[2] != shape[3] for shape in shapes):
            raise ValueError("the layers do not give maps")
        self.channels = [shape[1] for shape in shapes]
        self.strides = [self.patch or 1 << (side // shape[2]).bit_length() - 1 for shape in shapes]


def _convolutional_layers(model: nn.Module) -> Iterator[nn.Module]:
    pending: list[nn.Module] = []
    for _, child in takewhile(lambda named: named[0] not in HEAD_NAMES, model.named_children()):
        for part in _flattened(child):
            pending.append(part)
            if not isinstance(part, UNFINISHED):
                yield nn.Sequential(*pending)
                pending = []


def _flattened(module: nn.Module) -> list[nn.Module]:
    if type(module) is not nn.Sequential:
        return [module]
    return [part for child in module for part in _flattened(child)]


def _transformer_layers(model: VisionTransformer) -> Iterator[nn.Module]:
    for index, block in enumerate(model.blocks):
        layer = _Attending(block, model.num_prefix_tokens)
        yield layer if index else nn.Sequential(_Patches(model), layer)


def _as_map(tokens: Tensor, prefix: int, columns: int) -> Tensor:
    """(batch, prefix + rows * columns, channels) -> (batch, channels, prefix + rows, columns)."""
    patches = tokens[:, prefix:].reshape(tokens.shape[0], -1, columns, tokens.shape[2])
    return torch.cat([tokens[:, :prefix, None].expand(-1, -1, columns, -1), patches], 1).permute(0, 3, 1, 2)


class _Patches(nn.Module):
    """A transformer's embedding, for pictures of any size."""

    start: Tensor
    positions: Tensor

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.project, self.norm = model.patch_embed.proj, model.norm_pre
        self.prefix = model.num_prefix_tokens
        tokens = [token for token in (model.cls_token, model.reg_token) if token is not None]
        start, positions = torch.cat([model.pos_embed[:, :0], *tokens], 1), model.pos_embed
        if not model.no_embed_class:
            start, positions = start + positions[:, : self.prefix], positions[:, self.prefix :]
        self.register_buffer("start", start.detach())
        self.register_buffer("positions", positions.detach().clone())
        self._resampled: dict[tuple[int, int], Tensor] = {}  # kept, so that an exported graph holds them as constants

    def forward(self, pictures: Tensor) -> Tensor:
        patches = self.project(pictures)
        grid = int(patches.shape[2]), int(patches.shape[3])
        if grid not in self._resampled:
            self._resampled[grid] = resample_abs_pos_embed(self.positions, list(grid), num_prefix_tokens=0)
        tokens = patches.flatten(2).transpose(1, 2) + self._resampled[grid].to(patches.device)
        tokens = torch.cat([self.start.expand(tokens.shape[0], -1, -1), tokens], 1)
        return _as_map(self.norm(tokens), self.prefix, grid[1])


class _Attending(nn.Module):
    def __init__(self, block: nn.Module, prefix: int) -> None:
        super().__init__()
        self.block, self.prefix = block, prefix

    def forward(self, maps: Tensor) -> Tensor:
        tokens = torch.cat([maps[:, :, : self.prefix, 0], maps[:, :, self.prefix :].flatten(2)], 2).transpose(1, 2)
        return _as_map(self.block(tokens), self.prefix, int(maps.shape[3]))
