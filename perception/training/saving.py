"""What every kind of model writes into its folder in the same way."""

from collections.abc import Mapping
from pathlib import Path

from safetensors.torch import save
from torch import Tensor

from exgate.perception.runtime.card import Section


def write_card(path: Path, card: Section) -> None:
    path.write_text(card.model_dump_json(indent=1) + "\n", encoding="utf-8")


def write_weights(path: Path, weights: Mapping[str, Tensor]) -> None:
    """Through bytes, since a file that safetensors writes is readable by its owner alone."""
    path.write_bytes(save({name: tensor.contiguous().clone() for name, tensor in weights.items()}))
