"""The intermediate form of rule files, which the checker, the compiler and the explanations all read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from exgate.errors import InputErrors, Location
from exgate.symbolic.language.document import Node
from exgate.symbolic.language.terms import NOWHERE, Term, Variable, variables_of
from exgate.symbolic.language.types import FactType

if TYPE_CHECKING:
    from exgate.symbolic.language.functions import Functions

MAIN = "main"


class Duration(NamedTuple):
    amount: Term
    unit: str  # ticks or seconds


@dataclass(slots=True)
class Located:
    """Places are left out of `repr` and `==`, so that a rule that has only moved is the same rule."""

    where: Location = field(default=NOWHERE, compare=False, repr=False, kw_only=True)


@dataclass(slots=True)
class Pattern(Located):
    type: str
    slots: dict[str, Term]
    fact: Variable | None = None


@dataclass(slots=True)
class Test(Located):
    __test__ = False  # not for pytest to collect
    term: Term


@dataclass(slots=True)
class Let(Located):
    variable: Variable
    term: Term


@dataclass(slots=True)
class Each(Located):
    variable: Variable
    term: Term


@dataclass(slots=True)
class Not(Located):
    """`forall: A` with `holds: B` is Not(A, Not(B)), and the outer one's keyword is `forall`."""

    conditions: list[Condition]
    keyword: str = "not"


@dataclass(slots=True)
class Exists(Located):
    conditions: list[Condition]


@dataclass(slots=True)
class AnyOf(Located):
    branches: list[list[Condition]]
    variables: list[Variable]  # those that every branch binds


@dataclass(slots=True)
class Aggregate(Located):
    function: str  # count, sum, min, max, mean or collect
    conditions: list[Condition]
    term: Term | None
    variable: Variable


@dataclass(slots=True)
class Best(Located):
    conditions: list[Condition]
    by: list[Term]


@dataclass(slots=True)
class Temporal(Located):
    """`held` (no `times`) or `recently`. `variables` are those it shares with the rest of its rule."""

    conditions: list[Condition]
    duration: Duration
    times: int | None
    variables: list[Variable]


Condition = Pattern | Test | Let | Each | Not | Exists | AnyOf | Aggregate | Best | Temporal


@dataclass(slots=True)
class Add(Located):
    type: str
    slots: dict[str, Term]  # every slot, in declared order
    lifetime: Duration | None = None


@dataclass(slots=True)
class Derive(Located):
    type: str
    slots: dict[str, Term]


@dataclass(slots=True)
class Remove(Located):
    fact: Variable
    type: str


@dataclass(slots=True)
class Change(Located):
    fact: Variable
    type: str
    slots: dict[str, Term]


@dataclass(slots=True)
class Focus(Located):
    modules: list[str]


@dataclass(slots=True)
class Halt(Located):
    pass


Action = Add | Derive | Remove | Change | Focus | Halt


@dataclass(slots=True)
class Rule(Located):
    """A `broken` rule had errors and holds only what could be read. No engine runs it."""

    name: str
    when: list[Condition]
    then: list[Action]
    priority: float = 0
    module: str = MAIN
    doc: str = ""
    broken: bool = False
    node: Node | None = field(default=None, compare=False, repr=False)


@dataclass(slots=True)
class Query(Located):
    name: str
    given: FactType
    when: list[Condition]


@dataclass(slots=True)
class InitialFact(Located):
    type: str
    slots: dict[str, Any]


@dataclass(eq=False)
class Program:
    types: dict[str, FactType]
    facts: list[InitialFact]
    rules: list[Rule]
    queries: dict[str, Query]
    tests: list[Node]
    functions: Functions
    sources: dict[str, Any]

    def archive(self) -> dict[str, Any]:
        """Every source as JSON data, for `load_archive`."""
        return self.sources

    def read_fact(self, node: Node, *, whole: bool = True) -> InitialFact:
        """`{TYPE: {slot: value}}` from another YAML file, read by this program's types.

        Without `whole`, any slot may be left out and no default is filled in, as for a pattern of constants.
        """
        from exgate.symbolic.language.scope import Scope
        from exgate.symbolic.language.values import read_known_fact

        scope = Scope(self.types, self.functions, [])
        fact = InitialFact(*read_known_fact(node, scope, whole=whole), where=node.where)
        if scope.errors:
            raise InputErrors(scope.errors)
        return fact


def branches_of(condition: Condition) -> list[list[Condition]]:
    """The lists of conditions directly inside one."""
    if isinstance(condition, Pattern | Test | Let | Each):
        return []
    return condition.branches if isinstance(condition, AnyOf) else [condition.conditions]


def walk(conditions: Iterable[Condition]) -> Iterator[Condition]:
    """These conditions and all inside them, from top to bottom."""
    for condition in conditions:
        yield condition
        for branch in branches_of(condition):
            yield from walk(branch)


def pattern_of(fact: Variable, rule: Rule) -> Pattern | None:
    """The pattern that `as` has given this name."""
    patterns = (part for part in walk(rule.when) if isinstance(part, Pattern))
    return next((pattern for pattern in patterns if pattern.fact and pattern.fact.name == fact.name), None)


def terms_of(part: Condition | Action) -> list[Term]:
    """The terms of one condition or action, without those of the conditions inside it."""
    terms: list[Term | None]
    match part:
        case Pattern() | Change():
            terms = [*part.slots.values(), part.fact]
        case Add():
            terms = [*part.slots.values(), part.lifetime.amount if part.lifetime else None]
        case Derive():
            terms = list(part.slots.values())
        case Let() | Each() | Aggregate():
            terms = [part.term, part.variable]
        case Test():
            terms = [part.term]
        case Best():
            terms = list(part.by)
        case Remove():
            terms = [part.fact]
        case _:
            terms = []
    return [term for term in terms if term is not None]


def mentioned_by(conditions: Iterable[Condition]) -> dict[str, Variable]:
    """Every variable that occurs in these conditions, at any depth."""
    terms = [term for condition in walk(conditions) for term in terms_of(condition)]
    return {variable.name: variable for term in terms for variable in variables_of(term)}


def bound_by(conditions: Iterable[Condition]) -> dict[str, Variable]:
    """The variables that have a value after these conditions, each as it first occurs."""
    bound: dict[str, Variable] = {}
    for condition in conditions:
        terms: Iterable[Term | None] = ()
        match condition:
            case Pattern():
                terms = [*condition.slots.values(), condition.fact]
            case Let() | Each() | Aggregate():
                terms = [condition.variable]
            case AnyOf() | Temporal():
                terms = condition.variables
            case Best():
                terms = bound_by(condition.conditions).values()
        for term in terms:
            if isinstance(term, Variable):
                bound.setdefault(term.name, term)
    return bound
