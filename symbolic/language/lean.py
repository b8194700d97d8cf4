"""Declares the many small classes that programs are made of, at half the usual cost to a tool's start-up."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, TypeVar, dataclass_transform

Kind = TypeVar("Kind")


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def lean_dataclass(cls: type[Kind]) -> type[Kind]:
    """A dataclass with only `__init__`. Each generated method, and a generated docstring, takes 0.15 ms to make."""
    cls.__doc__ = cls.__doc__ or cls.__name__
    return dataclass(eq=False, repr=False)(cls)


@cache
def _compared(kind: Any) -> list[str]:
    return [one.name for one in fields(kind) if one.compare]


class Comparable:
    """Gives a `lean_dataclass` the `==` and `repr` of a dataclass. Both leave out the fields with `compare=False`."""

    def __eq__(self, other: object) -> bool:
        kind: Any = type(self)
        names = _compared(kind)
        return type(other) is kind and all(getattr(self, name) == getattr(other, name) for name in names)

    def __repr__(self) -> str:
        kind: Any = type(self)
        listed = ", ".join([f"{name}={getattr(self, name)!r}" for name in _compared(kind)])
        return f"{kind.__name__}({listed})"

    __hash__ = None  # type: ignore[assignment]
