"""Runs the YAML parser, and says in an author's terms what it refuses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import yaml

from exgate.errors import InputError, Location
from exgate.symbolic.language.document import ALIAS, END, MAPPING, MAX_DEPTH, SCALAR, SEQUENCE, Document, Node, Token

_OPENING = {yaml.MappingStartEvent: MAPPING, yaml.SequenceStartEvent: SEQUENCE}
_AN_END = (END, "", 0, 0, False, None)


def tokens_of(text: str) -> Iterator[Token]:
    """The parser's events as plain data. They stop at the first that is too deep, where the parser would slow down."""
    depth = 0
    event: Any
    for event in iter(yaml.CSafeLoader(text).get_event, None):
        kind, mark = type(event), event.start_mark
        if kind is yaml.ScalarEvent:
            yield SCALAR, event.value, mark.line, mark.column, bool(event.style), event.anchor
        elif kind in _OPENING:
            yield _OPENING[kind], "", mark.line, mark.column, False, event.anchor
            if (depth := depth + 1) > MAX_DEPTH:
                return
        elif kind is yaml.AliasEvent:
            yield ALIAS, event.anchor, mark.line, mark.column, False, None
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
            yield _AN_END


def tokens_in(document: Document) -> Iterator[Token]:
    try:
        yield from tokens_of(document.text)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(document, error) from None
    except yaml.reader.ReaderError as error:
        line = document.text.encode()[: error.position].count(b"\n") + 1
        raise InputError(f"this is not YAML text: {error.reason}.", Location(document.name, line)) from None


def _syntax_error(document: Document, error: yaml.MarkedYAMLError) -> InputError:
    mark, opening = error.problem_mark, error.context_mark
    assert mark is not None
    place = Node(document, " ", mark.line, mark.column)
    if "\t" in place.where.text:
        hint = "Indent with spaces, not tabs."
    elif any(":\xa0" in line for line in document.lines[max(0, mark.line - 1) : mark.line + 1]):
        hint = "A no-break space follows a colon here or on the line above. Type a plain space."
    elif place.where.text.startswith("```"):
        hint = "Remove the lines of backticks."
    elif re.search(r"[\s\[{]\?\w", place.where.text):
        hint = "A variable starts with $, not with ?."
    elif opening and "flow" in str(error.context):
        place = Node(document, " ", opening.line, opening.column)
        hint = "Close this bracket, and quote any value in it that holds a bracket, a comma or a colon."
    elif opening and ("quoted" in str(error.context) or "simple key" in str(error.context)):
        place = Node(document, " ", opening.line, opening.column)
        hint = "Look for a missing quote or colon."
    else:
        hint = "Check the indentation, and quote values that hold `: ` or start with a quote or a bracket."
    return place.error(f"this is not valid YAML: {error.problem}. {hint}")
