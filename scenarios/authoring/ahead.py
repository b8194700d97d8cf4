"""Parses a project's files on a second core, while a tool starts."""

from __future__ import annotations

import marshal
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from exgate.errors import InputError
from exgate.scenarios.authoring.targets import paths_of
from exgate.scenarios.authoring.workers import meanwhile, usable_workers
from exgate.symbolic.language.document import PARSED_AHEAD, Token, read_text
from exgate.symbolic.language.sources import library_file

LONGEST_PARSED_AHEAD = 500_000  # characters
TOKENS_A_PIECE = 1_500


@contextmanager
def parsing_ahead(targets: Iterable[str]) -> Iterator[None]:
    """Parses the files, and the built-in rules, on another core while the block imports the rest and reads them."""
    if usable_workers() == 1 or "exgate.symbolic.language.loader" in sys.modules or not (texts := _texts(targets)):
        yield
        return
    with meanwhile(lambda: _parse(texts)) as pieces:
        queues: list[deque[list[Token]]] = [deque() for _ in texts]
        arrivals = _sort_into(queues, pieces)
        PARSED_AHEAD.update((text, _tokens(queue, arrivals)) for text, queue in zip(texts, queues, strict=True))
        try:
            yield
        finally:
            deque(arrivals, 0)  # the queues keep what is read later


def _texts(targets: Iterable[str]) -> list[str]:
    """Empty if one cannot be read. That error is met again, and told, when the project is."""
    plain = [target for target in targets if Path(target).exists()]  # to find a built-in takes more imports
    try:
        paths = [*(path for target in plain for path in paths_of(target)), *library_file("agent").parent.glob("*.yaml")]
        return [text for text in map(read_text, paths) if len(text) <= LONGEST_PARSED_AHEAD]
    except InputError:
        return []


def _parse(texts: list[str]) -> Iterator[bytes]:
    """Each piece has a text's number and some of its tokens, and its last has none. Pickle takes five times as long."""
    from exgate.symbolic.language.parsing import tokens_of

    for number, tokens in enumerate(map(tokens_of, texts)):
        while piece := list(islice(tokens, TOKENS_A_PIECE)):
            yield marshal.dumps((number, piece))
        yield marshal.dumps((number, []))


def _sort_into(queues: list[deque[list[Token]]], pieces: Iterable[bytes]) -> Iterator[bool]:
    """Takes one piece a step."""
    for number, piece in map(marshal.loads, pieces):
        queues[number].append(piece)
        yield True


def _tokens(queue: deque[list[Token]], arrivals: Iterator[bool]) -> Iterator[Token]:
    while True:
        while not queue:
            if not next(arrivals, False):
                raise EOFError
        if not (piece := queue.popleft()):
            return
        yield from piece
