"""The facts of one type: a set of rows, its indexes, and who to tell of a change."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property, partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from exgate.symbolic.compiler.clauses import SCRATCH
from exgate.symbolic.engine.audiences import Audience
from exgate.symbolic.engine.buckets import Bucket, buckets_of
from exgate.symbolic.engine.events import OUTSIDE, Changed, Entry
from exgate.symbolic.engine.facts import Fact, Row, fact_class
from exgate.symbolic.engine.limits import too_many
from exgate.symbolic.engine.table_code import GENERATORS
from exgate.symbolic.language.types import FactType

if TYPE_CHECKING:
    from exgate.symbolic.engine.network import Network

Cause = tuple[str, str | None]  # why a row changed, and the rule
Index = dict[Any, Bucket]
FEW_CALLS = 100  # facts that are quicker to check slot by slot than to generate a check for
SMALL = 32  # rows that are quicker to scan than to keep an index of


class Table:
    """The operations named in `GENERATORS` are generated on first use, for the indexes and audiences that exist."""

    is_derived = False
    insert: Callable[[Row, Cause], Row]
    delete: Callable[[int, Cause], bool]
    replace: Callable[[Row, Row, Cause], Row]
    store: Callable[[Iterable[Row], list[Row]], None]
    unstore: Callable[[dict[Row, Row]], None]
    announce: Callable[[Collection[Row]], None]
    publish_rows: Callable[[dict[Row, Cause | None]], int]
    index_row: Callable[[Row], None]
    unindex_row: Callable[[Row], None]
    accept: Callable[[dict[str, Any]], Fact]

    def __init__(self, declared: FactType, network: Network) -> None:
        self.type = declared
        self.network = network
        self.is_logged = not declared.name.startswith(SCRATCH)
        self.by_values: dict[Row, Row] = {}
        self.by_id: dict[int, Row] = {}
        self.indexes: dict[tuple[int, ...], Index] = {}
        self.audiences: dict[tuple[int, ...], dict[Any, Audience]] = {}
        self.kinds: set[tuple[tuple[int, ...], str]] = set()  # which audiences can have which kind of site
        self.read_columns = 0  # a bit for each column whose change matters to some site
        self.deadlines: dict[int, tuple[Any, ...]] = {}
        self.joins_itself = False
        self.can_change = False  # until then, an id stands for the same values
        self._accepted = 0
        self._generated: list[str] = []
        first_use = self._first_use
        self._stand_ins = {name: partial(first_use, name) for name in GENERATORS}
        for name, stand_in in self._stand_ins.items():
            setattr(self, name, stand_in)
        self.outdate()

    def outdate(self) -> None:
        while self._generated:
            name = self._generated.pop()
            setattr(self, name, self._stand_ins[name])
        self.accept = self._accept_early
        self.bind_changes()

    def _accept_early(self, slots: dict[str, Any]) -> Fact:
        self._accepted += 1
        if self._accepted > FEW_CALLS:
            self.accept = self._stand_ins["accept"]
        return self.fact_class._of(self.add(self.admit(slots), (OUTSIDE, None)))

    def admit(self, slots: dict[str, Any]) -> Row:
        """The values of a fact from outside. Raises if they do not fit the type, or if the table is full."""
        values = self.type.accept(slots)
        if len(self.by_id) >= self.network.max_facts:
            raise too_many(self)
        return values

    def _first_use(self, name: str, *arguments: Any) -> Any:
        if getattr(self, name) is self._stand_ins[name]:
            setattr(self, name, GENERATORS[name](self).build_unshared())
            self._generated.append(name)
            self.bind_changes()
        return getattr(self, name)(*arguments)

    def bind_changes(self) -> None:
        """`add`, `remove` and `change` are what rules and users do. Only derived tables make more of them."""
        self.add, self.remove, self.change = self.insert, self.delete, self.replace

    def is_added(self, identity: int) -> bool:
        return identity in self.by_id

    @cached_property
    def fact_class(self) -> type[Fact]:
        return fact_class(self.type.name, tuple(self.type.slots))

    def audience(self, constants: dict[int, Any], kind: str, read_columns: int) -> Audience:
        columns, values = tuple(constants), tuple(constants.values())
        if (columns, kind) not in self.kinds or read_columns & ~self.read_columns:
            self.kinds.add((columns, kind))
            self.read_columns |= read_columns
            self.outdate()
        group = self.audiences.setdefault(columns, {})
        key = values[0] if len(values) == 1 else values
        return group.get(key) or group.setdefault(key, Audience(self.network.visited))

    def index(self, columns: tuple[int, ...]) -> Index:
        if columns not in self.indexes:
            groups: defaultdict[Any, list[Row]] = defaultdict(list)
            key = itemgetter(*columns)
            for row in self.by_id.values():
                groups[key(row)].append(row)
            self.indexes[columns] = buckets_of(groups)
            self.outdate()
        return self.indexes[columns]

    def matching(self, columns: tuple[int, ...], wanted: Any) -> Collection[Row]:
        """The rows with this key. A small table gains no index by it."""
        if columns in self.indexes or len(self.by_id) > SMALL:
            return self.index(columns).get(wanted, ())
        key = itemgetter(*columns)
        return [row for row in self.by_id.values() if key(row) == wanted]

    def find(self, constants: dict[int, Any]) -> list[Row]:
        """The rows with these values, oldest first."""
        columns = tuple(sorted(constants))
        return sorted(self.matching(columns, itemgetter(*columns)(constants)))

    def event(self, entry: Entry) -> Changed:
        _, old, new, cause = entry
        view = self.fact_class._of
        return Changed(old and view(old), new and view(new), *cause)

    def clear(self) -> None:
        if self.by_id:
            held: list[dict[Any, Any]] = [self.by_values, self.by_id, self.deadlines, *self.indexes.values()]
            for rows in held:
                rows.clear()
            for group in self.audiences.values():
                for audience in group.values():
                    audience.size = 0
