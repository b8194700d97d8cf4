"""Loads the rule files that a scenario lists."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from exgate.errors import InputError, InputErrors, Location
from exgate.scenarios.files.finding import path_from
from exgate.symbolic import Program
from exgate.symbolic.language.document import Document, Node
from exgate.symbolic.language.loader import Reading, load_archive, read_rules
from exgate.symbolic.language.sources import SUFFIXES

SOURCE = "<scenario>"


def load_listed_rules(
    listed: Node, functions: Iterable[Callable[..., Any]] = (), archive: dict[str, Any] | None = None
) -> Program:
    """With the `archive` of a program that lists the same files, no file is read."""
    if archive is None:
        program, errors = read_listed_rules(listed, functions)
        if errors:
            raise InputErrors(errors)
        return program
    listing = _Listing(listed)
    try:
        return load_archive(archive | {"texts": archive["texts"] | {SOURCE: listing.text}}, functions)
    except InputError as error:
        raise listing.relocated(error) from None


def read_listed_rules(listed: Node, functions: Iterable[Callable[..., Any]] = ()) -> Reading:
    listing = _Listing(listed)
    try:
        program, errors = read_rules(Document(listing.text, SOURCE), functions=functions)
    except InputError as error:
        raise listing.relocated(error) from None
    return Reading(program, [listing.relocated(error) for error in errors])


class _Listing:
    """The list as a rule file with one entry or parameter a line, so that an error's line leads to its node."""

    def __init__(self, listed: Node) -> None:
        lines: list[tuple[str, Location]] = [("include:", listed.key_where), ("- agent", listed.key_where)]
        for entry in listed.items():
            named = [(node.key, node) for node in entry.value.values()] if entry.is_mapping else [(entry, None)]
            for name, given in named:
                is_file = name.text("a rule file").lower().endswith(SUFFIXES)
                lines.append((f"- {_quoted(str(path_from(name)) if is_file else name.value)}:", name.where))
                for parameter, value in given.mapping("parameters").items() if given else ():
                    lines.append((f"    {_quoted(parameter)}: {_quoted(value.data())}", value.key_where))
        self.text = "\n".join(text for text, _ in lines)
        self._places = [where for _, where in lines]

    def relocated(self, error: InputError) -> InputError:
        if error.where is None or error.where.file != SOURCE:
            return error
        return InputError(error.message, self._places[error.where.line - 1])


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
