"""Captions and visual questions. Names load on first use, and running a saved model needs no PyTorch."""

from typing import TYPE_CHECKING

from exgate.lazy import on_first_use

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

__getattr__ = on_first_use(__name__, _HOMES)
