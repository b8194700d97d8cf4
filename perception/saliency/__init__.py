"""Where people look in a picture. Running a model needs no PyTorch; `training.fit` does."""

from exgate.perception.saliency.model import Saliency

__all__ = ["Saliency"]
