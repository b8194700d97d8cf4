"""The intermediate form of rule files, which the checker, the compiler and the explanations all read."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import field
from typing import TYPE_CHECKING, Any, NamedTuple

from exgate.errors import InputErrors, Location
from exgate.symbolic.language.document import Node
from exgate.symbolic.language.lean import Comparable, lean_dataclass
from exgate.symbolic.language.scope import Scope
from exgate.symbolic.language.terms import NOWHERE, Term, Variable, variables_of
from exgate.symbolic.language.types import FactType
from exgate.symbolic.language.values import read_known_fact

if TYPE_CHECKING:
    from exgate.symbolic.language.functions import Functions

MAIN = "main"


class Duration(NamedTuple):
    amount: Term
    unit: str  # ticks or seconds


@lean_dataclass
class Located(Comparable):
    """Places are left out of `repr` and `==`, so that a rule that has only moved is the same rule."""

    where: Location = field(default=NOWHERE, compare=False, kw_only=True)


@lean_dataclass
class Pattern(Located):
    type: str
    slots: dict[str, Term]
    fact: Variable | None = None


@lean_dataclass
class Test(Located):
    __test__ = False  # not for pytest to collect
    term: Term


@lean_dataclass
class Let(Located):
    variable: Variable
    term: Term


@lean_dataclass
class Each(Located):
    variable: Variable
    term: Term


@lean_dataclass
class Not(Located):
    """`forall: A` with `holds: B` is Not(A, Not(B)), and the outer one's keyword is `forall`."""

    conditions: list[Condition]
    keyword: str = "not"


@lean_dataclass
class Exists(Located):
    conditions: list[Condition]


@lean_dataclass
class AnyOf(Located):
    branches: list[list[Condition]]
    variables: list[Variable]  # those that every branch binds


@lean_dataclass
class Aggregate(Located):
    function: str  # count, sum, min, max, mean or collect
    conditions: list[Condition]
    term: Term | None
    variable: Variable


@lean_dataclass
class Best(Located):
    conditions: list[Condition]
    by: list[Term]


@lean_dataclass
class Temporal(Located):
    """`held` (no `times`) or `recently`. `variables` are those it shares with the rest of its rule."""

    conditions: list[Condition]
    duration: Duration
    times: int | None
    variables: list[Variable]


Condition = Pattern | Test | Let | Each | Not | Exists | AnyOf | Aggregate | Best | Temporal
_FLAT = (Pattern, Test, Let, Each)


@lean_dataclass
class Add(Located):
    type: str
    slots: dict[str, Term]  # every slot, in declared order
    lifetime: Duration | None = None


@lean_dataclass
class Derive(Located):
    type: str
    slots: dict[str, Term]


@lean_dataclass
class Remove(Located):
    fact: Variable
    type: str


@lean_dataclass
class Change(Located):
    fact: Variable
    type: str
    slots: dict[str, Term]


@lean_dataclass
class Focus(Located):
    modules: list[str]


@lean_dataclass
class Halt(Located):
    pass


Action = Add | Derive | Remove | Change | Focus | Halt


@lean_dataclass
class Rule(Located):
    """A `broken` rule had errors and holds only what could be read. No engine runs it."""

    name: str
    when: list[Condition]
    then: list[Action]
    priority: float = 0
    module: str = MAIN
    doc: str = ""
    broken: bool = False
    node: Node | None = field(default=None, compare=False)

    @property
    def only_derives(self) -> bool:
        """Such a rule holds or does not. It never fires."""
        return all(isinstance(action, Derive) for action in self.then)


@lean_dataclass
class Query(Located):
    name: str
    given: FactType
    when: list[Condition]


@lean_dataclass
class InitialFact(Located):
    type: str
    slots: dict[str, Any]


@lean_dataclass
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
        scope = Scope(self.types, self.functions, [])
        fact = InitialFact(*read_known_fact(node, scope, whole=whole), where=node.where)
        if scope.errors:
            raise InputErrors(scope.errors)
        return fact


def branches_of(condition: Condition) -> list[list[Condition]]:
    """The lists of conditions directly inside one."""
    if isinstance(condition, _FLAT):
        return []
    return condition.branches if isinstance(condition, AnyOf) else [condition.conditions]


def walk(conditions: Iterable[Condition]) -> list[Condition]:
    """These conditions and all inside them, from top to bottom."""
    found = []
    for condition in conditions:
        found.append(condition)
        if not isinstance(condition, _FLAT):
            for branch in branches_of(condition):
                found += walk(branch)
    return found


def patterns_among(conditions: Iterable[Condition]) -> list[Pattern]:
    """Pass `walk(conditions)` for those inside other conditions too."""
    return [condition for condition in conditions if isinstance(condition, Pattern)]


def pattern_of(fact: Variable, rule: Rule) -> Pattern | None:
    """The pattern that `as` has given this name."""
    patterns = patterns_among(walk(rule.when))
    return next((pattern for pattern in patterns if pattern.fact and pattern.fact.name == fact.name), None)


def terms_of(part: Condition | Action) -> list[Term]:
    """The terms of one condition or action, without those of the conditions inside it."""
    if isinstance(part, (Pattern, Change)):
        return [*part.slots.values(), part.fact] if part.fact else [*part.slots.values()]
    if isinstance(part, Test):
        return [part.term]
    if isinstance(part, (Add, Derive)):
        return [*part.slots.values(), *([part.lifetime.amount] if isinstance(part, Add) and part.lifetime else [])]
    if isinstance(part, (Let, Each, Aggregate)):
        return [part.term, part.variable] if part.term else [part.variable]
    if isinstance(part, Best):
        return list(part.by)
    return [part.fact] if isinstance(part, Remove) else []


def mentioned_by(conditions: Iterable[Condition]) -> dict[str, Variable]:
    """Every variable that occurs in these conditions, at any depth."""
    return {
        variable.name: variable
        for condition in walk(conditions)
        for term in terms_of(condition)
        for variable in variables_of(term)
    }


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
