"""Facts as users see them. Inside the engine a fact is a row: its id, then a value for each slot."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

Row = tuple[Any, ...]


class Fact:
    """An unchanging view of a fact. Names that are not slots start with an underscore, as on named tuples."""

    __slots__ = ("_row",)
    _row: Row
    _type: ClassVar[str]
    _slots: ClassVar[tuple[str, ...]]

    @classmethod
    def _of(cls, row: Row) -> Fact:
        fact = cls()
        fact._row = row
        return fact

    @classmethod
    def _of_each(cls, rows: list[Row]) -> list[Fact]:
        facts = []
        for row in rows:
            facts.append(fact := cls())
            fact._row = row
        return facts

    @property
    def _id(self) -> int:
        return int(self._row[0])

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._slots, self._row[1:]))  # noqa: B905 (the keyword would double the time)

    def __getitem__(self, slot: str) -> Any:
        return self._asdict()[slot]

    if TYPE_CHECKING:  # a real __getattr__ would slow every read

        def __getattr__(self, name: str) -> Any: ...

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fact) and self._row == other._row and self._type == other._type

    def __hash__(self) -> int:
        return hash(self._row)

    def __repr__(self) -> str:
        return f"{self._type}({', '.join(f'{slot}={value!r}' for slot, value in self._asdict().items())})"

    def __reduce__(self) -> tuple[Any, ...]:
        return make_fact, (self._type, self._slots, self._row)


def _reader(column: int) -> Callable[[Fact], Any]:
    return lambda fact: fact._row[column]


@lru_cache(maxsize=4096)
def fact_class(name: str, slots: tuple[str, ...]) -> type[Fact]:
    readers = {slot: property(_reader(column)) for column, slot in enumerate(slots, 1)}
    return type(name, (Fact,), {**readers, "__slots__": (), "_type": name, "_slots": slots})


def make_fact(name: str, slots: tuple[str, ...], row: Row) -> Fact:
    return fact_class(name, slots)._of(row)
