"""The model and the cue in force, and the account of one frame under them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from exgate.agent.ros.parameters import Parameters
from exgate.errors import InputError
from exgate.perception import Percept, Perception, Searcher

Model: TypeAlias = Perception | Searcher


@dataclass(frozen=True)
class Sight:
    """It is replaced whole, so a frame never meets one model with the cue of another."""

    model: Model
    cues: tuple[str, ...]


@dataclass
class Answer:
    """`cues` are written down as the model is given them, so a result names no cue that it was not made under."""

    cues: list[str] = field(default_factory=list)
    percepts: list[Percept] = field(default_factory=list)
    model_seconds: float = 0.0

    def ask(self, model: Model, picture: Any, cues: Sequence[str], **options: Any) -> list[Percept]:
        start = time.perf_counter()
        percepts = model.see(picture, cues, **options)
        self.model_seconds += time.perf_counter() - start
        self.cues += cues
        self.percepts += percepts
        return percepts


def load_model(parameters: Parameters) -> Model:
    """It answers one blank frame first, so that a damaged model never replaces one that works."""
    if not parameters.model:
        raise InputError("no model. Give --model DIR, or set the parameter `model`.")
    if parameters.search and parameters.strangers:
        raise InputError("`strangers` is for whole frames. A search has `false_alarms`.")
    options: dict[str, Any] = {"strangers": parameters.strangers} if parameters.strangers else {}
    model = (Searcher if parameters.search else Perception).load(
        parameters.model,
        attention=parameters.attention,
        runtime=parameters.runtime,
        false_alarms=parameters.false_alarms or None,
        threads=parameters.threads or None,
        device=parameters.device or None,
        **options,
    )
    model.see(np.zeros((64, 64, 3), np.uint8), next(iter(model.categories)))
    return model


def read_cues(text: str, model: Model) -> tuple[str, ...]:
    names = [text] if text in model.categories else [name.strip() for name in text.split(",") if name.strip()]
    for name in names:
        model.card.category_index(name)
    return tuple(dict.fromkeys(names))
