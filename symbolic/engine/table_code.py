"""Generates the operations of one table, with its indexes and its dispatch on constants written out.

Where a counting clause reads the table twice, sites hear of a new row after it is stored and of an old one before it
goes, so the clause always finds the row at its other position.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from exgate.symbolic.engine.buckets import LONGEST_LIST, grown
from exgate.symbolic.engine.events import DERIVED, OUTSIDE
from exgate.symbolic.engine.writer import Writer, key_of, tuple_of
from exgate.symbolic.language.terms import LARGEST
from exgate.symbolic.language.types import MAX_INT, MAX_LENGTH, ValueType

if TYPE_CHECKING:
    from exgate.symbolic.engine.tables import Table


class _TableWriter(Writer):
    def __init__(self, table: Table, signature: str) -> None:
        network = table.network
        super().__init__(signature, table=table, by_values=table.by_values, by_id=table.by_id)
        self.names |= {"deadlines": table.deadlines, "log": network.journal.log, "clock": network.clock, "grown": grown}
        self.table = table

    def key(self, row: str, columns: tuple[int, ...]) -> str:
        return key_of(f"{row}[{column}]" for column in columns)

    def index(self, row: str) -> None:
        if self.table.indexes:
            self.write(f"one = ({row},)")
        for columns, rows in self.table.indexes.items():
            index = self.hold(rows, "index")
            self.write(f"bucket = {index}.setdefault({self.key(row, columns)}, one)")
            self.write("if bucket is one: pass")
            self.write(f"elif type(bucket) is list and len(bucket) < {LONGEST_LIST}: bucket.append({row})")
            self.write(f"else: {index}[{self.key(row, columns)}] = grown(bucket, {row})")

    def unindex(self, row: str) -> None:
        for columns, rows in self.table.indexes.items():
            index = self.hold(rows, "index")
            self.write(f"key = {self.key(row, columns)}", f"bucket = {index}[key]")
            self.write(f"if len(bucket) == 1: del {index}[key]", f"elif type(bucket) is list: bucket.remove({row})")
            self.write(f"else: del bucket[{row}]")

    def forget(self, row: str, values: str) -> None:
        self.write(f"del by_values[{values}], by_id[identity]")
        if self.table.joins_itself:  # a site that has just heard of the row may have asked for a new index
            self.write(f"table.unindex_row({row})")
        else:
            self.unindex(row)

    def tell(self, row: str, sign: int, *, of_a_change: bool = False) -> None:
        """Tell the sites of one row."""
        for columns in self.table.audiences:
            with self.audience(columns, row, str(sign)) as audience:
                if sign < 0 and (columns, "counting") not in self.table.kinds:
                    continue
                if of_a_change:
                    self.write(f"{audience}.tell_change({row}, {sign}, changed)")
                else:
                    self.write(f"run = {audience}.{'on_arrival' if sign > 0 else 'on_departure'}; run({row})")

    def tell_all(self, rows: str, sign: int, kinds: tuple[str, ...], *, counts: bool = True) -> None:
        """Tell each site of many rows at once. This is exact only if no counting clause reads the table twice."""
        for columns in self.table.audiences:
            present, indent = [kind for kind in kinds if (columns, kind) in self.table.kinds], self.indent
            if columns and (present or counts):
                self.open(f"for row in {rows}:")
                self.tell_kinds(columns, "(row,)", sign, present, str(sign) * counts)
            elif not columns:
                self.tell_kinds(columns, rows, sign, present, f"{sign} * len({rows})" * counts)
            self.indent = indent

    def tell_kinds(self, columns: tuple[int, ...], rows: str, sign: int, kinds: list[str], growth: str) -> None:
        with self.audience(columns, "row", growth) as audience:
            for kind in kinds:
                self.write(f"for site in {audience}.{kind}: run = site.run; run({rows}, {sign})")

    @contextmanager
    def audience(self, columns: tuple[int, ...], row: str, growth: str) -> Iterator[str]:
        """A block that runs if the row has an audience for these columns. Gives that audience's name."""
        group = self.table.audiences[columns]
        if columns:
            self.write(f"audience = {self.hold(group, 'audiences')}.get({self.key(row, columns)})")
        name, indent = "audience" if columns else self.hold(group[()], "everyone"), self.indent
        if columns:
            self.open("if audience is not None:")
        if growth:
            self.write(f"{name}.size += {growth}")
        yield name
        self.indent = indent

    def log(self, old: str, new: str) -> None:
        if self.table.is_logged:
            self.write(f"log((table, {old}, {new}, cause))")


