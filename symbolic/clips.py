"""Writes a program as CLIPS 6.4 text, for the part of the language that the two share."""

from __future__ import annotations

import re
from itertools import count
from typing import Any

from exgate.errors import InputError, InputErrors, Location
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.cycles import components
from exgate.symbolic.language.terms import Constant, Operation, Term, Variable, is_partial, show_term, variables_of
from exgate.symbolic.language.types import FactType, ValueType

MAX_SALIENCE = 10_000
MAX_EXPRESSION = 1_000_000  # characters, once every `let` is written out where it is used

_TEST = "(test "
_KINDS = {"str": "STRING", "int": "INTEGER", "float": "FLOAT", "bool": "SYMBOL"}
_RESERVED = {"and", "or", "not", "test", "exists", "forall", "logical", "object", "declare", "MAIN"}
_FUNCTIONS = {
    **{name: name for name in ("+", "-", "*", "/", "<", "<=", ">", ">=", "and", "or", "not")},
    **{name: name for name in ("abs", "min", "max", "sqrt", "exp", "log", "sin", "cos", "float", "floor", "ceil")},
    "int": "integer",
}
# What CLIPS lacks, or rounds towards zero. Each is written out only when a rule calls it.
_DEFFUNCTIONS = {
    "floor": "(?x) (if (< ?x (integer ?x)) then (- (integer ?x) 1) else (integer ?x))",
    "ceil": "(?x) (if (> ?x (integer ?x)) then (+ (integer ?x) 1) else (integer ?x))",
    "floor-mod": "(?a ?b) (mod (+ (- ?a (* (div ?a ?b) ?b)) ?b) ?b)",
    "floor-div": "(?a ?b) (if (and (<> (* (div ?a ?b) ?b) ?a) (neq (< ?a 0) (< ?b 0))) "
    "then (- (div ?a ?b) 1) else (div ?a ?b))",
}

Known = dict[str, str]  # the CLIPS text of each variable that has a value


def export_clips(program: ir.Program) -> str:
    """Templates, initial facts and rules. Raises one InputError that lists all that CLIPS cannot express."""
    writer = _RuleWriter(program)
    errors: list[InputError] = []
    constructs = []
    parts: list[tuple[Any, ...]] = [(_template, declared) for declared in program.types.values()]
    parts += [(_initial_facts, program)] * bool(program.facts)
    parts += [(writer.rule, *entry) for entry in _saliences(program.rules)]
    for write, *arguments in parts:
        try:
            constructs.append(write(*arguments))
        except InputError as error:
            if str(error) not in map(str, errors[-1:]):
                errors.append(error)
    if errors:
        raise InputErrors(errors)
    functions = [f"(deffunction {name} {body})" for name, body in _DEFFUNCTIONS.items() if name in writer.called]
    modules = [f"(defmodule {_module(name)} (import MAIN ?ALL))" for name in writer.modules]
    start = ["(defmodule MAIN (export ?ALL))"] * bool(modules)
    shared = len(program.types) + bool(program.facts)  # these belong to MAIN, so they come before other modules
    return "\n\n".join([*start, *functions, *constructs[:shared], *modules, *constructs[shared:]]) + "\n"


def clips_name(name: str) -> str:
    """A symbol for the name of a type, slot, rule or module. What CLIPS would read as syntax becomes %XX."""
    unsafe = r"^." if name in _RESERVED else r"^[^A-Za-z]"
    return re.sub(rf"{unsafe}|[^\w.-]", lambda found: "%" + found[0].encode().hex("%").upper(), name, flags=re.ASCII)


def _refusal(what: str, where: Location | None) -> InputError:
    return InputError(f"CLIPS has no equivalent of {what}, so this cannot be exported.", where)


def _module(name: str) -> str:
    return "MAIN" if name == ir.MAIN else clips_name(name)


def _call(*parts: str) -> str:
    return f"({' '.join(filter(None, parts))})"


def _literal(value: Any, where: Location | None) -> str:
    """A list becomes its items, as a multislot holds them."""
    if isinstance(value, tuple):
        if any(isinstance(item, tuple) for item in value):
            raise _refusal("a list of lists", where)
        return " ".join(_literal(item, where) for item in value)
    if isinstance(value, str):
        if re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", value):  # its reader obeys some of them
            raise _refusal("an escape for a control character", where)
        return '"' + re.sub(r'["\\]', r"\\\g<0>", value) + '"'
    if value is None or isinstance(value, bool):
        return {None: "nil", True: "TRUE", False: "FALSE"}[value]
    return repr(value + 0)  # CLIPS takes -0.0 and 0.0 for different values


