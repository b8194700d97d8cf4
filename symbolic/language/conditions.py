"""Reads the `when` of a rule or query."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from exgate.errors import InputError, suggest
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.document import NUMBER, Node
from exgate.symbolic.language.expressions import check_comparable, read_expression
from exgate.symbolic.language.program import Condition
from exgate.symbolic.language.scope import Scope
from exgate.symbolic.language.terms import Constant, Term, Variable, convert, show_term
from exgate.symbolic.language.types import (
    BOOL,
    FACT,
    FLOAT,
    INT,
    UNKNOWN,
    ValueType,
    common_type,
    fits,
    list_of,
    same_kind,
)
from exgate.symbolic.language.values import VARIABLE, read_constant, read_stored, read_term, variable_name

MAX_CONDITIONS = 200
MAX_NESTING = 20
MAX_JOINED = 80  # each may become a loop, and Python indents at most 100 deep

# Each keyword, and the keys that must stand beside it.
KEYWORDS: dict[str, tuple[str, ...]] = {
    "test": (), "let": (), "each": ("in",), "not": (), "exists": (), "any": (), "forall": ("holds",),
    "count": ("as",), "best": ("by",), "held": ("for",), "recently": ("times", "within"),
    **dict.fromkeys(("sum", "min", "max", "mean", "collect"), ("over", "as")),
}  # fmt: skip
BESIDE = {key for keys in KEYWORDS.values() for key in keys}
_OTHER_LANGUAGES = {"or": "any", "and": "a list of conditions", "if": "test", "bind": "let", "all": "forall"}
_FOREIGN_SLOT = re.compile(r"\?\w|[<>!]=?\s*[\d$]")
_UNIT = re.compile(r"(.*[\d\s])(s|seconds?|ticks?)")


def read_duration(node: Node, scope: Scope) -> ir.Duration:
    """Ticks, or seconds as `2.5s` or `$limit s`."""
    found = _UNIT.fullmatch(node.text("a duration"))
    if found and (NUMBER.fullmatch(found[1].strip()) or found[1].endswith(" ")):
        node = Node(node.document, found[1].strip(), node.line, node.column, node.quoted)
    else:
        found = None
    unit = "seconds" if found and found[2].startswith("s") else "ticks"
    amount = read_stored(node, FLOAT if unit == "seconds" else INT, f"a duration in {unit}", scope)
    if isinstance(amount, Constant) and amount.value <= 0:
        raise node.error("a duration must be above zero.")
    return ir.Duration(amount, unit)


def variable_uses(*nodes: Node) -> Counter[str]:
    """How often each variable is written, in the order in which they first are."""
    texts: list[str] = []
    waiting = list(reversed(nodes))
    while waiting:
        value = waiting.pop().value
        if type(value) is str:
            texts.append(value)
        elif type(value) is list:
            waiting += reversed(value)
        else:
            texts += value
            waiting += reversed(value.values())
    return Counter(VARIABLE.findall(" ".join(texts)))


def _weight(condition: Node) -> int:
    """Each variable of a `let` counts as a condition."""
    lets = condition.value.get("let") if type(condition.value) is dict else None
    return max(1, len(lets.value)) if lets and lets.is_mapping else 1


class ConditionReader:
    """Reads the conditions of one rule. Errors go to the scope's list, and reading goes on."""

    def __init__(self, rule: Node) -> None:
        self.rule = rule
        self.count = 0
        self.nesting = 0

    def read_all(self, node: Node, scope: Scope) -> list[Condition]:
        conditions: list[Condition] = []
        self.nesting += 1
        for item in node.items():
            self.count += _weight(item)
            try:
                if self.count > MAX_CONDITIONS or self.nesting > MAX_NESTING:
                    limits = f"{MAX_CONDITIONS} conditions, nested {MAX_NESTING} deep"
                    raise self.rule.error(f"a rule can have at most {limits}. Derive part of it in another rule.")
                conditions += self.read(item, scope)
            except InputError as error:
                scope.errors.append(error)
                for name in variable_uses(item):
                    scope.variables.setdefault(name, UNKNOWN)
            if self.count > MAX_CONDITIONS:
                break
        self.nesting -= 1
        if (
            len(conditions) > MAX_JOINED
            and sum(not isinstance(part, ir.Test | ir.Let) for part in conditions) > MAX_JOINED
        ):
            message = f"a rule can join at most {MAX_JOINED} conditions, apart from `test` and `let`."
            scope.errors.append(self.rule.error(f"{message} Derive part of it in another rule."))
        return conditions

    def read(self, node: Node, scope: Scope) -> list[Condition]:
        if not node.is_mapping:
            if node.is_sequence:
                return self.read_all(node, scope)
            if re.fullmatch(r"[\w.-]+", node.value):
                scope.fact_type(node.value, node.where)
                return [ir.Pattern(node.value, {}, where=node.where)]
            if node.value.startswith("$"):
                raise node.error("a condition needs a keyword. Write `test:` before an expression.")
        keys = node.mapping("a condition")
        heads = [key for key in keys if key not in BESIDE]
        if not heads:
            raise node.error("this names no type or keyword. `as`, `by` and the like go beside one, without a dash.")
        head = heads[0]
        needed = KEYWORDS.get(head, ())
        allowed = (*needed, "as") if head not in KEYWORDS or head == "best" else needed
        for key, value in keys.items():
            if key != head and key not in allowed:
                hint = suggest(key, allowed)
                hint = hint if "Did you mean" in hint else " Start each condition with a dash, and indent its slots."
                raise InputError(f"'{key}' cannot stand beside '{head}'.{hint}", value.key_where)
        for key in needed:
            if key not in keys:
                raise InputError(f"`{head}` needs `{key}:` beside it.", keys[head].key_where)
        reader: Callable[[str, dict[str, Node], Scope], list[Condition]] = self.pattern
        if head in KEYWORDS:
            reader = getattr(self, f"on_{head}", self.aggregate)
        conditions = reader(head, keys, scope)
        for condition in conditions:
            condition.where = keys[head].key_where
        return conditions

    def enclosed(self, keyword: str, node: Node, scope: Scope) -> tuple[list[Condition], Scope]:
        """Conditions whose new variables stay inside them."""
        inner = scope.inner()
        if keyword != "best":  # whose variables are seen below it
            inner.enclosed = {}
        if not node.items():
            raise InputError(f"`{keyword}` needs a condition. Indent it further than `{keyword}`.", node.key_where)
        return self.read_all(node, inner), inner

    def hide(self, keyword: str, conditions: list[Condition], scope: Scope) -> None:
        for name, variable in ir.mentioned_by(conditions).items():
            if name not in scope.variables and variable.type is not UNKNOWN:
                scope.enclosed.setdefault(name, (keyword, variable.where))

    def new_variable(self, node: Node, kind: ValueType, scope: Scope) -> Variable:
        name = variable_name(node)
        if name is None:
            raise node.error("this must be a variable, such as $item.")
        if scope.knows(name):
            raise node.error(f"${name} already has a value. Use another name.")
        return scope.bind(name, kind, node.where)

    def pattern(self, name: str, keys: dict[str, Node], scope: Scope) -> list[Condition]:
        node = keys[name]
        if name not in scope.types:
            hint = f" Write {_OTHER_LANGUAGES[name]}." if name in _OTHER_LANGUAGES else suggest(name, KEYWORDS)
            if "Choose" not in hint and "Did you mean" not in suggest(name, scope.types):
                raise InputError(f"there is no type or keyword '{name}'.{hint}", node.key_where)
        declared = scope.types.get(name) or scope.fact_type(name, node.key_where)
        pattern = ir.Pattern(name, {})
        # Plain variables go first, so that the order of the slots never matters.
        slots = node.mapping("slots")
        variables = {slot: found for slot, value in slots.items() if (found := variable_name(value))}
        for slot in variables | slots:
            value = slots[slot]
            kind = declared.slots[slot].type if declared and slot in declared.slots else UNKNOWN
            if declared and kind is UNKNOWN and slot not in declared.slots:
                hint = " Put a space after the colon." if ":" in slot else ""
                message = f"`as` goes beside '{name}', not among its slots." if slot == "as" else None
                scope.errors.append(InputError(message or declared.unknown_slot(slot) + hint, value.key_where))
            if slot in variables and not scope.knows(variables[slot]):
                pattern.slots[slot] = scope.bind(variables[slot], kind, value.where)
                continue
            try:
                pattern.slots[slot] = self.compared(value, kind, f"{name}.{slot}", scope)
            except InputError as error:
                scope.errors.append(error)
        if "as" in keys:
            self.name_fact(pattern, keys["as"], scope)
        return [pattern]

    def name_fact(self, pattern: ir.Pattern, node: Node, scope: Scope) -> None:
        pattern.fact = self.new_variable(node, FACT, scope)
        scope.patterns[pattern.fact.name] = pattern

    def compared(self, node: Node, kind: ValueType, what: str, scope: Scope) -> Term:
        """The value that a slot must have."""
        if node.is_scalar and not node.quoted and _FOREIGN_SLOT.match(node.value):
            raise node.error("bind a variable such as $x here, and put any comparison in a `test` below.")
        term = read_term(node, kind, what, scope)
        check_comparable(kind, term, what)
        return term

    def on_test(self, keyword: str, keys: dict[str, Node], scope: Scope) -> list[Condition]:
        term = read_expression(keys[keyword], scope)
        if not fits(term.type, BOOL):
            raise keys[keyword].error(f"a test must be true or false, but this is {term.type}. Compare it.")
        return [ir.Test(term)]

    def on_let(self, keyword: str, keys: dict[str, Node], scope: Scope) -> list[Condition]:
        lets: list[Condition] = []
        for node in keys[keyword].mapping("`let`").values():
            assert node.key is not None
            if node.quoted and node.is_scalar and re.fullmatch(r"[^\W\d][\w -]*", node.value):
                term: Term = read_term(node, ValueType("str"), "this", scope)
            else:
                term = read_expression(node, scope)
            variable = self.new_variable(node.key, term.type, scope)
            lets.append(ir.Let(variable, convert(term, term.type, f"${variable.name}")))
        return lets

    def on_each(self, keyword: str, keys: dict[str, Node], scope: Scope) -> list[Condition]:
        term = read_expression(keys["in"], scope)
        if term.type.kind not in ("list", "unknown"):
            raise keys["in"].error(f"`each` needs a list, but this is {term.type}.")
        variable = self.new_variable(keys[keyword], term.type.item or UNKNOWN, scope)
        return [ir.Each(variable, convert(term, term.type.bare, show_term(term)))]

    def on_not(self, keyword: str, keys: dict[str, Node], scope: Scope) -> list[Condition]:
        conditions, _ = self.enclosed(keyword, keys[keyword], scope)
        self.hide(keyword, conditions, scope)
        return [ir.Not(conditions) if keyword == "not" else ir.Exists(conditions)]

    on_exists = on_not

    def on_forall(self, keyword: str, keys: dict[str, Node], scope: Scope) -> list[Condition]:
        conditions, inner = self.enclosed(keyword, keys[keyword], scope)
        conditions.append(ir.Not(self.enclosed("holds", keys["holds"], inner)[0], where=keys["holds"].key_where))
        self.hide(keyword, conditions, scope)
        return [ir.Not(conditions, keyword)]

    def on_any(self, keyword: str, keys: dict[str, Node], scope: Scope) -> list[Condition]:
        node = keys[keyword]
        if not node.is_sequence or not node.value:
            raise InputError("`any` needs a list of alternatives.", node.key_where)
        read = [self.enclosed(keyword, item, scope) for item in node.value]
        variables = []
        for name, first in ir.bound_by(read[0][0]).items():
            kinds = [inner.variables.get(name) for _, inner in read]
            if name in scope.variables or first.type is FACT or None in kinds:
                continue
            kind = first.type
            for other in filter(None, kinds):
                if UNKNOWN not in (kind, other) and not same_kind(kind, other):
                    raise InputError(f"${name} is {kind} in one alternative and {other} in another.", first.where)
                kind = common_type(kind, other) or kind
            variables.append(scope.bind(name, kind, first.where))
        for conditions, _ in read:
            self.hide(keyword, conditions, scope)
        return [ir.AnyOf([conditions for conditions, _ in read], variables)]

    def ordered(self, node: Node, keyword: str, scope: Scope) -> Term:
        """An expression whose values can be added up or sorted."""
        term = read_expression(node, scope)
        if term.type.kind in ("fact", "null") or (keyword in ("sum", "mean") and not term.type.is_number):
            raise node.error(f"`{keyword}` does not work on {term.type}.")
        return convert(term, term.type._replace(nullable=False), show_term(term))

    def aggregate(self, keyword: str, keys: dict[str, Node], scope: Scope) -> list[Condition]:
        conditions, inner = self.enclosed(keyword, keys.get("over", keys[keyword]), scope)
        term = None if keyword == "count" else self.ordered(keys[keyword], keyword, inner)
        given = term.type if term else INT
        kind = {"mean": FLOAT, "collect": list_of(given), "sum": given.bare}.get(keyword, given)
        variable = self.new_variable(keys["as"], kind, scope)
        if variable.name in inner.variables:
            raise keys["as"].error(f"${variable.name} is also used inside this `{keyword}`. Use another name.")
        self.hide(keyword, conditions, scope)
        return [ir.Aggregate(keyword, conditions, term, variable)]

    def on_best(self, keyword: str, keys: dict[str, Node], scope: Scope) -> list[Condition]:
        conditions, inner = self.enclosed(keyword, keys[keyword], scope)
        if "as" in keys:
            patterns = ir.patterns_among(conditions)
            if len(patterns) != 1 or patterns[0].fact:
                raise InputError("put `as` beside the pattern that it names, inside `best`.", keys["as"].key_where)
            self.name_fact(patterns[0], keys["as"], inner)
        by = [self.ordered(node, "by", inner) for node in keys["by"].items()]
        scope.variables, scope.patterns, scope.enclosed = inner.variables, inner.patterns, inner.enclosed
        return [ir.Best(conditions, by)]

    def on_held(self, keyword: str, keys: dict[str, Node], scope: Scope) -> list[Condition]:
        fixed = replace(scope, variables={}, patterns={}, enclosed={})
        conditions, _ = self.enclosed(keyword, keys[keyword], fixed)
        duration = read_duration(keys["for" if keyword == "held" else "within"], fixed)
        times = read_constant(keys["times"], INT, "`times`", fixed) if "times" in keys else None
        if times is not None and times < 1:
            raise keys["times"].error("`times` must be at least 1.")
        parts = [node for key, node in self.rule.value.items() if key in ("when", "then", "given")]
        outside = variable_uses(*parts) - variable_uses(keys[keyword])
        variables = []
        bound = ir.bound_by(conditions)
        for name, variable in ir.mentioned_by(conditions).items():
            if name in scope.variables and variable.type is not UNKNOWN:
                if name not in bound or not same_kind(scope.variables[name], variable.type):
                    message = f"`{keyword}` must bind ${name} in a pattern of its own, as {scope.variables[name]}."
                    raise InputError(message, variable.where)
                variables.append(bound[name])
            elif name in bound and name in outside and variable.type is not FACT:
                variables.append(scope.bind(name, bound[name].type, bound[name].where))
        self.hide(keyword, conditions, scope)
        return [ir.Temporal(conditions, duration, times, variables)]

    on_recently = on_held