def _write_insert(code: _TableWriter, finish: str) -> None:
    """Insert `values`. `finish` is the statement that ends the function, given `row`."""
    code.write("identity = clock.last_id + 1", "new = (identity,) + values", "row = by_values.setdefault(values, new)")
    with code.block("if row is new:"):
        code.write("clock.last_id = identity", "by_id[identity] = row")
        code.index("row")
        code.log("None", "row")
        code.tell("row", 1)
    code.write("elif deadlines: deadlines.pop(row[0], None)", finish)


def _insert(table: Table) -> Writer:
    code = _TableWriter(table, "insert(values, cause)")
    _write_insert(code, "return row")
    return code


def _delete(table: Table) -> Writer:
    code = _TableWriter(table, "delete(identity, cause)")
    if table.joins_itself:
        code.write("row = by_id.get(identity)", "if row is None: return False")
        code.tell("row", -1)
        code.forget("row", "row[1:]")
    else:
        code.write("row = by_id.pop(identity, None)", "if row is None: return False", "del by_values[row[1:]]")
        code.unindex("row")
        code.tell("row", -1)
    code.write("if deadlines: deadlines.pop(identity, None)")
    code.log("row", "None")
    code.write("return True")
    return code


def _replace(table: Table) -> Writer:
    code = _TableWriter(table, "replace(old, values, cause)")
    code.write("identity = old[0]", "twin = by_values.get(values)")
    with code.block("if twin is not None:"):
        code.write("if twin is not old: table.delete(identity, cause)", "return twin")
    code.write("new = (identity,) + values", "changed = 0")
    for column in table.type.columns.values():
        if table.read_columns & 1 << column:
            code.write(f"if old[{column}] != new[{column}]: changed += {1 << column}")
    code.tell("old", -1, of_a_change=True)
    # The row moves to the end, as in a bucket, so that an index has the same order whenever it is made.
    code.write("del by_values[old[1:]], by_id[identity]", "by_values[values] = by_id[identity] = new")
    if table.joins_itself:
        code.write("table.unindex_row(old)", "table.index_row(new)")
    else:
        code.unindex("old")
        code.index("new")
    code.log("old", "new")
    code.tell("new", 1, of_a_change=True)
    code.write("return new")
    return code


def _store(table: Table) -> Writer:
    """Like `insert`, for rows that have ids, but tells no acting rule and logs nothing. `keys` are their values."""
    code = _TableWriter(table, "store(keys, rows)")
    if table.joins_itself:
        with code.block("for values, row in zip(keys, rows):"):
            code.write("by_values[values] = by_id[row[0]] = row", "table.index_row(row)")
            code.tell_all("(row,)", 1, ("counting",))
        return code
    code.write("by_values.update(zip(keys, rows))")
    with code.block("for row in rows:"):
        code.write("by_id[row[0]] = row")
        code.index("row")
    code.tell_all("rows", 1, ("counting",))
    return code


def _announce(table: Table) -> Writer:
    code = _TableWriter(table, "announce(rows)")
    code.tell_all("rows", 1, ("acting",), counts=False)
    code.write("return")
    return code


def _unstore(table: Table) -> Writer:
    code = _TableWriter(table, "unstore(rows)")
    with code.block("for values, row in rows.items():"):
        code.write("identity = row[0]")
        if table.joins_itself:
            code.tell("row", -1)
            code.forget("row", "values")
            return code
        code.forget("row", "values")
    code.write("rows = rows.values()")
    code.tell_all("rows", -1, ("counting",))
    return code


