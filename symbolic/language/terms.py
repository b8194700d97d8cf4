"""Typed expressions in the intermediate form, and the Python that computes them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import field
from functools import cached_property, lru_cache, partial
from typing import Any

from exgate.errors import Location
from exgate.symbolic.language.lean import Comparable, lean_dataclass
from exgate.symbolic.language.types import MAX_INT, ValueType, same_kind, sentence

NOWHERE = Location("")
LARGEST = {"int": MAX_INT, "float": sys.float_info.max}
_IN_RANGE = {kind: f"(_ if -{most} <= (_ := {{0}}) <= {most} else {{f}}(_))" for kind, most in LARGEST.items()}
_MIRRORED = {">=": "<=", ">": "<", "<=": ">=", "<": ">", "==": "==", "!=": "!="}
PURE_BUILTINS = {"float": float, "len": len, "type": type}


@lean_dataclass
class Variable(Comparable):
    """`name` has no dollar sign. `$fact.slot` is a variable called `fact.slot` that the fact's pattern binds."""

    name: str
    type: ValueType
    where: Location = field(default=NOWHERE, compare=False)


@lean_dataclass
class Constant(Comparable):
    value: Any
    type: ValueType
    where: Location = field(default=NOWHERE, compare=False)


@lean_dataclass
class Operation(Comparable):
    """An operator (`+`, `>=`, `and`, `if`, ...), a function by name, or `convert`, which checks a value's type.

    `template` is Python, with `{0}`, `{1}`, ... for the operands and `{f}` for `function`. It holds no user's text.
    `partial` says that ordinary values can make it fail, as in a division.
    """

    operator: str
    operands: tuple[Term, ...]
    type: ValueType
    template: str = field(compare=False)
    function: Callable[..., Any] | None = field(default=None, compare=False)
    partial: bool = field(default=False, compare=False)
    where: Location = field(default=NOWHERE, compare=False)
    text: str = field(default="", compare=False)

    @cached_property
    def evaluator(self) -> Callable[[Mapping[str, Any]], Any]:
        held: list[Any] = []

        def hold(value: Any) -> str:
            held.append(value)
            return f"k[{len(held) - 1}]"

        return partial(_compiled(python_source(self, lambda name: f"v[{hold(name)}]", hold)), held)


Term = Variable | Constant | Operation


def subterms(term: Term) -> Iterator[Term]:
    yield term
    if isinstance(term, Operation):
        for operand in term.operands:
            yield from subterms(operand)


def variables_of(term: Term) -> list[Variable]:
    """Every occurrence, from left to right."""
    if not isinstance(term, Operation):
        return [term] if isinstance(term, Variable) else []
    variables = []
    for operand in term.operands:
        variables += variables_of(operand)
    return variables


def conjuncts(term: Term) -> list[Term]:
    """The parts that must all be true."""
    if isinstance(term, Operation) and term.operator == "and":
        return [part for operand in term.operands for part in conjuncts(operand)]
    return [term]


def comparison_of(term: Term) -> tuple[Term, str, Term] | None:
    """Its left side, operator and right side, with a constant on the right."""
    if not isinstance(term, Operation) or term.operator not in (*_MIRRORED, "in", "not in"):
        return None
    left, right = term.operands
    if isinstance(left, Constant):
        return (right, _MIRRORED[term.operator], left) if term.operator in _MIRRORED else None
    return left, term.operator, right


def unconverted(term: Term) -> Term:
    """Without the check of its type."""
    return unconverted(term.operands[0]) if isinstance(term, Operation) and term.operator == "convert" else term


def is_partial(term: Term) -> bool:
    return isinstance(term, Operation) and (term.partial or any(map(is_partial, term.operands)))


def convert(term: Term, wanted: ValueType, what: str) -> Term:
    """A term whose value is sure to be of the wanted type and within the limits of size."""
    given = term.type
    lacks_a_choice = bool(wanted.choices) and not set(given.choices or [None]) <= set(wanted.choices)
    narrows = lacks_a_choice or (given.nullable and not wanted.nullable)
    trusted = not isinstance(term, Operation) or wanted.kind == "bool"
    if wanted.kind == "fact" or (trusted and same_kind(given, wanted) and not narrows and given.item == wanted.item):
        return term

    def accept(value: Any) -> Any:
        try:
            return wanted.accept(value)
        except ValueError as error:
            raise ValueError(sentence(what, error)) from None

    template = "{f}({0})"
    if given.kind == wanted.kind and wanted.kind in LARGEST and not given.nullable and not wanted.choices:
        template = _IN_RANGE[wanted.kind]
    return Operation("convert", (term,), wanted, template, accept, narrows, term.where, show_term(term))


def python_source(term: Term, variable: Callable[[str], str], constant: Callable[[Any], str]) -> str:
    """The term as Python. The two callbacks give the Python names of variables and of constants."""
    if isinstance(term, Variable):
        return variable(term.name)
    if isinstance(term, Constant):
        return constant(term.value)
    operands = [python_source(operand, variable, constant) for operand in term.operands]
    return term.template.format(*operands, f=term.function and constant(term.function))


def evaluate(term: Term, bindings: Mapping[str, Any]) -> Any:
    """The term's value. Raises what its operators and functions raise."""
    if isinstance(term, Operation):
        return term.evaluator(bindings)
    return term.value if isinstance(term, Constant) else bindings[term.name]


@lru_cache(maxsize=4096)
def _compiled(source: str) -> Any:
    return eval(f"lambda k, v: {source}", {"__builtins__": PURE_BUILTINS})


def show_value(value: Any) -> str:
    """A value as an expression spells it."""
    if isinstance(value, tuple):
        return f"[{', '.join(map(show_value, value))}]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return repr(value)


def show_term(term: Term) -> str:
    """A term as its author wrote it."""
    if isinstance(term, Operation):
        return term.text
    return f"${term.name}" if isinstance(term, Variable) else show_value(term.value)
