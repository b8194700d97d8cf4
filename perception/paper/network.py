"""The paper's network: 1024-256-128-10, with a gate after each hidden layer."""

from itertools import pairwise

from torch import Tensor, nn

from exgate.perception.gates import Gate

SIDE = 32
HIDDEN = (256, 128)


class PaperNetwork(nn.Module):
    def __init__(self, classes: int, categories: int, dropout: float = 0.5) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise((SIDE * SIDE, *HIDDEN, classes)))
        self.gates = nn.ModuleList(Gate(categories, width) for width in HIDDEN)
        self.dropout = nn.Dropout(dropout)

    def forward(self, pixels: Tensor, cue: Tensor | None = None) -> Tensor:
        """pixels: (batch, 1024). cue: (batch,) category indices, or None for the base network.

        Returns log-probabilities, (batch, classes).
        """
        *hidden, readout = self.layers
        activations = pixels
        for layer, gate in zip(hidden, self.gates, strict=True):
            activations = self.dropout(gate(layer(activations).relu(), cue))
        scores: Tensor = readout(activations)
        return scores.log_softmax(dim=1)