def _template(declared: FactType) -> str:
    lines = [f"(deftemplate {clips_name(declared.name)}"]
    for slot in declared.slots.values():
        item = slot.type.item or slot.type
        if item.item or (slot.type.item and slot.type.nullable):
            raise _refusal(f"{declared.name}.{slot.name}, a list that can be null or hold lists", declared.where)
        kinds = dict.fromkeys([_KINDS[item.kind], *["SYMBOL"] * item.nullable])
        default = "?NONE" if slot.required or slot.copies else _literal(slot.default, declared.where)
        keyword = "multislot" if slot.type.item else "slot"
        lines.append(_call(keyword, clips_name(slot.name), _call("type", *kinds), _call("default", default)))
    return "\n  ".join(lines) + ")"


def _initial_facts(program: ir.Program) -> str:
    lines = ["(deffacts initial"]
    for fact in program.facts:
        slots = [_call(clips_name(slot), _literal(value, fact.where)) for slot, value in fact.slots.items()]
        lines.append(_call(clips_name(fact.type), *slots))
    return "\n  ".join(lines) + ")"


def _saliences(rules: list[ir.Rule]) -> list[tuple[ir.Rule, bool, int]]:
    """Each rule, whether this is its deriving half, and a salience: strata first, then priority and position."""
    needs: dict[str, list[str]] = {}
    derived = [[action.type for action in rule.then if isinstance(action, ir.Derive)] for rule in rules]
    for rule, types in zip(rules, derived, strict=True):
        for name in types:
            needs.setdefault(name, []).extend(pattern.type for pattern in ir.patterns_among(ir.walk(rule.when)))
    strata = {name: number for number, names in enumerate(components(needs)) for name in names}
    halves = [
        (rule, True, MAX_SALIENCE - min(map(strata.__getitem__, types)))
        for rule, types in zip(rules, derived, strict=True)
        if types
    ]
    firing = [rule for rule, types in zip(rules, derived, strict=True) if len(types) < len(rule.then) or not types]
    if len(strata) + len(firing) > 2 * MAX_SALIENCE:
        raise _refusal(f"an order among more than {2 * MAX_SALIENCE:,} rules", None)
    top = min(len(firing) - 1, MAX_SALIENCE - len(strata))
    firing.sort(key=lambda rule: -rule.priority)
    return halves + [(rule, False, top - place) for place, rule in enumerate(firing)]


