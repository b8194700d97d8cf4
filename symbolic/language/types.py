"""The types of values, slots and facts, and which Python values fit them."""

from __future__ import annotations

import math
from dataclasses import field
from functools import cached_property
from typing import Any, NamedTuple

from exgate.errors import Location, suggest
from exgate.symbolic.language.lean import Comparable, lean_dataclass

MAX_INT = 2**63 - 1
MAX_LENGTH = 100_000
MAX_SIZE = 1_000_000  # characters in one list, at any depth. An item of an inner list counts as ten.
HIDDEN = "~"  # starts the names of types that the engine makes for itself

_WORDS = {"str": "text", "int": "a whole number", "float": "a number", "bool": "true or false", "null": "null"}


class ValueType(NamedTuple):
    """`kind` is str, int, float, bool, list, null, fact, or unknown after an error or in an empty list."""

    kind: str
    item: ValueType | None = None
    nullable: bool = False
    choices: tuple[Any, ...] = ()

    def __str__(self) -> str:
        if self.item and self.item.kind in _WORDS:
            return f"a list of {self.item.kind}"
        return _WORDS.get(self.kind, f"a {self.kind}")

    @property
    def is_number(self) -> bool:
        return self.kind in ("int", "float", "unknown")

    @property
    def bare(self) -> ValueType:
        """Without null and without an enumeration."""
        return ValueType(self.kind, self.item)

    def accept(self, value: Any) -> Any:
        """The value as memory holds it. Raises ValueError with the end of a sentence: "... must be text, not 3"."""
        if type(value) is str and self.kind == "str" and not self.choices and len(value) <= MAX_LENGTH:
            return value  # the usual cases come first, for speed
        if value is None and self.nullable:
            return None
        if type(value) is float and self.kind == "float" and not self.choices and math.isfinite(value):
            return value
        if hasattr(value, "tolist"):
            value = value.tolist()
        kind, is_number = self.kind, isinstance(value, (int, float)) and not isinstance(value, bool)
        if kind == "unknown" or (kind == "bool" and isinstance(value, bool)):
            return value
        if kind in ("int", "float") and is_number:
            if not (abs(value) <= MAX_INT if kind == "int" or isinstance(value, int) else math.isfinite(value)):
                raise ValueError("must be a finite number that fits in 64 bits")
            if kind == "float" or value == int(value):
                return self._chosen(float(value) if kind == "float" else int(value))
        elif isinstance(value, str if kind == "str" else list | tuple if kind == "list" else ()):
            if len(value) > MAX_LENGTH:
                raise ValueError(f"is longer than the limit of {MAX_LENGTH:,}")
            return self.item._accept_all(value) if self.item else self._chosen(str.__str__(value))
        raise ValueError(f"must be {self}, not {'null' if value is None else repr(value)[:60]}")

    def _accept_all(self, values: Any) -> tuple[Any, ...]:
        if self.kind not in ("str", "list"):
            return tuple([self.accept(value) for value in values])
        items, size = [], 0
        for value in values:  # items can share their contents, so a short list can stand for a vast one
            items.append(item := self.accept(value))
            if (size := size + _size(item)) > MAX_SIZE:
                raise ValueError(f"holds more than the limit of {MAX_LENGTH:,} items or {MAX_SIZE:,} characters")
        return tuple(items)

    def _chosen(self, value: Any) -> Any:
        if self.choices and value not in self.choices:
            raise ValueError(f"cannot be {value!r}.{suggest(str(value), map(str, self.choices))[:-1]}")
        return value


STR, INT, FLOAT, BOOL = ValueType("str"), ValueType("int"), ValueType("float"), ValueType("bool")
NULL, FACT, UNKNOWN = ValueType("null", nullable=True), ValueType("fact"), ValueType("unknown")
SCALARS = {"str": STR, "int": INT, "float": FLOAT, "bool": BOOL}


def _size(value: Any) -> int:
    if isinstance(value, tuple):
        return MAX_SIZE // MAX_LENGTH * len(value) + sum(map(_size, value))
    return len(value) if isinstance(value, str) else 0


