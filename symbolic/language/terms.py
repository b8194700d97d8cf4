"""Typed expressions in the intermediate form, and the Python that computes them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType
from typing import Any

from exgate.errors import Location
from exgate.symbolic.language.types import MAX_INT, ValueType, same_kind, sentence

NOWHERE = Location("")
LARGEST = {"int": MAX_INT, "float": sys.float_info.max}
_MIRRORED = {">=": "<=", ">": "<", "<=": ">=", "<": ">", "==": "==", "!=": "!="}
PURE_BUILTINS = {"float": float, "len": len, "type": type}


@dataclass(slots=True)
class Variable:
    """`name` has no dollar sign. `$fact.slot` is a variable called `fact.slot` that the fact's pattern binds."""

    name: str
    type: ValueType
    where: Location = field(default=NOWHERE, compare=False, repr=False)


@dataclass(slots=True)
class Constant:
    value: Any
    type: ValueType
    where: Location = field(default=NOWHERE, compare=False, repr=False)


@dataclass(slots=True)
class Operation:
    """An operator (`+`, `>=`, `and`, `if`, ...), a function by name, or `convert`, which checks a value's type.

    `template` is Python, with `{0}`, `{1}`, ... for the operands and `{f}` for `function`. It holds no user's text.
    `partial` says that ordinary values can make it fail, as in a division.
    """

    operator: str
    operands: tuple[Term, ...]
    type: ValueType
    template: str = field(compare=False, repr=False)
    function: Callable[..., Any] | None = field(default=None, compare=False, repr=False)
    partial: bool = field(default=False, compare=False, repr=False)
    where: Location = field(default=NOWHERE, compare=False, repr=False)
    text: str = field(default="", compare=False, repr=False)


Term = Variable | Constant | Operation


def subterms(term: Term) -> Iterator[Term]:
    yield term
    if isinstance(term, Operation):
        for operand in term.operands:
            yield from subterms(operand)


def variables_of(term: Term) -> list[Variable]:
    """Every occurrence, from left to right."""
    if isinstance(term, Operation):
        return [variable for operand in term.operands for variable in variables_of(operand)]
    return [term] if isinstance(term, Variable) else []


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
    narrows = (given.nullable and not wanted.nullable) or not set(given.choices or [None]) <= set(
        wanted.choices or given.choices or [None]
    )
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
        template = f"(_ if -{LARGEST[wanted.kind]} <= (_ := {{0}}) <= {LARGEST[wanted.kind]} else {{f}}(_))"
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
    names: dict[str, Any] = {"__builtins__": PURE_BUILTINS}

    def hold(value: Any) -> str:
        names[name := f"k{len(names)}"] = value
        return name

    return eval(_compiled(python_source(term, lambda name: hold(bindings[name]), hold)), names)


@lru_cache(maxsize=4096)
def _compiled(source: str) -> CodeType:
    return compile(source, "<expression>", "eval")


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