class _RuleWriter:
    def __init__(self, program: ir.Program) -> None:
        self.types = program.types
        focused = [
            name for rule in program.rules for part in rule.then if isinstance(part, ir.Focus) for name in part.modules
        ]
        self.modules = sorted({*focused, *(rule.module for rule in program.rules)} - {ir.MAIN})
        self.called: set[str] = set()
        self.numbers = count(1)

    def rule(self, rule: ir.Rule, deriving: bool, salience: int) -> str:
        if deriving and self.modules:
            raise _refusal("`derive` in a program with modules", rule.where)
        self.numbers = count(1)
        known: Known = {}
        conditions = self.conditions(rule.when, known, repeats=deriving)
        if conditions and conditions[0].startswith(f"(not (and {_TEST}"):
            conditions.insert(0, "(test (eq 1 1))")  # CLIPS 6.4 starts such a first condition in the wrong state
        if deriving and conditions:
            conditions = ["(logical", *(f"  {line}" for line in conditions[:-1]), f"  {conditions[-1]})"]
        actions = [action for action in rule.then if isinstance(action, ir.Derive) == deriving]
        module = f"{_module(rule.module)}::" if self.modules else ""
        name = module + clips_name(rule.name) + "/derive" * (deriving and len(actions) < len(rule.then))
        lines = [f"(defrule {name} {_literal(rule.doc, rule.where) if rule.doc else ''}".rstrip()]
        lines += [f"(declare (salience {salience}))", *conditions, "=>"]
        return "\n  ".join(lines + [self.action(action, known) for action in actions]) + ")"

    def conditions(self, conditions: list[ir.Condition], known: Known, *, repeats: bool) -> list[str]:
        """`repeats` says that it does no harm to find one match several times."""
        lines = []
        for condition in conditions:
            match condition:
                case ir.Pattern():
                    lines += self.pattern(condition, known)
                case ir.Test():
                    text = self.term(condition.term, known)
                    lines.append(_call("test", text if text.startswith("(") else _call("eq", text, "TRUE")))
                case ir.Let():
                    known[condition.variable.name] = self.term(condition.term, known)
                case ir.Not():
                    lines.append(_negation(self.enclosed(condition.conditions, dict(known))))
                case ir.Exists():
                    inner = self.enclosed(condition.conditions, dict(known))
                    lines += [_call("exists", *inner)] if _has_pattern(inner) else inner
                case ir.AnyOf():
                    lines.append(self.alternatives(condition, known, repeats))
                case ir.Each():
                    raise _refusal("`each`", condition.where)
                case ir.Temporal():
                    raise _refusal("`held` and `recently`", condition.where)
                case _:
                    raise _refusal("an aggregate", condition.where)
        return lines

    def enclosed(self, conditions: list[ir.Condition], known: Known) -> list[str]:
        if any(isinstance(part, ir.Pattern) and part.fact for part in conditions):
            raise _refusal("`as` inside another condition", conditions[0].where)
        return self.conditions(conditions, known, repeats=True) or ["(test (eq 1 1))"]

    def alternatives(self, condition: ir.AnyOf, known: Known, repeats: bool) -> str:
        inner = [dict(known) for _ in condition.branches]
        branches = list(map(self.enclosed, condition.branches, inner))
        either = _call("or", *map(_all_of, branches))
        if not condition.variables:
            if all(map(_has_pattern, branches)):
                return _call("exists", either)
            return _negation([_negation(branch) for branch in branches])
        if not repeats:
            raise _refusal("an `any` that binds variables in a rule that fires", condition.where)
        for variable in condition.variables:
            known[variable.name] = _variable(variable)
            if any(branch[variable.name] != known[variable.name] for branch in inner):
                raise _refusal("a `let` whose variable leaves its `any`", condition.where)
        return either

    def pattern(self, pattern: ir.Pattern, known: Known) -> list[str]:
        """The pattern, and a test for each slot that CLIPS cannot match by identity, or might compute unguarded."""
        slots, tests, before = [], [], set(known)
        for term in pattern.slots.values():
            if isinstance(term, Variable) and term.name not in known:
                known[term.name] = _variable(term)
        for name, term in pattern.slots.items():
            kind, text = self.types[pattern.type].slots[name].type, self.term(term, known)
            plain = isinstance(term, Variable) and text == _variable(term)
            if isinstance(term, Constant) and _alike(kind, term.type) and (kind.nullable or term.value is not None):
                field = _literal(term.value, term.where)
            elif plain and _alike(kind, term.type) and (term.type.nullable or not kind.nullable):
                field = text  # not in a slot that may be nil, which CLIPS might read for it before comparing the two
            elif (
                text[0] == "("
                and not is_partial(term)
                and kind.kind == term.type.kind in ("int", "str")
                and all(v.name in before and known[v.name] == _variable(v) for v in variables_of(term))
            ):
                field = f"={text}"
            else:
                field = f"{'$' * bool(kind.item)}?slot/{next(self.numbers)}"
                tests.append(_call("test", _equal(field, kind, text, term.type, term.where)))
            slots.append(_call(clips_name(name), field))
        line = _call(clips_name(pattern.type), *slots)
        if pattern.fact:
            known[pattern.fact.name] = _variable(pattern.fact)
            line = f"{known[pattern.fact.name]} <- {line}"
        return [line, *tests]

    def action(self, action: ir.Action, known: Known) -> str:
        match action:
            case ir.Add(lifetime=ir.Duration()):
                raise _refusal("a lifetime", action.where)
            case ir.Add() | ir.Derive():
                return _call("assert", _call(clips_name(action.type), *self.slots(action.slots, known)))
            case ir.Change():
                return _call("modify", known[action.fact.name], *self.slots(action.slots, known))
            case ir.Remove():
                return _call("retract", known[action.fact.name])
            case ir.Focus():
                return _call("focus", *map(_module, action.modules))
        return "(halt)"

    def slots(self, slots: dict[str, Term], known: Known) -> list[str]:
        return [_call(clips_name(name), self.term(term, known)) for name, term in slots.items()]

    def term(self, term: Term, known: Known) -> str:
        if isinstance(term, Constant):
            text = _literal(term.value, term.where)
            return _call("create$", text) if isinstance(term.value, tuple) else text
        if isinstance(term, Variable):
            if term.name not in known:
                raise _refusal("now()", term.where)
            return known[term.name]
        text = self.operation(term, [self.term(operand, known) for operand in term.operands])
        if len(text) > MAX_EXPRESSION:
            raise _refusal("`let`, and written out in full this expression is too long", term.where)
        return text

    def operation(self, term: Operation, operands: list[str]) -> str:
        name, kinds = term.operator, [operand.type for operand in term.operands]
        first = kinds[0].kind if kinds else ""
        match name, first:
            case "convert", "int" | "float" if not (kinds[0].nullable and term.type.nullable):
                if term.type.kind == "float":
                    return _call("+", "0.0", *operands)
                return operands[0] if first == "int" else _call("integer", *operands)
            case "convert", _ if _alike(kinds[0], term.type):
                return operands[0]
            case "==" | "!=", _:
                equal = _equal(operands[0], kinds[0], operands[1], kinds[1], term.where)
                return equal if name == "==" else _call("not", equal)
            case "in" | "not in", _ if kinds[1].item and not kinds[0].item and _alike(kinds[0], kinds[1].item):
                return _call("eq" if name == "not in" else "neq", "FALSE", _call("member$", *operands))
            case "<" | "<=" | ">" | ">=", "str":
                return _call(name, _call("str-compare", *operands), "0")
            case "if", _:
                return _call("if", operands[0], "then", operands[1], "else", operands[2])
            case ("+", "str") | ("str", "str" | "int"):
                return _call("str-cat", *operands)
            case ("+", "list") | ("list", "str" | "int" | "float" | "bool"):
                return _call("create$", *operands)
            case "len", "str" | "list":
                return _call("str-length" if first == "str" else "length$", *operands)
            case "negate", _:
                return _call("-", "0", *operands)
            case "**", _ if term.type.kind == "float":
                return _call("**", *operands)
            case "//" | "%", _ if term.type.kind == "int":
                name = "floor-div" if name == "//" else "floor-mod"
            case _ if name in _FUNCTIONS and first in ("int", "float", *["bool"] * (name in ("and", "or", "not"))):
                name = _FUNCTIONS[name]
            case _:
                raise _refusal(show_term(term), term.where)
        self.called.add(name)
        return _call(name, *operands)


