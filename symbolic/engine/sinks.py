"""What a clause does with a match that comes (`sign` is 1) or goes (-1)."""

from __future__ import annotations

from collections.abc import Callable, Sized
from typing import NamedTuple

from exgate.symbolic.compiler.clauses import Clause, Recall, Scan
from exgate.symbolic.engine.derivation import DerivedTable
from exgate.symbolic.engine.events import DERIVED
from exgate.symbolic.engine.joins import JoinWriter, head_names
from exgate.symbolic.engine.views import View
from exgate.symbolic.engine.writer import key_of, tuple_of


class Sink(NamedTuple):
    """`kind` is `counting` when it must hear of matches that go, else `acting`. `store` is where matches pile up."""

    kind: str
    names: list[str]
    write: Callable[[JoinWriter], None]
    store: Sized
    prepare: Callable[[], None] = lambda: None  # called when the clause proves busy


def _count(code: JoinWriter, counts: object) -> None:
    name = code.hold(counts, "counts")
    code.write(f"count = {name}.get(head, 0) + sign", f"if count: {name}[head] = count", f"else: del {name}[head]")


def _note(code: JoinWriter, target: DerivedTable | View, notes: object, value: str) -> None:
    name = code.hold(notes, "pending")
    code.write(f"if not {name}: heappush({code.hold(code.network.work, 'work')}, {code.hold(target.rank, 'rank')})")
    code.write(f"{name}[head] = {value}")


def is_recursive(clause: Clause, table: DerivedTable) -> bool:
    sources = [table.network.tables[part.source] for part in clause.body if isinstance(part, Scan)]
    return any(isinstance(source, DerivedTable) and source.rank == table.rank for source in sources)


def table_sink(clause: Clause, table: DerivedTable) -> Sink:
    inner = is_recursive(clause, table)
    counts = table.inner_supports if inner else table.supports

    def write(code: JoinWriter) -> None:
        code.write(f"head = {tuple_of(map(code.value, clause.head))}")
        _count(code, counts)
        with code.block("if count == sign:"):
            _note(code, table, table.pending, code.hold_aside((DERIVED, clause.rule)))
        with code.block("elif sign < 0:" if inner else "elif not count:"):
            _note(code, table, table.doubted if table.is_recursive else table.pending, "None")

    return Sink("counting", head_names(clause.head), write, counts)


def view_sink(clause: Clause, view: View) -> Sink:
    keys, gathered = clause.head[: view.shape.keys], clause.head[view.shape.keys :]

    def write(code: JoinWriter) -> None:
        code.write(f"head = {key_of(map(code.value, keys))}")
        if gathered:
            code.write(f"{code.hold(view.gather, 'gather')}(head, {code.value(gathered[0])}, sign)")
        else:
            _count(code, view.groups)
        if view.shape.function == "not":
            code.open("if count == sign or not count:")
        _note(code, view, view.pending, "None" if gathered else "count")

    return Sink("counting", head_names(clause.head), write, view.groups)


def cache_sink(recall: Recall) -> Sink:
    def write(code: JoinWriter) -> None:
        cache = code.hold(recall.matches, "cache")
        code.write(
            f"key = {key_of(map(code.local, recall.keys))}", f"match = {tuple_of(map(code.local, recall.names))}"
        )
        code.write(f"if sign > 0: {cache}.setdefault(key, {{}})[match] = None")
        code.write(f"elif len({cache}[key]) == 1: del {cache}[key]", f"else: del {cache}[key][match]")

    return Sink("counting", [*recall.keys, *recall.names], write, recall.matches)
