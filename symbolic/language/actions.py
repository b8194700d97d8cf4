"""Reads the `then` of a rule."""

from __future__ import annotations

from exgate.errors import InputError, suggest
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.conditions import read_duration
from exgate.symbolic.language.document import Node
from exgate.symbolic.language.scope import Scope
from exgate.symbolic.language.terms import Variable
from exgate.symbolic.language.types import UNKNOWN
from exgate.symbolic.language.values import read_fact, read_slots, variable_name

ACTIONS = ("add", "derive", "remove", "change", "focus", "halt")
_OTHER_LANGUAGES = {
    "assert": "add", "insert": "add", "retract": "remove", "delete": "remove",
    "modify": "change", "update": "change", "set": "change", "stop": "halt",
}  # fmt: skip


def read_actions(node: Node, scope: Scope) -> list[ir.Action]:
    """Errors go to the scope's list, and reading goes on."""
    actions: list[ir.Action] = []
    for item in node.items():
        try:
            actions += _read_action(item, scope)
        except InputError as error:
            scope.errors.append(error)
    return actions


def _read_action(node: Node, scope: Scope) -> list[ir.Action]:
    if node.value == "halt":
        return [ir.Halt(where=node.where)]
    if node.is_scalar and ":" not in node.value:
        raise node.error(f"there is no action '{node.value}'.{_hint(node.value, scope)}")
    keys = node.mapping("an action")
    lifetime = keys.pop("for", None)
    if not keys:
        raise node.error("this names no action. `for` goes beside `add`, without a dash.")
    for keyword, value in keys.items():
        if keyword not in ACTIONS:
            raise InputError(f"there is no action '{keyword}'.{_hint(keyword, scope)}", value.key_where)
    (keyword, value), *others = keys.items()
    if others:
        raise InputError("start each action with a dash.", others[0][1].key_where)
    if lifetime and keyword != "add":
        raise InputError("only `add` takes `for`.", lifetime.key_where)
    where, timed = value.key_where, scope.with_clock()
    match keyword:
        case "add":
            return [ir.Add(*read_fact(value, timed), read_duration(lifetime, timed) if lifetime else None, where=where)]
        case "derive":
            return [ir.Derive(*read_fact(value, scope), where=where)]
        case "remove":
            return [ir.Remove(*_named_fact(item, scope), where=where) for item in value.items() or [value]]
        case "change":
            changes: list[ir.Action] = []
            for slots in value.mapping("`change`, as in {$fact: {slot: value}},").values():
                assert slots.key is not None
                fact, name = _named_fact(slots.key, scope)
                changed = read_slots(slots, scope.types.get(name), timed, whole=False)
                changes.append(ir.Change(fact, name, changed, where=where))
            return changes
        case "focus":
            return [ir.Focus([item.text("a module") for item in value.items() or [value]], where=value.where)]
    return [] if value.data() is False else [ir.Halt(where=where)]


def _hint(word: str, scope: Scope) -> str:
    if word in scope.types:
        return f" To add the fact, write `add: {{{word}: ...}}`."
    return suggest(_OTHER_LANGUAGES.get(word, word), ACTIONS)


def _named_fact(node: Node, scope: Scope) -> tuple[Variable, str]:
    name = variable_name(node)
    fact = scope.look_up(name, node.where) if name else None
    if not isinstance(fact, Variable) or (fact.name not in scope.patterns and fact.type is not UNKNOWN):
        raise node.error("this must name a matched fact. Write `as: $fact` beside its pattern, and $fact here.")
    return fact, scope.patterns[fact.name].type if fact.name in scope.patterns else ""
