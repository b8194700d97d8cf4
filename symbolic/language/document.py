"""A YAML file as nodes that know their place, with scalars left as the text the user typed."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, cast

from exgate.errors import InputError, Location, suggest

MAX_BYTES = 20_000_000
MAX_DEPTH = 100
MAX_NODES = 2_000_000  # counted with aliases expanded
NODE_CHARACTERS = 20  # a longer text counts as several, so that aliases cannot multiply it either

NULLS = frozenset({"", "~", "null", "Null", "NULL"})
INTEGER = re.compile(r"[-+]?\d{1,30}", re.ASCII)
NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
SCALAR, MAPPING, SEQUENCE, END, ALIAS = range(5)
_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")

Token = tuple[int, str, int, int, bool, str | None]  # its kind, text, line and column, if it is quoted, and its anchor

PARSED_AHEAD: dict[str, Iterator[Token]] = {}
"""By their text. With them, a tool need not import the parser. They raise EOFError where it stopped early."""


class Node:
    """A scalar (`value` is text), a sequence (a list of nodes) or a mapping (a dict from text to node)."""

    __slots__ = ("column", "document", "key", "line", "quoted", "size", "value")

    def __init__(self, document: Document, value: Any, line: int, column: int, quoted: bool = False) -> None:
        self.document = document
        self.value = value
        self.line = line
        self.column = column
        self.quoted = quoted
        self.key: Node | None = None
        self.size = 1

    @property
    def is_scalar(self) -> bool:
        return type(self.value) is str

    @property
    def is_mapping(self) -> bool:
        return type(self.value) is dict

    @property
    def is_sequence(self) -> bool:
        return type(self.value) is list

    @property
    def is_null(self) -> bool:
        return type(self.value) is str and not self.quoted and self.value in NULLS

    def span(self, offset: int = 0, length: int | None = None) -> Location:
        """The place of part of a scalar's text, or by default of all."""
        if length is None:
            length = len(self.value) if type(self.value) is str else 1
        lines = self.document.lines
        text = lines[self.line] if self.line < len(lines) else ""
        if (column := self.column + self.quoted + offset) > len(text):
            column = len(text)
        return tuple.__new__(Location, (self.document.name, self.line + 1, column + 1, length, text))  # for speed

    where = cast(Location, property(span))

    @property
    def key_where(self) -> Location:
        """The place of the key that this node stands under, or its own."""
        return (self.key or self).span()

    def error(self, message: str) -> InputError:
        return InputError(message, self.where)

    def text(self, what: str) -> str:
        if type(text := self.value) is not str or (text in NULLS and self.is_null):
            raise self.error(f"{what} must be a single value, not {self._shape()}.")
        return text

    def integer(self, what: str) -> int:
        if not INTEGER.fullmatch(self.text(what)):
            raise self.error(f"{what} must be a whole number, not '{self.value}'.")
        return int(self.value)

    def items(self) -> list[Node]:
        """A sequence's nodes. Nothing reads as no item, and anything else as one."""
        if type(self.value) is list:
            return self.value.copy()
        return [] if self.is_null else [self]

    def mapping(self, what: str) -> dict[str, Node]:
        if type(self.value) is dict:
            return self.value.copy()
        if self.is_null:
            return {}
        hint = " Put a space after the colon." if self.is_scalar and ":" in self.value else ""
        raise self.error(f"{what} must be `key: value` pairs, not {self._shape()}.{hint}")

    def unknown_keys(self, what: str, known: Collection[str]) -> list[InputError]:
        return [
            InputError(f"{what} has no key '{key}'.{suggest(key, known)}", node.key_where)
            for key, node in self.mapping(what).items()
            if key not in known
        ]

    def data(self) -> Any:
        """Plain Python data for values that have no declared type. As in YAML 1.2, `no` is text."""
        if self.is_mapping:
            return {key: node.data() for key, node in self.value.items()}
        if self.is_sequence:
            return [node.data() for node in self.value]
        if self.quoted:
            return self.value
        if INTEGER.fullmatch(self.value):
            return int(self.value)
        if NUMBER.fullmatch(self.value):
            return float(self.value)
        return None if self.is_null else {"true": True, "false": False}.get(self.value.lower(), self.value)

    def _shape(self) -> str:
        if self.is_scalar:
            return "nothing" if self.is_null else f"'{self.value}'"
        return "a list" if self.is_sequence else "`key: value` pairs"


