"""What a clause does with a match that comes (`sign` is 1) or goes (-1)."""

from __future__ import annotations

from collections.abc import Callable, Sized
from typing import NamedTuple

from exgate.symbolic.compiler.clauses import Clause, Recall, Scan
from exgate.symbolic.engine.derivation import DerivedTable
from exgate.symbolic.engine.events import DERIVED
from exgate.symbolic.engine.joins import JoinWriter, head_names
from exgate.symbolic.engine.views import View
from exgate.symbolic.engine.writer import Writer, key_of, tuple_of


class Sink(NamedTuple):
    """`kind` is `counting` when it must hear of matches that go, else `acting`. `store` is where matches pile up.

    `arguments` gives the source of what it needs of a match, out of the variables in `names`. `write` takes those.
    """

    kind: str
    names: list[str]
    arguments: Callable[[JoinWriter], list[str]]
    write: Callable[..., None]
    store: Sized
    clear: Callable[[], None]
    prepare: Callable[[], None] = lambda: None  # called when the clause proves busy


def _count(code: Writer, counts: object) -> None:
    name = code.hold(counts, "counts")
    code.write(f"count = {name}.get(head, 0) + sign", f"if count: {name}[head] = count", f"else: del {name}[head]")


def _note(code: Writer, target: DerivedTable | View, notes: object, value: str) -> None:
    name = code.hold(notes, "pending")
    code.write(f"if not {name}: heappush({code.hold(target.network.work, 'work')}, {code.hold(target.rank, 'rank')})")
    code.write(f"{name}[head] = {value}")


def is_recursive(clause: Clause, table: DerivedTable) -> bool:
    sources = [table.network.tables[part.source] for part in clause.body if isinstance(part, Scan)]
    return any(isinstance(source, DerivedTable) and source.rank == table.rank for source in sources)


def table_sink(clause: Clause, table: DerivedTable) -> Sink:
    inner = is_recursive(clause, table)
    counts = table.inner_supports if inner else table.supports

    def arguments(code: JoinWriter) -> list[str]:
        return [tuple_of(map(code.value, clause.head))]

    def write(code: Writer, head: str) -> None:
        code.write(f"head = {head}")
        _count(code, counts)
        with code.block("if count == sign:"):
            _note(code, table, table.pending, code.hold_aside((DERIVED, clause.rule)))
        with code.block("elif sign < 0:" if inner else "elif not count:"):
            _note(code, table, table.doubted if table.is_recursive else table.pending, "None")

    return Sink("counting", head_names(clause.head), arguments, write, counts, table.clear)


def view_sink(clause: Clause, view: View) -> Sink:
    keys, gathered = clause.head[: view.shape.keys], clause.head[view.shape.keys :]

    def arguments(code: JoinWriter) -> list[str]:
        return [key_of(map(code.value, keys)), *map(code.value, gathered)]

    def write(code: Writer, key: str, value: str = "") -> None:
        code.write(f"head = {key}")
        if gathered:
            code.write(f"{code.hold(view.gather, 'gather')}(head, {value}, sign)")
        else:
            _count(code, view.groups)
        if view.shape.function == "not":
            code.open("if count == sign or not count:")
        _note(code, view, view.pending, "None" if gathered else "count")

    return Sink("counting", head_names(clause.head), arguments, write, view.groups, view.clear)


def cache_sink(recall: Recall) -> Sink:
    def arguments(code: JoinWriter) -> list[str]:
        return [key_of(map(code.local, recall.keys)), tuple_of(map(code.local, recall.names))]

    def write(code: Writer, key: str, match: str) -> None:
        cache = code.hold(recall.matches, "cache")
        code.write(f"key = {key}", f"match = {match}")
        code.write(f"if sign > 0: {cache}.setdefault(key, {{}})[match] = None")
        code.write(f"elif len({cache}[key]) == 1: del {cache}[key]", f"else: del {cache}[key][match]")

    return Sink("counting", [*recall.keys, *recall.names], arguments, write, recall.matches, recall.matches.clear)
