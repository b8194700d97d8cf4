"""The JSON Schema of rule files, for editors. It checks shape; the loader also checks names and types."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from exgate.symbolic.language.conditions import BESIDE, KEYWORDS
from exgate.symbolic.language.includes import VERSION
from exgate.symbolic.language.types import SCALARS, FactType, ValueType

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_VARIABLE: Schema = {"type": "string", "pattern": r"^\$\S+$"}
_EXPRESSION: Schema = {"type": ["string", "number", "boolean", "array", "null"]}
_AMOUNT: Schema = {"type": ["number", "string"]}
_DURATION: Schema = {**_AMOUNT, "description": "Ticks, or seconds written as 2.5s."}


def _ref(name: str, description: str = "") -> Schema:
    return {"allOf": [{"$ref": f"#/definitions/{name}"}], **({"description": description} if description else {})}


def _some(item: Schema, description: str = "") -> Schema:
    """One item, a list of them, or nothing."""
    return {"description": description, "anyOf": [{"type": "array", "items": item}, item, {"type": "null"}]}


def _record(properties: dict[str, Schema], *required: str) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def _table(values: Schema | bool, description: str = "") -> Schema:
    return {"type": ["object", "null"], "description": description, "additionalProperties": values}


def _slot_value(kind: ValueType) -> Schema:
    choices = [{"enum": list(kind.choices)}, {"type": "string", "pattern": r"\$"}, {"type": "null"}]
    return {"description": str(kind), **({"anyOf": choices} if kind.choices else _EXPRESSION)}


def _slots(types: Iterable[FactType]) -> dict[str, Schema]:
    return {
        declared.name: {
            **_table(False),
            "properties": {name: _slot_value(slot.type) for name, slot in declared.slots.items()},
        }
        for declared in types
    }


def _condition(known: dict[str, Schema]) -> Schema:
    aggregate = {**_EXPRESSION, "description": "The value to gather `over` the matches."}
    properties = {
        **dict.fromkeys(("sum", "min", "max", "mean", "collect"), aggregate),
        "test": {**_EXPRESSION, "description": "Holds when the expression is true."},
        "let": _table(_EXPRESSION, "Binds variables to computed values."),
        "each": {**_VARIABLE, "description": "Takes each distinct item of the list under `in`."},
        "in": _EXPRESSION,
        "not": _ref("conditions", "Holds when these have no match."),
        "exists": _ref("conditions", "Holds once when these have any match."),
        "any": {"type": "array", "items": _ref("conditions"), "description": "Holds when one alternative does."},
        "forall": _ref("conditions", "Every match of these must meet those under `holds`."),
        "holds": _ref("conditions"),
        "count": _ref("conditions", "Binds the number of their matches."),
        "over": _ref("conditions"),
        "best": _ref("conditions", "Binds the variables of the match with the greatest value under `by`."),
        "by": _EXPRESSION,
        "held": _ref("conditions", "They have held without a break `for` some time."),
        "for": _DURATION,
        "recently": _ref("conditions", "They had a new match so many `times` `within` some time."),
        "times": _AMOUNT,
        "within": _DURATION,
        "as": {**_VARIABLE, "description": "Names the matched fact, or the aggregate's value."},
    }
    assert properties.keys() == KEYWORDS.keys() | BESIDE
    mapping = {
        "type": "object",
        "properties": properties | known,
        "additionalProperties": _table(_EXPRESSION),
        "dependencies": {keyword: list(beside) for keyword, beside in KEYWORDS.items() if beside},
        "minProperties": 1,
    }
    return {"anyOf": [mapping, _TEXT, {"type": "array", "items": _ref("condition")}]}


def _test(known: dict[str, Schema]) -> Schema:
    tick = {"type": "integer", "minimum": 1}
    at = {"anyOf": [tick, {"type": "array", "items": tick}], "description": "A tick, or a list of them."}
    beside = {"fired": {**_TEXT, "description": "A rule's name."}, "at": at, "times": tick}
    expectation = {"type": "object", "properties": known | beside, "additionalProperties": _table(_EXPRESSION)}
    slots = known.get("percept", {}).get("properties", {})
    percept = {"type": "object", "properties": {"at": at, **slots}, "additionalProperties": _EXPRESSION}
    event = _record({"at": at, "add": _some(_ref("fact")), "remove": _some(_ref("fact"))}, "at")
    return _record({
        "name": {"type": ["string", "number"]},
        "doc": _TEXT,
        "given": _some(_ref("fact"), "Facts that come at the start of tick 1."),
        "events": _some(event, "Facts that come or go in later ticks."),
        "see": _some(percept, "Percepts: the answer to a `cue`, or something noticed without one."),
        "ticks": {**tick, "description": "By default, the latest tick that the test mentions."},
        "seconds_per_tick": {"type": "number", "exclusiveMinimum": 0},
        "expect": _some({"anyOf": [expectation, _TEXT]}, "Facts, cues, acts and firings that must come."),
        "forbid": _some({"anyOf": [expectation, _TEXT]}, "Facts, cues, acts and firings that must not come."),
    })  # fmt: skip


def rule_schema(types: Iterable[FactType] = ()) -> Schema:
    """With `types`, editors also complete and check the slots of those types."""
    known = _slots(types)
    fact = {"type": "object", "properties": known, "additionalProperties": _table(_EXPRESSION), "maxProperties": 1}
    value_type = {"anyOf": [{"enum": list(SCALARS)}, {"type": "array", "items": _ref("type"), "maxItems": 1}]}
    slot = _record({"type": _ref("type"), "one_of": {"type": "array"}, "default": _EXPRESSION, "doc": _TEXT})
    slots = _table({"anyOf": [_ref("type"), slot]})
    action = _record({
        "add": _ref("fact", "Adds a fact."),
        "for": _DURATION,
        "derive": _ref("fact", "Keeps a fact in memory while `when` holds."),
        "remove": _some(_VARIABLE, "Removes a fact that `as` has named."),
        "change": _table(_table(_EXPRESSION), "{$fact: {slot: value}}"),
        "focus": _some(_TEXT, "Gives modules their turn."),
        "halt": {"type": ["boolean", "null", "object"], "description": "Ends the run after this firing."},
    })  # fmt: skip
    named = {"name": {"type": ["string", "number"]}, "doc": _TEXT, "when": _ref("conditions")}
    rule = {
        **named,
        "priority": {**_AMOUNT, "description": "Higher fires first. The default is 0."},
        "module": _TEXT,
        "then": _some({"anyOf": [action, {"const": "halt"}]}),
    }
    include = {"anyOf": [_TEXT, {"type": "object", "additionalProperties": _table(_EXPRESSION)}]}
    sections = {
        "version": {"const": VERSION},
        "include": _some(include, "Rule files or libraries, each with any parameters that it sets."),
        "parameters": _table(_EXPRESSION, "Constants with defaults, which an include can set."),
        "module": {**_TEXT, "description": "The module of this file's rules."},
        "types": _table(slots, "Types of fact, each with its slots."),
        "facts": _some(_ref("fact"), "The facts to start with."),
        "rules": _some(_record(rule, "name", "then")),
        "queries": _some(_record({**named, "given": slots}, "name", "when")),
        "tests": _some(_test(known), "What `exgate rules test` runs."),
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "exgate rule file",
        **_record(sections),
        "definitions": {
            "type": value_type,
            "fact": {"anyOf": [fact, _TEXT]},
            "condition": _condition(known),
            "conditions": _some(_ref("condition")),
        },
    }
