"""Eyes that see what a test's `see:` says."""

from __future__ import annotations

from dataclasses import fields
from typing import NamedTuple

from exgate.errors import InputError, InputErrors, suggest
from exgate.perception.percept import Percept
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.document import Node
from exgate.symbolic.language.gathering import gathering
from exgate.symbolic.testing.cases import read_ticks

PERCEPT_KEYS = tuple(field.name for field in fields(Percept))
SCRIPT_KEYS = ("at", *PERCEPT_KEYS)


def is_for_agent(program: ir.Program) -> bool:
    """Whether it includes the built-in types."""
    return {"active", "cue", "percept", "belief", "act", "pose"} <= program.types.keys()


class Line(NamedTuple):
    """With no `ticks`, it holds in every tick."""

    ticks: tuple[int, ...]
    percept: Percept


class Script:
    """The frame is the tick's number. A cue that no line answers gets `absent`, as it does from real eyes."""

    def __init__(self, nodes: list[Node], program: ir.Program) -> None:
        self.lines: list[Line] = []
        errors: list[InputError] = []
        for node in nodes:
            with gathering(errors):
                self.lines.append(_read_line(node, program))
        if errors:
            raise InputErrors(errors)

    def see(self, frame: int, cue: str | None = None, **search: object) -> list[Percept]:
        now = [line.percept for line in self.lines if frame in line.ticks]
        always = [line.percept for line in self.lines if not line.ticks]
        noticed = [percept for percept in now + always if percept.cue is None]
        if cue is None:
            return noticed
        answers = [one for one in now if one.cue == cue] or [one for one in always if one.cue == cue]
        return (answers or [Percept("absent", category=cue, cue=cue)]) + noticed


def _read_line(node: Node, program: ir.Program) -> Line:
    keys = node.mapping("a percept")
    for key, value in keys.items():
        if key not in SCRIPT_KEYS:
            hint = {"place": " It is seen at the pose's place: give a `pose`.", "percept": " Write its slots alone."}
            message = f"a scripted percept has no key '{key}'.{hint.get(key) or suggest(key, SCRIPT_KEYS)}"
            raise InputError(message, value.key_where)
    given = Node(node.document, {key: value for key, value in keys.items() if key != "at"}, node.line, node.column)
    slots = program.read_fact(Node(node.document, {"percept": given}, node.line, node.column)).slots
    slots |= {"category": slots["category"] or slots["cue"], "box": slots["box"] or None}
    for key in ("confidence", "presence"):
        if not 0 <= (slots[key] or 0) <= 1:
            raise keys[key].error(f"`{key}` is a probability, from 0 to 1.")
    return Line(read_ticks(keys), Percept(**{key: slots[key] for key in PERCEPT_KEYS}))
