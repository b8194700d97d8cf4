"""Where people look in a picture. Names load on first use, and only `fit_saliency` needs PyTorch."""

from typing import TYPE_CHECKING

from exgate.lazy import on_first_use

if TYPE_CHECKING:
    from exgate.perception.saliency.card import Recipe
    from exgate.perception.saliency.model import Saliency
    from exgate.perception.saliency.training.fit import fit_saliency

__all__ = ["Recipe", "Saliency", "fit_saliency"]

__getattr__ = on_first_use(__name__, {"Recipe": "card", "Saliency": "model", "fit_saliency": "training.fit"})
