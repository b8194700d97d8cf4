"""The explainer's trees as data for the page, with the text of each rule that they name."""

from itertools import takewhile
from textwrap import dedent
from typing import Any

from exgate.agent.explain.ledger import Link
from exgate.errors import Location
from exgate.symbolic import Program
from exgate.symbolic.explain.reasons import Reason, short

MOST_RULE_LINES = 80


class Reasons:
    def __init__(self) -> None:
        self.sources: list[dict[str, str]] = []
        self._numbers: dict[tuple[Program, Location], int] = {}

    def node(self, reason: Reason, program: Program) -> dict[str, Any]:
        if isinstance(reason, Link):
            assert reason.entry is not None
            return {"fact": reason.entry.number} | ({} if reason.position is None else {"at": reason.position})
        return {"text": reason.text, **self.below(reason, program)}

    def below(self, reason: Reason, program: Program) -> dict[str, Any]:
        """All but the reason's own text."""
        node: dict[str, Any] = {"note": reason.note} if reason.note else {}
        if reason.where:
            node["source"] = self._source(reason.where, program)
        if reason.because:
            node["because"] = [self.node(one, program) for one in reason.because]
        return node

    def _source(self, where: Location, program: Program) -> int:
        if (program, where) not in self._numbers:
            self._numbers[program, where] = len(self.sources)
            self.sources.append({"where": short(where), "text": _text_at(where, program)})
        return self._numbers[program, where]


def _text_at(where: Location, program: Program) -> str:
    """The item of a YAML list that holds this place: its first line, and the deeper ones that follow."""
    node = next((rule.node for rule in program.rules if rule.where == where), None)
    start = node.line if node else where.line - 1
    first, *rest = program.archive()["texts"][where.file].splitlines()[start : start + MOST_RULE_LINES] or [""]
    inside = takewhile(lambda line: not line.strip() or _indent(line) > _indent(first), rest)
    return dedent("\n".join([first, *inside])).rstrip()


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
