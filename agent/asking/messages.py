"""A request for words about a frame, and the reply to it. Both are plain data."""

from dataclasses import dataclass
from typing import Literal

from exgate.agent.seeing.eyes import Box


@dataclass(frozen=True)
class Request:
    number: int
    """Counts an agent's requests from 1."""
    question: str | None
    """None asks for a caption."""
    tick: int
    """In which its frame came."""
    box: Box = ()
    """In the frame's pixels. Empty is the whole frame."""
    cue: str | None = None


@dataclass(frozen=True)
class Reply:
    request: Request
    status: Literal["known", "unknown", "failed"]
    text: str | None = None
    guess: str | None = None
    confidence: float = 0.0
    reason: str | None = None
    """Why it is not known."""
    model: str | None = None
    attention: tuple[tuple[float, ...], ...] = ()
    """Rows of weights over the request's box."""
