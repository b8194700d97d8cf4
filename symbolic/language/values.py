"""Reads the value of a slot by the slot's declared type."""

from __future__ import annotations

import re
from typing import Any

from exgate.errors import InputError, Location
from exgate.symbolic.language.document import INTEGER, NULLS, NUMBER, Node
from exgate.symbolic.language.expressions import list_term, read_expression
from exgate.symbolic.language.scope import Scope
from exgate.symbolic.language.terms import Constant, Term, convert, evaluate, show_term, variables_of
from exgate.symbolic.language.types import UNKNOWN, FactType, ValueType, fits, sentence

VARIABLE = re.compile(r"\$([^\W\d]\w*)")
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_WORD = re.compile(r"[^\W\d][\w -]*|[\d.,\s]*")


def variable_name(node: Node) -> str | None:
    """The name, when the node is a variable and nothing else."""
    text = node.value
    found = type(text) is str and "$" in text and VARIABLE.fullmatch(text)
    return found[1] if found else None


def read_term(node: Node, kind: ValueType, what: str, scope: Scope) -> Term:
    """A constant of this type, or an expression of any type."""
    text = node.value
    if type(text) is dict:
        raise node.error(f"{what} must be {kind}, not `key: value` pairs.")
    if type(text) is list:
        if kind.kind not in ("list", "unknown"):
            hint = " To accept any of several values, bind a variable and add `test: $x in [...]`."
            raise node.error(f"{what} must be {kind}, not a list.{hint}")
        items = [read_term(item, kind.item or UNKNOWN, f"an item of {what}", scope) for item in node.value]
        return list_term(items, node.where)
    if "$" in text and (found := VARIABLE.fullmatch(text)):
        return scope.look_up(found[1], node.where)
    if "$" in text and VARIABLE.search(text.replace("$$", "")):
        return read_expression(node, scope)
    if text in NULLS and node.is_null and (kind.nullable or kind.kind != "str" or not text):
        value: Any = None
    elif kind.kind in ("str", "unknown"):
        value = text.replace("$$", "$")
    elif kind.kind == "bool" and text.lower() in _TRUTHS:
        value = _TRUTHS[text.lower()]
    elif kind.is_number and NUMBER.fullmatch(text):
        value = int(text) if INTEGER.fullmatch(text) and kind.kind == "int" else float(text)
    elif _WORD.fullmatch(text):
        hint = f" Write ${text} for the variable." if scope.knows(text) else ""
        hint = hint or (f" Write a list as [{text}]." if kind.item else "")
        raise node.error(f"{what} must be {kind}, not '{text}'.{hint}")
    else:
        return read_expression(node, scope)
    return _accepted(value, kind, node.where, what)


def read_stored(node: Node, kind: ValueType, what: str, scope: Scope) -> Term:
    """A term whose value can go into a slot of this type."""
    term = read_term(node, kind, what, scope)
    if term.type is kind and type(term) is Constant and not kind.item:
        return term  # it was read as a value of this very type
    if not fits(term.type, kind):
        hint = " Use round() or int()." if (term.type.kind, kind.kind) == ("float", "int") else ""
        raise node.error(f"{what} must be {kind}, but {show_term(term)} is {term.type}.{hint}")
    return _accepted(term.value, kind, term.where, what) if isinstance(term, Constant) else convert(term, kind, what)


def read_constant(node: Node, kind: ValueType, what: str, scope: Scope) -> Any:
    """A value that is known at load."""
    return _computed(read_stored(node, kind, what, scope))


def read_slots(node: Node, declared: FactType | None, scope: Scope, *, whole: bool) -> dict[str, Term]:
    """The slots that an action or an initial fact sets. With `whole`, all of them, in order, defaults included."""
    given = node.mapping("slots")
    slots: dict[str, Term] = {}
    for name, value in given.items():
        try:
            if declared and name not in declared.slots:
                raise InputError(declared.unknown_slot(name), value.key_where)
            kind = declared.slots[name].type if declared else UNKNOWN
            slots[name] = read_stored(value, kind, f"{declared.name if declared else ''}.{name}", scope)
        except InputError as error:
            scope.errors.append(error)
    if declared is None or not whole:
        return slots
    if (message := declared.missing_slots(given)) and given.keys() <= declared.slots.keys():
        scope.errors.append(InputError(message, node.key_where))
    complete: dict[str, Term] = {}
    for name, slot in declared.slots.items():
        complete[name] = slots.get(name) or (
            complete[slot.copies] if slot.copies else Constant(slot.default, slot.type)
        )
    return complete


def read_fact(node: Node, scope: Scope, *, whole: bool = True) -> tuple[str, dict[str, Term]]:
    """`{TYPE: {slot: value}}`, with a term for every slot."""
    entries = {node.value: node} if type(node.value) is str and node.value.isidentifier() else node.mapping("a fact")
    if len(entries) != 1:
        raise node.error("write one fact as `TYPE: {slot: value}`, with its slots inside the braces.")
    ((name, slots),) = entries.items()
    declared = scope.types.get(name) or scope.fact_type(name, node.where if slots is node else slots.key_where)
    if slots is node:
        slots = Node(node.document, "", node.line, node.column)
    return name, read_slots(slots, declared, scope, whole=whole)


def read_known_fact(node: Node, scope: Scope, *, whole: bool = True) -> tuple[str, dict[str, Any]]:
    """A fact whose values are known at load."""
    name, slots = read_fact(node, scope, whole=whole)
    return name, {slot: term.value if type(term) is Constant else _computed(term) for slot, term in slots.items()}


def _computed(term: Term) -> Any:
    if isinstance(term, Constant):
        return term.value
    if variables_of(term):  # an error has said that they have no value
        return None
    try:
        return evaluate(term, {})
    except Exception as error:
        raise InputError(f"this cannot be computed: {error}", term.where) from error


def _accepted(value: Any, kind: ValueType, where: Location, what: str) -> Constant:
    is_null = value is None
    try:
        own = kind if kind.nullable == is_null else ValueType(kind.kind, kind.item, is_null, kind.choices)
        return Constant(kind.accept(value), own, where)
    except ValueError as error:
        raise InputError(sentence(what, error), where) from None