def _publish_rows(table: Table) -> Writer:
    """Make and drop the rows of a derived table that is not recursive. A cause of None says that a row must go."""
    code = _TableWriter(table, "publish_rows(pending)")
    lapsed = code.hold((DERIVED, None), "lapsed")
    is_heard = bool(table.audiences) and not table.joins_itself
    code.write("last_id = first_id = clock.last_id", "gone = []", "come = []")
    with code.block("for values, cause in pending.items():"):
        with code.block("if cause is None:"):
            code.write("row = by_values.get(values)", "if row is None: continue", "identity = row[0]")
            if table.joins_itself:
                code.tell("row", -1)
            code.forget("row", "values")
            code.write(f"cause = {lapsed}", *["gone.append(row)"] * is_heard)
            code.log("row", "None")
        with code.block("elif values not in by_values:"):
            code.write("last_id += 1", "by_values[values] = by_id[last_id] = row = (last_id,) + values")
            code.log("None", "row")
            if table.joins_itself:
                code.write("table.index_row(row)")
                code.tell("row", 1)
            else:
                code.index("row")
                code.write(*["come.append(row)"] * is_heard)
    code.write("clock.last_id = last_id")
    if is_heard:
        with code.block("if gone:"):
            code.tell_all("gone", -1, ("counting",))
        with code.block("if come:"):
            code.tell_all("come", 1, ("counting", "acting"))
    code.write("return last_id - first_id")
    return code


def _index_row(table: Table) -> Writer:
    code = _TableWriter(table, "index_row(row)")
    code.index("row")
    code.write("return")
    return code


def _unindex_row(table: Table) -> Writer:
    code = _TableWriter(table, "unindex_row(row)")
    code.unindex("row")
    code.write("return")
    return code


def _is_plainly(name: str, kind: ValueType, code: Writer) -> str:
    """A quick test that a value needs no conversion. When it fails, `Table.admit` decides."""
    if kind.choices:
        test = f"type({name}) is {kind.kind} and {name} in {code.hold(frozenset(kind.choices))}"
    elif kind.kind == "int":  # Python compares numbers below 2**30 much faster
        test = f"type({name}) is int and (0 <= {name} < {2**30 - 1} or -{MAX_INT} <= {name} <= {MAX_INT})"
    elif kind.kind == "float":
        test = f"type({name}) is {kind.kind} and -{LARGEST[kind.kind]} <= {name} <= {LARGEST[kind.kind]}"
    elif kind.kind == "list":
        test = f"{name} is {code.hold(())}"
    else:
        test = f"type({name}) is {kind.kind}" + (f" and len({name}) <= {MAX_LENGTH}" if kind.kind == "str" else "")
    return f"({name} is None or {test})" if kind.nullable else test


def _accept(table: Table) -> Writer:
    """Adds a fact from a Python caller's keyword arguments."""
    code = _TableWriter(table, "accept(slots)")
    slots = table.type.slots
    names = {slot: f"v{number}" for number, slot in enumerate(slots)}
    with code.block("try:"):
        for slot in slots.values():
            key = code.hold(sys.intern(slot.name))
            default = names[slot.copies] if slot.copies else code.hold(slot.default)
            code.write(
                f"{names[slot.name]} = " + (f"slots[{key}]" if slot.required else f"slots.get({key}, {default})")
            )
        code.write("pass")
    admit = code.hold(table.admit, "admit")
    code.write(f"except KeyError: {admit}(slots)  # says which slot is missing")
    has_defaults = not all(slot.required for slot in slots.values())
    no_strays = f"{code.hold(frozenset(slots).issuperset)}(slots)" if has_defaults else f"len(slots) == {len(slots)}"
    has_room = f"len(by_id) < {code.hold(table.network.max_facts)}"
    tests = [no_strays, has_room, *(_is_plainly(names[slot.name], slot.type, code) for slot in slots.values())]
    code.write(f"if {' and '.join(tests)}:", f"    values = {tuple_of(names.values())}")
    code.write(f"else: values = {admit}(slots)")
    code.names["cause"] = (OUTSIDE, None)
    finish = f"fact = {code.hold(table.fact_class, 'view')}(); fact._row = row; return fact"
    if table.is_derived:
        code.write("row = table.add(values, cause)", finish)
    else:
        _write_insert(code, finish)
    return code


GENERATORS: dict[str, Callable[[Table], Writer]] = {
    generator.__name__.removeprefix("_"): generator
    for generator in (
        _insert,
        _delete,
        _replace,
        _store,
        _unstore,
        _announce,
        _publish_rows,
        _index_row,
        _unindex_row,
        _accept,
    )
}
