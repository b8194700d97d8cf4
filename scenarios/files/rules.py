"""Loads the rule files that a scenario lists."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from exgate.errors import InputError, InputErrors, Location
from exgate.scenarios.files.finding import path_from
from exgate.symbolic import Program
from exgate.symbolic.language.document import Document, Node
from exgate.symbolic.language.loader import Reading, read_rules
from exgate.symbolic.language.sources import SUFFIXES

SOURCE = "<scenario>"


def load_listed_rules(listed: Node, functions: Iterable[Callable[..., Any]] = ()) -> Program:
    program, errors = read_listed_rules(listed, functions)
    if errors:
        raise InputErrors(errors)
    return program


def read_listed_rules(listed: Node, functions: Iterable[Callable[..., Any]] = ()) -> Reading:
    """Writes the list as a rule file with one entry or parameter a line, so that an error's line leads to its node."""
    lines: list[tuple[str, Location]] = [("include:", listed.key_where), ("- agent", listed.key_where)]
    for entry in listed.items():
        for name, given in [(node.key, node) for node in entry.value.values()] if entry.is_mapping else [(entry, None)]:
            is_file = name.text("a rule file").lower().endswith(SUFFIXES)
            lines.append((f"- {_quoted(str(path_from(name)) if is_file else name.value)}:", name.where))
            for parameter, value in given.mapping("parameters").items() if given else ():
                lines.append((f"    {_quoted(parameter)}: {_quoted(value.data())}", value.key_where))

    def relocated(error: InputError) -> InputError:
        if error.where is None or error.where.file != SOURCE:
            return error
        return InputError(error.message, lines[error.where.line - 1][1])

    try:
        program, errors = read_rules(Document("\n".join(text for text, _ in lines), SOURCE), functions=functions)
    except InputError as error:
        raise relocated(error) from None
    return Reading(program, [relocated(error) for error in errors])


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
