"""Flat clauses: a conjunction of literals whose matches feed a table, a view, a rule or a query."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import field
from functools import cached_property
from typing import NamedTuple

from exgate.errors import Location
from exgate.symbolic.language.lean import lean_dataclass
from exgate.symbolic.language.program import Rule
from exgate.symbolic.language.terms import Constant, Term, Variable, variables_of
from exgate.symbolic.language.types import HIDDEN, FactType

SCRATCH = HIDDEN * 2  # starts the names of tables that only hold part of a condition


class _Literal:
    inputs: Sequence[str] = ()
    """The variables that must be bound before it can run."""
    outputs: Sequence[str] = ()
    """The variables that it binds, or compares if they are bound."""


@lean_dataclass
class Scan(_Literal):
    """Each row of a table with these values. Column 0 is the row's id, which `identity` names.

    A `weak` scan reads the values that a negation or aggregate is asked about. Its view is right for each such value
    alone, so the scan does not count as a dependency, and a recursive rule may ask.
    """

    source: str
    columns: dict[int, Variable | Constant]
    identity: str
    where: Location
    weak: bool = False

    def __post_init__(self) -> None:
        self.constants = {column: term.value for column, term in self.columns.items() if isinstance(term, Constant)}
        self.outputs = [self.identity, *[term.name for term in self.columns.values() if isinstance(term, Variable)]]


@lean_dataclass
class Lookup(_Literal):
    """The value of a view for a key. It holds unless the value is None. A tuple of names unpacks the value."""

    source: str
    keys: tuple[str, ...]
    result: str | tuple[str, ...] | None
    where: Location

    def __post_init__(self) -> None:
        self.inputs = self.keys
        self.outputs = [self.result] if isinstance(self.result, str) else self.result or ()


@lean_dataclass
class Check(_Literal):
    term: Term
    where: Location

    def __post_init__(self) -> None:
        self.inputs = _names_read(self.term)


@lean_dataclass
class Assign(_Literal):
    """Binds a variable, or compares it if it is bound. `inverse` solves the equation for the term's one variable."""

    name: str
    term: Term
    where: Location
    inverse: Assign | None = None

    def __post_init__(self) -> None:
        self.inputs, self.outputs = _names_read(self.term), [self.name]


@lean_dataclass
class Spread(_Literal):
    """Binds a variable to each distinct item of a list."""

    name: str
    term: Term
    where: Location

    def __post_init__(self) -> None:
        self.inputs, self.outputs = _names_read(self.term), [self.name]


@lean_dataclass
class Recall(_Literal):
    """The stored matches of several literals, by key."""

    matches: dict[object, dict[tuple[object, ...], None]]
    keys: tuple[str, ...]
    names: tuple[str, ...]
    where: Location

    def __post_init__(self) -> None:
        self.inputs, self.outputs = self.keys, self.names


Literal = Scan | Lookup | Check | Assign | Spread | Recall


def _names_read(term: Term) -> list[str]:
    return [variable.name for variable in variables_of(term)]


def mentions(body: Iterable[Literal]) -> list[str]:
    """Each use of a variable."""
    names: list[str] = []
    for literal in body:
        names += literal.inputs
        names += literal.outputs
    return names


def names_in(body: Iterable[Literal]) -> list[str]:
    return list(dict.fromkeys(mentions(body)))


def identities(body: list[Literal]) -> list[str]:
    """What tells matches apart and orders them: the ids of the patterns' facts, then those of scratch rows."""
    scans = [literal for literal in body if isinstance(literal, Scan)]
    return [scan.identity for scan in sorted(scans, key=lambda scan: scan.source.startswith(HIDDEN))]


class Clause(NamedTuple):
    """`target` names a table or a view. `head` is a row's values, or a view's key and then what it gathers."""

    rule: str
    body: list[Literal]
    target: str
    head: tuple[Variable | Constant, ...]


class ViewShape(NamedTuple):
    function: str  # not, count, sum, min, max, mean, collect or best
    keys: int
    is_float: bool = False


class ActingClause(NamedTuple):
    """A rule without its `derive` actions, and its flat conditions."""

    rule: Rule
    body: list[Literal]
    position: int  # in firing order


@lean_dataclass
class Lowered:
    types: dict[str, FactType]
    views: dict[str, ViewShape] = field(default_factory=dict)
    clauses: list[Clause] = field(default_factory=list)
    acting: list[ActingClause] = field(default_factory=list)
    queries: dict[str, list[Literal]] = field(default_factory=dict)  # the first literal scans the arguments
    strata: list[list[str]] = field(default_factory=list)  # tables and views, each after those it needs

    @cached_property
    def readers(self) -> dict[str, list[Clause | ActingClause]]:
        """The clauses that read each table or view."""
        readers: dict[str, list[Clause | ActingClause]] = {}
        clauses: list[Clause | ActingClause] = [*self.clauses, *self.acting]
        for clause in clauses:
            for literal in clause.body:
                if isinstance(literal, Scan | Lookup):
                    readers.setdefault(literal.source, []).append(clause)
        return readers
