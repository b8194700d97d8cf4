"""A six-layer CNN for small pictures, sized to train from scratch on a CPU."""

from collections.abc import Sequence

from torch import Tensor, nn

WIDTHS = (32, 80, 144)


class Reduce(nn.Sequential):
    """Halves the side. Pooling comes first so that the normalisation has a quarter of the work."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(
            nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.MaxPool2d(2), nn.BatchNorm2d(outputs), nn.ReLU()
        )


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(channels, channels, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(channels)

    def forward(self, maps: Tensor) -> Tensor:
        change: Tensor = self.norm(self.conv(maps))
        return maps + change.relu()


class SmallCNN(nn.Module):
    def __init__(self, widths: Sequence[int] = WIDTHS) -> None:
        super().__init__()
        self.blocks = nn.Sequential()
        for inputs, outputs in zip((3, *widths), widths, strict=False):
            self.blocks.extend([Reduce(inputs, outputs), Residual(outputs)])

    def forward(self, pictures: Tensor) -> Tensor:
        """(batch, 3, height, width) -> (batch, features)."""
        maps: Tensor = self.blocks(pictures)
        return maps.amax((2, 3)) + maps.mean((2, 3))
