"""Captions and visual questions. Names load on first use, and running a saved model needs no PyTorch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from exgate.perception.language.answering.answerer import Answer, Answerer
    from exgate.perception.language.captioning.captioner import Caption, Captioner
    from exgate.perception.language.faculties import Language

__all__ = ["Answer", "Answerer", "Caption", "Captioner", "Language"]

_HOMES = {
    "Answer": "answering.answerer",
    "Answerer": "answering.answerer",
    "Caption": "captioning.captioner",
    "Captioner": "captioning.captioner",
    "Language": "faculties",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
