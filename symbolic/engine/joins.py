"""Writes a planned clause as nested loops over hash indexes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from exgate.symbolic.compiler.clauses import (
    Assign,
    Check,
    Literal,
    Lookup,
    Recall,
    Scan,
    Spread,
    mentions,
)
from exgate.symbolic.compiler.planning import known_columns
from exgate.symbolic.engine.facts import Row
from exgate.symbolic.engine.tables import SMALL, Table
from exgate.symbolic.engine.writer import Writer, key_of, tuple_of
from exgate.symbolic.language.terms import Constant, Operation, Term, Variable, evaluate, python_source

if TYPE_CHECKING:
    from exgate.symbolic.engine.network import Network

LARGE_BUCKET = 16  # scans of more rows than this are reported to `spend`
DEEP_JOIN = 5  # so are all scans inside this many loops, where even small ones multiply past the limits
MAX_BLOCKS = 16  # Python allows 20 nested loops in one function
FAILED: list[Any] = []  # false, and unlike any value


class JoinWriter(Writer):
    """`body` is the clause as written. `spend` hears of large scans. Variables in `wanted` outlive the join."""

    def __init__(
        self,
        signature: str,
        network: Network,
        rule: str,
        body: list[Literal],
        wanted: Iterable[str],
        spend: Callable[[int], None] | None = None,
    ) -> None:
        super().__init__(signature)
        self.network = network
        self.rule = rule
        self.body = body
        self.spend = spend
        self.uses = [*wanted, *mentions(body)]
        self.locals: dict[str, str] = {}
        self.bound: set[str] = set()
        self.rows: dict[Scan, str] = {}
        self.skip = "return"
        self.loops = 0
        self.excluded: list[Literal] = []  # these must not match the row that set the join off
        self.is_seldom_run = False  # so that keeping an index of a small table would cost more than it saves
        self._closing: list[str] = []

    def local(self, name: str) -> str:
        return self.locals.get(name) or self.locals.setdefault(name, f"v{len(self.locals)}")

    def value(self, term: Term) -> str:
        return python_source(term, self.local, self.hold)

    def bind(self, name: str, value: str) -> None:
        if name in self.bound:
            self.write(f"if {self.local(name)} != {value}: {self.skip}")
        elif (uses := self.uses.count(name)) == 2 and value.startswith("row") and name not in self.locals:
            self.locals[name] = value  # read once more, so it is not worth a local
        elif uses > 1:
            self.write(f"{self.local(name)} = {value}")
        self.bound.add(name)

    def bind_all(self, names: Iterable[str], values: str) -> None:
        for position, name in enumerate(names):
            self.bind(name, f"{values}[{position}]")

    def bind_key(self, names: list[str] | tuple[str, ...], key: str) -> None:
        if len(names) == 1:
            self.bind(names[0], key)
        else:
            self.bind_all(names, key)

    def start_from(self, seed: Scan | Lookup, *, has_one_row: bool) -> None:
        """Bind the variables of the literal that `row`, or each of the argument `rows`, has matched."""
        if has_one_row:
            self.open("while True:")  # a block to break out of
            self._closing.append(f"{self.indent}break")
            self.loops, self.skip = 1, "break"
        else:
            self.loop("row" if isinstance(seed, Scan) else "changed, value", "rows")
        if isinstance(seed, Scan):
            self.read_row(seed, "row", seed.constants)
        else:
            self.is_seldom_run = seed.result is None  # a negation
            self.bind_key(seed.keys, "changed")
            self.read_result(seed)

    def join(self, steps: Iterable[Literal]) -> None:
        """What is written next runs once for each match."""
        for literal in steps:
            getattr(self, f"on_{type(literal).__name__.lower()}")(literal)
            self.count(literal, "passed")

    def count(self, literal: Literal, what: str) -> None:
        if self.network.profiler:
            self.write(f"{self.hold(self.network.profiler.condition(self.rule, literal.where), 'tally')}.{what} += 1")

    def loop(self, item: str, items: str) -> None:
        if self.loops and self.loops % MAX_BLOCKS == 0:
            self._closing.append(f"{self.indent}deeper()")
            self.open("def deeper():")
        self.open(f"for {item} in {items}:")
        self.loops += 1
        self.skip = "continue"

    @property
    def _large(self) -> int:
        return LARGE_BUCKET if self.loops < DEEP_JOIN else 1

    def loop_over_bucket(self, item: str, bucket: str, items: str) -> None:
        name = f"bucket{self.loops}"
        self.write(f"{name} = {bucket}", f"if not {name}: {self.skip}")
        if self.spend:
            self.write(f"if len({name}) > {self._large}: {self.hold_aside(self.spend)}(len({name}))")
        self.loop(item, name + items)

    @property
    def source(self) -> str:
        return "\n".join([*self.lines, *reversed(self._closing)])

    def build(self) -> Callable[..., Any]:
        return self.build_quickly() if self.network.quick_start else super().build()

    def on_scan(self, scan: Scan) -> None:
        table, row = self.network.tables[scan.source], f"row{len(self.rows)}"
        known = known_columns(scan, self.bound)
        if scan.identity in self.bound:
            known = [0]
            self.write(f"{row} = {self.hold(table.by_id, 'by_id')}.get({self.local(scan.identity)})")
            self.write(f"if {row} is None: {self.skip}")
        else:
            values = [self.value(scan.columns[column]) for column in known]
            if len(known) == len(table.type.slots):
                self.write(f"{row} = {self.hold(table.by_values, 'by_values')}.get({tuple_of(values)})")
                self.write(f"if {row} is None: {self.skip}")
            elif known and self.network.quick_start:
                rows = partial(_rows_with, table, tuple(known), self.spend, self._large)
                self.loop(row, f"{self.hold(rows, 'rows_with')}({', '.join(values)})")
            elif known and self.is_seldom_run and len(table.by_id) <= SMALL:
                matching = self.hold(partial(table.matching, tuple(known)), "matching")
                self.loop_over_bucket(row, f"{matching}({key_of(values)})", "")
            elif known:
                index = self.hold(table.index(tuple(known)), "index")
                self.loop_over_bucket(row, f"{index}.get({key_of(values)})", "")
            else:
                self.loop_over_bucket(row, self.hold(table.by_id, "by_id"), ".values()")
        if scan in self.excluded:
            self.write(f"if {row} is row: {self.skip}")
        self.count(scan, "tried")
        self.read_row(scan, row, known)

    def refetch(self, scan: Scan) -> None:
        """Read a row that matched before and cannot have changed, if it is still there."""
        row, by_id = f"row{len(self.rows)}", self.hold(self.network.tables[scan.source].by_id, "by_id")
        self.write(f"{row} = {by_id}.get({self.local(scan.identity)})", f"if {row} is None: {self.skip}")
        self.rows[scan] = row
        for column, term in scan.columns.items():
            if isinstance(term, Variable) and term.name not in self.bound:
                self.locals[term.name] = f"{row}[{column}]"
                self.bound.add(term.name)

    def read_row(self, scan: Scan, row: str, checked: Iterable[int]) -> None:
        self.rows[scan] = row
        if 0 not in checked:
            self.bind(scan.identity, f"{row}[0]")
        for column, term in scan.columns.items():
            if column in checked:
                continue
            if isinstance(term, Constant):
                self.write(f"if {row}[{column}] != {self.value(term)}: {self.skip}")
            else:
                self.bind(term.name, f"{row}[{column}]")

    def on_lookup(self, lookup: Lookup) -> None:
        view, key = self.network.views[lookup.source], key_of(map(self.local, lookup.keys))
        values = self.hold(view.values, view.shape.function + "_")
        self.count(lookup, "tried")
        if lookup in self.excluded:
            self.write(f"if {key} == changed: {self.skip}")
        if lookup.result is None:
            self.write(f"if {key} in {values}: {self.skip}")
        elif view.default is None:
            self.write(f"value = {values}.get({key})", f"if value is None: {self.skip}")
        else:
            self.write(f"value = {values}.get({key}, {self.hold(view.default)})")
        self.read_result(lookup)

    def read_result(self, lookup: Lookup) -> None:
        if isinstance(lookup.result, str):
            self.bind(lookup.result, "value")
        else:
            self.bind_all(lookup.result or (), "value")

    def on_recall(self, recall: Recall) -> None:
        match, key = f"match{self.loops}", key_of(map(self.local, recall.keys))
        self.loop_over_bucket(match, f"{self.hold(recall.matches, 'cache')}.get({key})", "")
        self.count(recall, "tried")
        self.bind_all(recall.names, match)

    def guarded(self, literal: Check | Assign | Spread, line: str) -> None:
        """Write a line with the literal's value in place of `{}`.

        A failing expression counts as false here. Whether the rule as written reaches it is judged later.
        """
        self.count(literal, "tried")
        if not isinstance(literal.term, Operation) or literal not in self.body:
            self.write(line.format(self.value(literal.term)))
            return
        suspect = partial(self.network.suspect, self.rule, self.body, literal)
        values = list(map(self.local, literal.inputs))
        if not self.network.quick_start:
            self.write("try:", f"    {line.format(self.value(literal.term))}", "except Exception as error:")
            self.write(f"    {self.hold_aside(suspect)}(error, {tuple_of(values)})", f"    {self.skip}")
            return
        result = f"{self.hold(partial(_attempt, literal, suspect))}({', '.join(values)})"
        if not isinstance(literal, Check):
            self.write(f"result = {result}", f"if result is {self.hold(FAILED)}: {self.skip}")
            result = "result"
        self.write(line.format(result))

    def on_check(self, check: Check) -> None:
        self.guarded(check, f"if not {{}}: {self.skip}")

    def on_assign(self, assign: Assign) -> None:
        name = self.local(assign.name)
        self.guarded(assign, f"if {name} != {{}}: {self.skip}" if assign.name in self.bound else f"{name} = {{}}")
        self.bound.add(assign.name)

    def on_spread(self, spread: Spread) -> None:
        item = f"item{self.loops}"
        self.guarded(spread, f"{item}s = dict.fromkeys({{}})")
        self.loop_over_bucket(item, f"{item}s", "")
        self.bind(spread.name, item)


def _rows_with(
    table: Table, columns: tuple[int, ...], spend: Callable[[int], None] | None, large: int, *values: Any
) -> Collection[Row]:
    rows = table.matching(columns, values[0] if len(values) == 1 else values)
    if spend and len(rows) > large:
        spend(len(rows))
    return rows


def _attempt(literal: Check | Assign | Spread, suspect: Callable[[Exception, Row], None], *values: Any) -> Any:
    try:
        return evaluate(literal.term, dict(zip(literal.inputs, values, strict=False)))
    except Exception as error:
        suspect(error, values)
        return FAILED


def head_names(head: Iterable[Variable | Constant]) -> list[str]:
    return [term.name for term in head if isinstance(term, Variable)]


def compile_search(
    network: Network,
    rule: str,
    body: list[Literal],
    steps: list[Literal],
    given: Sequence[str],
    wanted: list[str],
    spend: Callable[[int], None] | None = None,
    most: int | None = None,
) -> Callable[..., list[tuple[Any, ...]]]:
    """A function from the values of `given` to a list with the values of `wanted` for each match.

    It raises OverflowError when there are more than `most`.
    """
    code = JoinWriter("search(given, found)", network, rule, body, [*given, *wanted], spend)
    code.bind_all(given, "given")
    code.join(steps)
    code.write(f"found.append({tuple_of(map(code.local, wanted))})")
    if most is not None:
        code.write(f"if len(found) > {code.hold(most)}: raise {code.hold_aside(OverflowError)}")
    function = code.build()

    def search(*values: Any) -> list[tuple[Any, ...]]:
        found: list[tuple[Any, ...]] = []
        function(values, found)
        return found

    return search
