"""A small decoder that sharpens the top layer's map with the finer layers below it."""

from torch import Tensor, nn
from torch.nn import functional

from exgate.perception.saliency.networks.network import FINEST, Maps, SaliencyNetwork, rescaled, standardised
from exgate.perception.saliency.networks.trunk import Trunk

WIDTH = 48
TRANSFORMER_SPACING = 2  # blocks between those that are read


class Context(nn.Module):
    """Lets a place weigh itself against its neighbours and against the strongest rivals in the whole picture."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.near = nn.Conv2d(WIDTH, WIDTH, 3, padding=dilation, dilation=dilation, bias=False)
        self.rivals = nn.Conv2d(WIDTH, WIDTH, 1, bias=False)
        self.norm = nn.BatchNorm2d(WIDTH)

    def forward(self, maps: Tensor) -> Tensor:
        active = maps.relu()
        change: Tensor = self.norm(self.near(active) + self.rivals(active.amax((2, 3), keepdim=True)))
        return maps + change


class Pyramid(SaliencyNetwork):
    """Each cell of the finest map scores its own four quarters, so that a peak can lie between cells."""

    usual_loss = ("likelihood", "cc", "nss")

    def __init__(self, trunk: Trunk, tuned: int) -> None:
        if trunk.patch:
            reads = list(range(len(trunk) - 1, -1, -TRANSFORMER_SPACING))[:4]
        else:
            last_at = {max(stride, FINEST): layer for layer, stride in enumerate(trunk.strides)}
            reads = sorted(last_at.values(), reverse=True)
        super().__init__(trunk, tuned, reads)
        self.laterals = nn.ModuleList(
            nn.Sequential(standardised(trunk.channels[layer]), nn.Conv2d(trunk.channels[layer], WIDTH, 1))
            for layer in reads
        )
        self.context = nn.Sequential(Context(1), Context(3))
        self.readout = nn.Sequential(nn.ReLU(), nn.Conv2d(WIDTH, 4, 3, padding=1))

    def scores(self, maps: list[Maps]) -> Tensor:
        levels: dict[int, Tensor] = {}
        for layer, lateral in zip(self.reads, self.laterals, strict=True):
            stride = self.trunk.strides[layer]
            levels[stride] = lateral(maps[0][layer]) + levels.get(stride, 0)
        top, *finer = levels.values()
        merged = self.context(top)
        for level in finer:
            merged = rescaled(merged, level) + level
        return functional.pixel_shuffle(self.readout(merged), 2)