def _all_of(parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else _call("and", *parts)


def _has_pattern(lines: list[str]) -> bool:
    return not all(line.startswith((_TEST, "(not ", "(exists ")) for line in lines)


def _negation(lines: list[str]) -> str:
    """CLIPS 6.4 can crash on a group with no pattern of its own that ends in a test, so there tests go first."""
    if all(line.startswith(_TEST) for line in lines):
        return _call("test", _call("not", _all_of([line[len(_TEST) : -1] for line in lines])))
    if not _has_pattern(lines):
        lines = sorted(lines, key=lambda line: not line.startswith(_TEST))
    return _call("not", _all_of(lines))


def _variable(variable: Variable) -> str:
    name = clips_name(variable.name)
    return f"{'$' * bool(variable.type.item)}?{name if name[0].isalpha() else f'v/{name}'}"


def _alike(one: ValueType, other: ValueType) -> bool:
    """Whether equal values of the two types are `eq` in CLIPS."""
    if one.item and other.item:
        return _alike(one.item, other.item)
    return one.kind == other.kind or bool({one.kind, other.kind} & {"null", "unknown"})


def _equal(left: str, one: ValueType, right: str, other: ValueType, where: Location) -> str:
    """`eq` tells 1 from 1.0, and `=` fails on anything but a number."""
    if one.is_number and other.is_number and not (one.nullable or other.nullable):
        return _call("=", left, right)
    if _alike(one, other):
        return _call("eq", left, right)
    raise _refusal("comparing whole numbers with floats in lists or beside null", where)
