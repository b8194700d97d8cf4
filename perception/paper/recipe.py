"""The settings of the experiment: the paper's own, and the default ones."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """Both stages use RMSprop and keep the parameters with the lowest validation loss."""

    batch: int
    learning_rate: float
    gate_learning_rate: float
    decay: bool
    """Whether the rates fall to zero in a straight line."""
    epochs: int
    gate_epochs: int
    dropout: float
    least_gate_steps: int = 0
    """Adds epochs for a small category, whose gates would otherwise stay near their starting value of one half."""


# The paper gives no number of epochs.
PUBLISHED = Recipe(
    batch=32, learning_rate=1e-2, gate_learning_rate=1e-2, decay=False, epochs=10, gate_epochs=5, dropout=0.5
)
DEFAULT = Recipe(
    batch=128,
    learning_rate=5e-4,
    gate_learning_rate=1e-2,
    decay=True,
    epochs=25,
    gate_epochs=10,
    dropout=0.2,
    least_gate_steps=500,
)


def departures(recipe: Recipe) -> list[str]:
    """Each setting that differs from one that the paper states."""
    stated = {
        "base learning rate": (recipe.learning_rate, PUBLISHED.learning_rate),
        "gate learning rate": (recipe.gate_learning_rate, PUBLISHED.gate_learning_rate),
        "batch size": (recipe.batch, PUBLISHED.batch),
        "dropout": (recipe.dropout, PUBLISHED.dropout),
    }
    found = [f"{name} {ours:g} (paper: {theirs:g})" for name, (ours, theirs) in stated.items() if ours != theirs]
    return found + ["learning rates fall to zero (paper: constant)"] * recipe.decay
