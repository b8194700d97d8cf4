"""When replies come: as soon as a thread has them, or after a declared number of ticks."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol

from exgate.agent.asking.messages import Reply, Request
from exgate.errors import InputError

if TYPE_CHECKING:
    from concurrent.futures import Future

    from exgate.perception.language import Language

MAP_DECIMALS = 3


class Consultant(Protocol):
    """Serves one agent."""

    def submit(self, request: Request, frame: Any, tick: int) -> None: ...

    def collect(self, tick: int) -> list[Reply]:
        """The replies that enter memory in this tick."""


class Background:
    """For a live agent: a thread loads and runs the models, and no tick waits. An error becomes a `failed` reply."""

    def __init__(self, language: Language) -> None:
        from concurrent.futures import ThreadPoolExecutor

        self._language = language
        self._thread = ThreadPoolExecutor(1, "exgate-language")
        self._awaited: deque[Future[Reply]] = deque()

    def submit(self, request: Request, frame: Any, tick: int) -> None:
        self._awaited.append(self._thread.submit(self._reply, request, frame))

    def collect(self, tick: int) -> list[Reply]:
        replies = []
        while self._awaited and self._awaited[0].done():
            replies.append(self._awaited.popleft().result())
        return replies

    def close(self) -> None:
        """Drops the requests that have not begun."""
        self._awaited.clear()
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _reply(self, request: Request, frame: Any) -> Reply:
        try:
            return consult(self._language, request, frame)
        except Exception as error:
            return Reply(request, "failed", reason=str(error) or type(error).__name__)


@dataclass
class Delayed:
    """For a simulation: each reply comes `latency` ticks after its request, however long it took."""

    language: Language
    latency: int = 2
    _awaited: deque[tuple[int, Reply]] = field(default_factory=deque, init=False)

    def __post_init__(self) -> None:
        if self.latency < 1:
            raise InputError(f"a reply takes at least 1 tick, not {self.latency}.")

    def submit(self, request: Request, frame: Any, tick: int) -> None:
        self._awaited.append((tick + self.latency, consult(self.language, request, frame)))

    def collect(self, tick: int) -> list[Reply]:
        replies = []
        while self._awaited and self._awaited[0][0] <= tick:
            replies.append(self._awaited.popleft()[1])
        return replies


def consult(language: Language, request: Request, frame: Any) -> Reply:
    from exgate.perception.language.features.familiarity import UNFAMILIAR

    region = request.box or None
    if request.question is None:
        caption = language.describe(frame, region=region, cue=request.cue)
        looked = _rows(caption.attention.mean(0))
        guessed = Reply(request, "unknown", None, caption.text, caption.confidence, UNFAMILIAR, caption.model, looked)
        return replace(guessed, status="known", text=caption.text, reason=None) if caption.familiar else guessed
    answer = language.ask(frame, request.question, region=region, cue=request.cue)
    looked = _rows(answer.attention[-1]) if len(answer.attention) else ()
    return Reply(
        request, answer.status, answer.text, answer.guess, answer.confidence, answer.reason, answer.model, looked
    )


def _rows(weights: Any) -> tuple[tuple[float, ...], ...]:
    return tuple(tuple(round(weight, MAP_DECIMALS) for weight in row) for row in weights.tolist())
