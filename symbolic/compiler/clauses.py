"""Flat clauses: a conjunction of literals whose matches feed a table, a view, a rule or a query."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from exgate.errors import Location
from exgate.symbolic.language.program import Rule
from exgate.symbolic.language.terms import Constant, Term, Variable, variables_of
from exgate.symbolic.language.types import HIDDEN, FactType

SCRATCH = HIDDEN * 2  # starts the names of tables that only hold part of a condition


@dataclass(eq=False, slots=True)
class Scan:
    """Each row of a table with these values. Column 0 is the row's id, which `identity` names.

    A `weak` scan reads the values that a negation or aggregate is asked about. Its view is right for each such value
    alone, so the scan does not count as a dependency, and a recursive rule may ask.
    """

    source: str
    columns: dict[int, Variable | Constant]
    identity: str
    where: Location
    weak: bool = False

    @property
    def constants(self) -> dict[int, object]:
        return {column: term.value for column, term in self.columns.items() if isinstance(term, Constant)}


@dataclass(eq=False, slots=True)
class Lookup:
    """The value of a view for a key. It holds unless the value is None. A tuple of names unpacks the value."""

    source: str
    keys: tuple[str, ...]
    result: str | tuple[str, ...] | None
    where: Location


@dataclass(eq=False, slots=True)
class Check:
    term: Term
    where: Location


@dataclass(eq=False, slots=True)
class Assign:
    """Binds a variable, or compares it if it is bound. `inverse` solves the equation for the term's one variable."""

    name: str
    term: Term
    where: Location
    inverse: Assign | None = None


@dataclass(eq=False, slots=True)
class Spread:
    """Binds a variable to each distinct item of a list."""

    name: str
    term: Term
    where: Location


@dataclass(eq=False, slots=True)
class Recall:
    """The stored matches of several literals, by key."""

    matches: dict[object, dict[tuple[object, ...], None]]
    keys: tuple[str, ...]
    names: tuple[str, ...]
    where: Location


Literal = Scan | Lookup | Check | Assign | Spread | Recall


def inputs(literal: Literal) -> list[str]:
    """The variables that must be bound before the literal can run."""
    if isinstance(literal, Scan):
        return []
    if isinstance(literal, Lookup | Recall):
        return list(literal.keys)
    return [variable.name for variable in variables_of(literal.term)]


def outputs(literal: Literal) -> list[str]:
    """The variables that the literal binds, or compares if they are bound."""
    match literal:
        case Scan():
            return [literal.identity, *(term.name for term in literal.columns.values() if isinstance(term, Variable))]
        case Lookup():
            return [literal.result] if isinstance(literal.result, str) else list(literal.result or ())
        case Recall():
            return list(literal.names)
        case Check():
            return []
    return [literal.name]


def names_in(body: list[Literal]) -> list[str]:
    return list(dict.fromkeys(name for literal in body for name in (*inputs(literal), *outputs(literal))))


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


@dataclass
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