class Document:
    """One parsed file. Bad YAML raises; duplicate keys are listed in `errors`, so that reading can go on."""

    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self.text = text
        self.lines = _LINE_BREAK.split(text) if not text.isascii() or "\r" in text else text.split("\n")
        self.errors: list[InputError] = []
        if ahead := PARSED_AHEAD.pop(text, None):
            try:
                self.root = self._compose(ahead)
                return
            except EOFError:
                self.errors.clear()
        from exgate.symbolic.language.parsing import tokens_in

        self.root = self._compose(tokens_in(self))

    @classmethod
    def read(cls, path: Path | str) -> Document:
        return cls(read_text(Path(path)), str(path))

    def _compose(self, tokens: Iterable[Token]) -> Node:
        stream: list[Node] = []
        children = stream
        parents: list[tuple[Node, list[Node], str | None, int]] = []
        anchors: dict[str, Node] = {}
        total = 0
        for kind, text, line, column, quoted, anchor in tokens:
            if kind == SCALAR:
                node = Node(self, text, line, column, quoted)
                if len(text) >= NODE_CHARACTERS:
                    node.size += len(text) // NODE_CHARACTERS
                total += node.size
            elif kind == END:
                node, siblings, anchor, before = parents.pop()
                self._fill(node, children)
                children, total = siblings, total + 1
                node.size = total - before
            elif kind != ALIAS:
                node = Node(self, {} if kind == MAPPING else [], line, column)
                parents.append((node, children, anchor, total))
                children = []
                if len(parents) > MAX_DEPTH:
                    raise node.error(f"this is nested more than {MAX_DEPTH} deep.")
                continue
            else:
                node = self._alias(text, anchors, Node(self, text, line, column))
                total += node.size
                if len(parents) + depth_of(node) > MAX_DEPTH:
                    raise node.error(f"aliases nest this more than {MAX_DEPTH} deep.")
            if total > MAX_NODES:
                raise node.error(f"by here the file holds more than {MAX_NODES:,} values, with its aliases expanded.")
            if anchor:
                anchors[anchor] = node
            children.append(node)
        roots = [node for node in stream if not node.is_null]
        if len(roots) > 1:
            raise roots[1].error("a second YAML document starts here. Remove the `---` above it.")
        return roots[0] if roots else Node(self, "", 0, 0)

    def _alias(self, name: str, anchors: dict[str, Node], place: Node) -> Node:
        if name not in anchors:
            raise place.error(f"no anchor '&{name}' stands above. Quote text that starts with '*'.")
        place.value, place.quoted, place.size = anchors[name].value, anchors[name].quoted, anchors[name].size
        return place

    def _fill(self, node: Node, children: list[Node]) -> None:
        if type(node.value) is list:
            node.value = children
            return
        merged: list[Node] = []
        pairs = iter(children)
        for key in pairs:
            value = next(pairs)
            name = key.value if type(key.value) is str else key.text("a key")
            value.key = key
            if name == "<<":
                merged += value.items()
            elif name in node.value:
                first = node.value[name].key_where.line
                self.errors.append(key.error(f"the key '{name}' is also on line {first}. Merge the two or drop one."))
            else:
                node.value[name] = value
        if merged:
            sources = [source.mapping("what `<<` merges") for source in reversed(merged)]
            node.value = {name: value for source in (*sources, node.value) for name, value in source.items()}


def depth_of(node: Node) -> int:
    level, depth = [node], 0
    while level:
        parents = {id(node.value): node.value for node in level if not node.is_scalar}.values()
        level = [child for value in parents for child in (value.values() if type(value) is dict else value)]
        depth += 1
    return depth


def read_text(path: Path) -> str:
    """A file's text, or a message that names what is wrong with the file."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        beside = [other.name for other in path.parent.glob("*.y*ml")]
        raise InputError(f"no such file.{suggest(path.name, beside)}", Location(str(path))) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.", Location(str(path))) from None
    if len(data) > MAX_BYTES:
        raise InputError(f"the file is over the limit of {MAX_BYTES // 10**6} MB.", Location(str(path)))
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        where = Location(str(path), data.count(b"\n", 0, error.start) + 1)
        raise InputError("this is not UTF-8 text. Save the file as UTF-8.", where) from None
