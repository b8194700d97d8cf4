"""How long work tells of its progress."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[str, int, int], None]
"""Is told the stage's name, the work done and the work in all."""


def no_progress(stage: str, done: int, total: int) -> None:
    pass