def sentence(start: str, error: ValueError) -> str:
    """Finish what `ValueType.accept` began."""
    return f"{start} {error}{'?' if 'Did you mean' in str(error) else '.'}"


def list_of(item: ValueType) -> ValueType:
    return ValueType("list", item)


def type_of(value: Any) -> ValueType:
    if isinstance(value, (list, tuple)):
        item: ValueType | None = UNKNOWN
        for other in value:
            item = item and common_type(item, type_of(other))
        return list_of(item or type_of(value[0]))
    return NULL if value is None else SCALARS.get(type(value).__name__, STR)


def common_type(one: ValueType, other: ValueType) -> ValueType | None:
    """The narrowest type that holds the values of both, if there is one."""
    if one == other:
        return one
    nullable = one.nullable or other.nullable
    for loose, firm in ((one, other), (other, one)):
        if loose.kind == "unknown" or (loose.kind == "null" and firm.kind != "unknown"):
            return firm._replace(nullable=nullable)
    if one.item and other.item:
        item = common_type(one.item, other.item)
        return item and ValueType("list", item, nullable)
    if one.kind == other.kind:
        return ValueType(one.kind, None, nullable)
    return ValueType("float", None, nullable) if one.is_number and other.is_number else None


def same_kind(one: ValueType, other: ValueType) -> bool:
    """Whether equal values of the two types are the same Python values, unlike 1 and 1.0."""
    return one.kind == other.kind and (one.item is None or other.item is None or same_kind(one.item, other.item))


def fits(given: ValueType, wanted: ValueType) -> bool:
    """Whether some values of the given type, other than an incidental null, can be stored as the wanted one."""
    if "unknown" in (given.kind, wanted.kind):
        return True
    if given.item and wanted.item:
        return fits(given.item, wanted.item)
    if given.kind == "null":
        return wanted.nullable
    return given.kind == wanted.kind or (given.kind, wanted.kind) == ("int", "float")


class Slot(NamedTuple):
    name: str
    type: ValueType
    required: bool = True
    default: Any = None
    copies: str | None = None  # an earlier slot whose value is this one's default


@lean_dataclass
class FactType(Comparable):
    name: str
    slots: dict[str, Slot]
    where: Location | None = field(default=None, compare=False)

    @cached_property
    def columns(self) -> dict[str, int]:
        """Each slot's place in a row, where the fact's id comes first."""
        return {name: column for column, name in enumerate(self.slots, 1)}

    @cached_property
    def _required(self) -> dict[str, Slot]:
        return {name: slot for name, slot in self.slots.items() if slot.required}

    def value_for(self, slot: str, value: Any) -> Any:
        """The value as this slot holds it. Like the methods below, it raises ValueError with a whole message."""
        if slot not in self.slots:
            raise ValueError(self.unknown_slot(slot))
        try:
            return self.slots[slot].type.accept(value)
        except ValueError as error:
            raise ValueError(sentence(f"{self.name}.{slot}", error)) from None

    def unknown_slot(self, name: str) -> str:
        return f"{self.name} has no slot '{name}'.{suggest(name, self.slots)}"

    def missing_slots(self, given: dict[str, Any]) -> str | None:
        if given.keys() >= self._required.keys():
            return None
        names = [f"'{name}'" for name in self._required if name not in given]
        return f"{self.name} needs a value for {', '.join(names)}. Give one, or declare a default."

    def accept(self, given: dict[str, Any]) -> tuple[Any, ...]:
        """A value for each slot, in order."""
        values = {name: self.value_for(name, value) for name, value in given.items()}
        if len(values) < len(self.slots):
            if message := self.missing_slots(given):
                raise ValueError(message)
            for name, slot in self.slots.items():
                values.setdefault(name, values[slot.copies] if slot.copies else slot.default)
        return tuple(map(values.__getitem__, self.slots))

    def changed(self, old: tuple[Any, ...], given: dict[str, Any]) -> tuple[Any, ...]:
        values = list(old)
        for name, value in given.items():
            values[self.columns[name] - 1] = self.value_for(name, value)
        return tuple(values)
