"""Reads the declarations of fact types."""

from __future__ import annotations

import re
from weakref import WeakKeyDictionary

from exgate.errors import InputError, suggest
from exgate.symbolic.language.conditions import BESIDE, KEYWORDS
from exgate.symbolic.language.document import Document, Node
from exgate.symbolic.language.functions import BUILT_IN
from exgate.symbolic.language.scope import Scope
from exgate.symbolic.language.types import INT, SCALARS, STR, UNKNOWN, FactType, Slot, ValueType, list_of
from exgate.symbolic.language.values import read_constant, variable_name

SLOT_KEYS = ("type", "one_of", "default", "doc")
MAX_SLOTS = 200
MAX_LIST_NESTING = 5
_NAME = re.compile(r"[^\W\d_][\w.-]*")
_OTHER_LANGUAGES = {"string": "str", "text": "str", "symbol": "str", "integer": "int", "number": "float"}
_KNOWN: WeakKeyDictionary[Document, dict[str, FactType]] = WeakKeyDictionary()


def declare_types(node: Node, scope: Scope) -> None:
    """Add a file's `types` to the scope's. A type that is already there gains slots."""
    for name, slots in node.mapping("`types`").items():
        try:
            if name in KEYWORDS or name in BESIDE:
                raise InputError(f"'{name}' is a keyword, so it cannot name a type. Use another name.", slots.key_where)
            _check_name(name, slots)
            declared = _declared(name, slots, scope)
            scope.types[name] = _extended(scope.types[name], declared, slots) if name in scope.types else declared
        except InputError as error:
            scope.errors.append(error)


def _declared(name: str, node: Node, scope: Scope) -> FactType:
    """The programs of a project include the same files, so a declaration that needs nothing else is read once."""
    known = _KNOWN.setdefault(node.document, {})
    if scope.parameters or scope.functions.keys() != BUILT_IN.keys():
        return read_fact_type(name, node, scope)
    if name not in known:
        errors = len(scope.errors)
        declared = read_fact_type(name, node, scope)
        if len(scope.errors) > errors:
            return declared
        known[name] = declared
    return known[name]


def read_fact_type(name: str, node: Node, scope: Scope) -> FactType:
    slots: dict[str, Slot] = {}
    entries = node.mapping(f"the slots of {name}, as in {{label: str}},")
    if len(entries) > MAX_SLOTS:
        raise InputError(f"a type can have at most {MAX_SLOTS} slots.", node.key_where)
    for slot, declaration in entries.items():
        try:
            _check_name(slot, declaration)
            slots[slot] = _read_slot(FactType(name, slots), slot, declaration, scope)
        except InputError as error:
            scope.errors.append(error)
            slots[slot] = Slot(slot, UNKNOWN, required=False)
    return FactType(name, slots, node.key_where)


def _check_name(name: str, node: Node) -> None:
    if not _NAME.fullmatch(name):
        hint = "Put a space after the colon." if ":" in name else "Use letters, then also digits, _, - and dots."
        raise InputError(f"'{name}' cannot be a name. {hint}", node.key_where)


def _extended(first: FactType, again: FactType, node: Node) -> FactType:
    for name, slot in again.slots.items():
        if slot != first.slots[name] if name in first.slots else slot.required:
            fix = "Leave it out here." if name in first.slots else f"To add '{name}' to it, give the slot a default."
            message = f"{first.name} is already declared at {first.where}, and '{name}' differs. {fix}"
            raise InputError(message, node.value[name].key_where)
    return FactType(first.name, first.slots | again.slots, first.where)


def _read_slot(owner: FactType, name: str, node: Node, scope: Scope) -> Slot:
    if not node.is_mapping:
        return Slot(name, _read_value_type(node))
    if errors := node.unknown_keys("a slot", SLOT_KEYS):
        raise errors[0]
    keys: dict[str, Node] = node.value
    if "type" not in keys and "one_of" not in keys:
        raise node.error("a slot needs `type` or `one_of`.")
    choices = keys["one_of"].items() if "one_of" in keys else []
    numbered = choices and all(type(choice.data()) is int for choice in choices)
    kind = _read_value_type(keys["type"]) if "type" in keys else INT if numbered else STR
    if "one_of" in keys:
        if not choices or kind.item:
            raise keys["one_of"].error("`one_of` needs a list of the single values that the slot can have.")
        kind = kind._replace(choices=tuple(read_constant(choice, kind, "a choice", scope) for choice in choices))
    if "default" not in keys:
        return Slot(name, kind)
    if copied := owner.slots.get(variable_name(keys["default"]) or ""):
        if kind not in (copied.type.bare, copied.type._replace(nullable=False)):
            raise keys["default"].error(f"'{name}' must have the type of '{copied.name}' to default to it.")
        return Slot(name, kind._replace(nullable=copied.type.nullable), False, copies=copied.name)
    kind = kind._replace(nullable=keys["default"].is_null)
    return Slot(name, kind, False, read_constant(keys["default"], kind, f"the default of {owner.name}.{name}", scope))


def _read_value_type(node: Node, nesting: int = 0) -> ValueType:
    if node.is_sequence:
        if len(node.value) != 1 or nesting == MAX_LIST_NESTING:
            raise node.error("write a list's type as [str], and an enumeration as {one_of: [a, b]}.")
        return list_of(_read_value_type(node.value[0], nesting + 1))
    name = node.text("a slot's type")
    if name not in SCALARS:
        hint = (
            " Write a list's type as [str]." if "list" in name else suggest(_OTHER_LANGUAGES.get(name, name), SCALARS)
        )
        raise node.error(f"there is no value type '{name}'.{hint}")
    return SCALARS[name]
