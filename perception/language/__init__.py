"""Captions and visual questions. Names load on first use, and running a saved model needs no PyTorch."""

from typing import TYPE_CHECKING

from exgate.lazy import on_first_use

if TYPE_CHECKING:
    from exgate.perception.language.answering.answerer import Answer, Answerer
    from exgate.perception.language.answering.fit import fit_answerer
    from exgate.perception.language.captioning.captioner import Caption, Captioner
    from exgate.perception.language.captioning.fit import fit_captioner
    from exgate.perception.language.cards import AnswerRecipe, CaptionRecipe
    from exgate.perception.language.faculties import Language

__all__ = [
    "Answer",
    "AnswerRecipe",
    "Answerer",
    "Caption",
    "CaptionRecipe",
    "Captioner",
    "Language",
    "fit_answerer",
    "fit_captioner",
]

_HOMES = {
    "Answer": "answering.answerer",
    "AnswerRecipe": "cards",
    "Answerer": "answering.answerer",
    "Caption": "captioning.captioner",
    "CaptionRecipe": "cards",
    "Captioner": "captioning.captioner",
    "Language": "faculties",
    "fit_answerer": "answering.fit",
    "fit_captioner": "captioning.fit",
}

__getattr__ = on_first_use(__name__, _HOMES)
