"""Parses and type-checks an expression. Only the syntax that has a method here can get through."""

from __future__ import annotations

import ast
import math
import re
import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NoReturn

from exgate.errors import InputError, Location, suggest
from exgate.symbolic.language.document import Node
from exgate.symbolic.language.functions import Signature, whole_power
from exgate.symbolic.language.scope import Scope
from exgate.symbolic.language.terms import (
    Constant,
    Operation,
    Term,
    Variable,
    convert,
    evaluate,
    subterms,
    variables_of,
)
from exgate.symbolic.language.types import (
    BOOL,
    FLOAT,
    INT,
    UNKNOWN,
    ValueType,
    common_type,
    fits,
    list_of,
    same_kind,
    sentence,
    type_of,
)

MAX_CHARACTERS = 2000
MAX_DEPTH = 40
MAX_LIST_NESTING = 10
MAX_JOINED = 10_000  # a rule that lengthens a value for ever leaves half the square of this in memory
CLOCK = "~now"  # the variable that `now()` reads

_TEXT_OR_DOLLAR = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\$(?=\w)""")
_WORDS = {"true": True, "false": False, "null": None}
_SYMBOLS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.In: "in", ast.NotIn: "not in", ast.And: "and", ast.Or: "or",
}  # fmt: skip
_HABITS = {
    r"(?<![=!<>])=(?!=)": " Compare with ==.",
    r"&&|\|\||!(?!=)": " Write and, or, not.",
    r"\?\w": " A variable starts with $.",
    r"\([^)]*$|\[[^\]]*$": " Close the bracket. Inside {...}, quote an expression that holds a comma.",
}


def read_expression(node: Node, scope: Scope) -> Term:
    """The expression that a scalar holds. One without variables is computed now."""
    if node.is_sequence:
        return list_term([read_expression(item, scope) for item in node.value], node.where)
    if len(node.text("an expression")) > MAX_CHARACTERS:
        raise node.error(f"an expression can have at most {MAX_CHARACTERS:,} characters. Split it with `let`.")
    parser = _Parser(node, scope)
    term = parser.parse()
    if isinstance(term, Operation) and parser.is_known_at_load:
        if variables_of(term):
            return term
        try:
            return Constant(evaluate(convert(term, term.type, "the result"), {}), term.type, term.where)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise node.error(f"this cannot be computed: {str(error).rstrip('.')}.") from None
    return term


def list_term(items: Sequence[Term], where: Location, text: str = "[...]") -> Term:
    item_type = _common(items, where, "the items of a list")
    if _nesting(item_type) >= MAX_LIST_NESTING:
        raise InputError(f"lists can be nested at most {MAX_LIST_NESTING} deep.", where)
    items = [_widen(item, item_type) for item in items]
    if all(isinstance(item, Constant) for item in items):
        return Constant(tuple(evaluate(item, {}) for item in items), list_of(item_type), where)
    template = f"({''.join(f'{{{index}}}, ' for index in range(len(items)))})"
    return Operation("list", tuple(items), list_of(item_type), template, where=where, text=text)


def check_comparable(kind: ValueType, term: Term, what: str) -> None:
    """Refuse a comparison that can never be true."""
    if common_type(kind, term.type) is None or (term.type.kind == "null" and not fits(term.type, kind)):
        raise InputError(f"{what} is {kind}, so it never equals {term.type}.", term.where)
    if kind.choices and isinstance(term, Constant):
        try:
            kind.accept(term.value)
        except ValueError as error:
            raise InputError(sentence(what, error), term.where) from None


def _common(terms: Sequence[Term], where: Location, what: str) -> ValueType:
    kind = UNKNOWN
    for term in terms:
        both = common_type(kind, term.type)
        if both is None or both.kind == "fact":
            raise InputError(f"{what} must be values of one type, but here is {kind} and {term.type}.", where)
        kind = both
    return kind


def _nesting(kind: ValueType) -> int:
    return 1 + _nesting(kind.item) if kind.item else 0


def _too_long() -> NoReturn:
    raise ValueError(f"the result of + is longer than the limit of {MAX_JOINED:,}")


def _widen(term: Term, wanted: ValueType) -> Term:
    """Make a whole number a float where the type says so."""
    if UNKNOWN in (wanted, wanted.item) or term.type.kind in ("null", "unknown") or same_kind(term.type, wanted):
        return term
    if isinstance(term, Constant):
        return Constant(wanted.accept(term.value), wanted, term.where)
    return convert(term, wanted, "the value")


@lru_cache(maxsize=1024)
def _syntax_of(text: str) -> ast.expr:
    source = _TEXT_OR_DOLLAR.sub(lambda found: "_" if found[0] == "$" else found[0], text)
    with warnings.catch_warnings(action="ignore"):  # Python's, about its own source code
        return ast.parse(source, mode="eval").body


class _Parser:
    def __init__(self, node: Node, scope: Scope) -> None:
        self.node = node
        self.scope = scope
        self.indent = len(node.value) - len(node.value.lstrip())
        self.text = node.value.strip().replace("\n", " ").replace("\r", " ")
        self.encoded: bytes = self.text.encode()  # Python counts columns in bytes
        self.depth = 0
        self.is_known_at_load = True  # unless it calls a plug-in or reads a fact

    def parse(self) -> Term:
        try:
            tree = _syntax_of(self.text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            hint = next((hint for habit, hint in _HABITS.items() if re.search(habit, self.text)), "")
            hint = hint or " To build text, join quoted parts with +, as in \"'found ' + $label\"."
            raise self.node.error(f"this is not a valid expression.{hint}") from None
        return self.term(tree)

    def spelling(self, tree: ast.expr) -> str:
        return self.encoded[tree.col_offset : tree.end_col_offset].decode()

    def where(self, tree: ast.expr) -> Location:
        start, end = tree.col_offset, tree.end_col_offset or 0
        if not self.text.isascii():
            start, end = len(self.encoded[:start].decode()), len(self.encoded[:end].decode())
        return self.node.span(self.indent + start, end - start)

    def error(self, tree: ast.expr, message: str) -> InputError:
        return InputError(message, self.where(tree))

    def term(self, tree: ast.expr) -> Term:
        method: Callable[[Any], Term] | None = getattr(self, f"on_{type(tree).__name__.lower()}", None)
        if method is None:
            raise self.error(tree, "rules do not have this kind of expression. Put such logic in a plug-in.")
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.node.error(f"this is nested more than {MAX_DEPTH} deep. Split it with `let`.")
        term = method(tree)
        self.depth -= 1
        return term

    def operation(
        self,
        tree: ast.expr,
        operator: str,
        operands: Sequence[Term],
        kind: ValueType,
        template: str,
        function: Callable[..., Any] | None = None,
        partial: bool = False,
    ) -> Term:
        partial = partial or (operator not in ("==", "!=", "if") and True in [term.type.nullable for term in operands])
        return Operation(
            operator, tuple(operands), kind, template, function, partial, self.where(tree), self.spelling(tree)
        )

    def typed(self, tree: ast.expr, wanted: ValueType) -> Term:
        term = self.term(tree)
        if not fits(term.type, wanted) or (wanted is BOOL and term.type.nullable):
            hint = " Compare it with something." if wanted is BOOL else ""
            raise self.error(
                tree, f"this must be {wanted}, but it is {term.type}{' or null' * term.type.nullable}.{hint}"
            )
        return term

    def symbol(self, tree: ast.expr, operator: ast.AST) -> str:
        if type(operator) not in _SYMBOLS:
            raise self.error(tree, "rules do not have this operator. Use ==, !=, and, or, or ** for a power.")
        return _SYMBOLS[type(operator)]

    def on_constant(self, tree: ast.Constant) -> Term:
        kind = type_of(tree.value)
        try:
            return Constant(kind.accept(tree.value), kind, self.where(tree))
        except ValueError as error:
            raise self.error(tree, sentence("this", error)) from None

    def on_name(self, tree: ast.Name) -> Term:
        word = self.spelling(tree)
        if word.startswith("$"):
            return self.scope.look_up(word[1:], self.where(tree))
        if word in _WORDS:
            return Constant(_WORDS[word], type_of(_WORDS[word]), self.where(tree))
        raise self.error(tree, f"'{word}' means nothing here. Write ${word} for a variable, or quote it for text.")

    def on_attribute(self, tree: ast.Attribute) -> Term:
        fact = self.term(tree.value)
        if not isinstance(fact, Variable):
            raise self.error(tree, "only a fact that `as` has named has slots.")
        self.is_known_at_load = False
        return self.scope.slot_of(fact, self.spelling(tree).rpartition(".")[2].strip(), self.where(tree))

    def on_list(self, tree: ast.List | ast.Tuple) -> Term:
        return list_term([self.term(item) for item in tree.elts], self.where(tree), self.spelling(tree))

    on_tuple = on_list

    def on_unaryop(self, tree: ast.UnaryOp) -> Term:
        if isinstance(tree.op, ast.Not):
            return self.operation(tree, "not", [self.typed(tree.operand, BOOL)], BOOL, "(not {0})")
        if isinstance(tree.op, ast.Invert):
            raise self.error(tree, "rules do not have this operator. Write not.")
        number = self.typed(tree.operand, FLOAT)
        if isinstance(tree.op, ast.UAdd):
            return number
        if isinstance(number, Constant):
            return Constant(-number.value, number.type.bare, self.where(tree))
        return self.operation(tree, "negate", [number], number.type.bare, "(-{0})")

    def on_boolop(self, tree: ast.BoolOp) -> Term:
        word, operands = self.symbol(tree, tree.op), [self.typed(value, BOOL) for value in tree.values]
        template = f" {word} ".join(f"{{{index}}}" for index in range(len(operands)))
        return self.operation(tree, word, operands, BOOL, f"({template})")

    def on_binop(self, tree: ast.BinOp) -> Term:
        symbol, left, right = self.symbol(tree, tree.op), self.term(tree.left), self.term(tree.right)
        kind = common_type(left.type, right.type)
        if kind is None or not (kind.is_number or (symbol == "+" and kind.kind in ("str", "list"))):
            hint = " Turn a number into text with str()." if symbol == "+" else ""
            raise self.error(tree, f"{symbol} does not work on {left.type} and {right.type}.{hint}")
        kind = FLOAT if symbol == "/" else kind.bare
        if symbol == "**":
            power = whole_power if kind == INT else math.pow
            return self.operation(tree, symbol, [left, right], kind, "{f}({0}, {1})", power, partial=True)
        if kind.item:
            left, right = _widen(left, kind), _widen(right, kind)
        if not kind.is_number:
            template = f"(_ if len(_ := {{0}} + {{1}}) <= {MAX_JOINED} else {{f}}())"
            return self.operation(tree, symbol, [left, right], kind, template, _too_long)
        divides = symbol in ("/", "//", "%") and not (isinstance(right, Constant) and right.value)
        return self.operation(tree, symbol, [left, right], kind, f"({{0}} {symbol} {{1}})", partial=divides)

    def on_compare(self, tree: ast.Compare) -> Term:
        sides = [tree.left, *tree.comparators]
        terms = [self.term(side) for side in sides]
        links = []
        for index, operator in enumerate(tree.ops):
            symbol, left, right = self.symbol(tree, operator), terms[index], terms[index + 1]
            self.check_comparison(tree, symbol, left, right, self.spelling(sides[index]))
            links.append(self.operation(tree, symbol, [left, right], BOOL, f"({{0}} {symbol} {{1}})"))
        if len(links) == 1:
            return links[0]
        if any(isinstance(part, Operation) and part.operator == "and" for term in terms for part in subterms(term)):
            raise self.error(tree, "a chain of comparisons cannot hold another one. Split it with `let`.")
        return self.operation(tree, "and", links, BOOL, f"({' and '.join(f'{{{n}}}' for n in range(len(links)))})")

    def check_comparison(self, tree: ast.expr, symbol: str, left: Term, right: Term, spelling: str) -> None:
        if symbol in ("==", "!="):
            asks_if_set = isinstance(left, Constant) and right.type.kind == "null"  # as of a parameter
            if left.type.kind != "null" and not asks_if_set:
                check_comparable(left.type, right, spelling)
            return
        if symbol.endswith("in"):
            kind = common_type(left.type, right.type.item or right.type)
            if kind and isinstance(right, Constant) and right.type.item:
                for item in right.value:
                    check_comparable(left.type, Constant(item, right.type.item, right.where), spelling)
            allowed = kind and (right.type.kind in ("list", "unknown") or kind.kind == "str")
        else:
            kind = common_type(left.type, right.type)
            allowed = kind and kind.kind not in ("fact", "null") and "null" not in (left.type.kind, right.type.kind)
        if not allowed:
            raise self.error(tree, f"{symbol} does not work on {left.type} and {right.type}.")

    def on_ifexp(self, tree: ast.IfExp) -> Term:
        test, branches = self.typed(tree.test, BOOL), [self.term(tree.body), self.term(tree.orelse)]
        kind = _common(branches, self.where(tree), "both sides of `if`")
        operands = [test, *(_widen(branch, kind) for branch in branches)]
        return self.operation(tree, "if", operands, kind, "({1} if {0} else {2})")

    def on_subscript(self, tree: ast.Subscript) -> Term:
        whole, part = self.term(tree.value), tree.slice
        if whole.type.kind not in ("list", "str", "unknown"):
            raise self.error(tree, f"only a list or text has items, and this is {whole.type}.")
        if not isinstance(part, ast.Slice):
            kind = whole.type.item or whole.type.bare
            return self.operation(tree, "item", [whole, self.typed(part, INT)], kind, "{0}[{1}]", partial=True)
        ends = [self.typed(end, INT) if end else Constant(None, INT) for end in (part.lower, part.upper, part.step)]
        return self.operation(tree, "slice", [whole, *ends], whole.type.bare, "{0}[{1}:{2}:{3}]", None, bool(part.step))

    def on_call(self, tree: ast.Call) -> Term:
        name = self.spelling(tree.func)
        if name == "now" and not tree.args:
            if not self.scope.has_clock:
                raise self.error(tree, "now() works only in `add` and `change`. Use `held`, `recently` or a tick fact.")
            return Variable(CLOCK, INT, self.where(tree))
        if name not in self.scope.functions:
            hint = suggest(name, self.scope.functions)
            hint = hint if "Did you mean" in hint else " If it is your own, name its Python file with --plugin."
            raise self.error(tree.func, f"there is no function '{name}'.{hint}")
        if tree.keywords:
            raise self.error(tree, "give arguments by position, not by name.")
        operands = [self.term(argument) for argument in tree.args]
        for signature in self.scope.functions[name]:
            wanted = _argument_types(signature, len(operands))
            if len(wanted) == len(operands) and all(map(fits, (term.type for term in operands), wanted)):
                return self.call(tree, name, signature, list(zip(operands, wanted, strict=True)))
        forms = " or ".join(f"({', '.join(map(str, form.arguments))})" for form in self.scope.functions[name][:4])
        raise self.error(tree, f"{name} takes {forms}, not ({', '.join(str(term.type) for term in operands)}).")

    def call(self, tree: ast.Call, name: str, signature: Signature, arguments: list[tuple[Term, ValueType]]) -> Term:
        self.is_known_at_load &= not signature.plugin
        operands = [
            convert(term, kind, f"an argument of {name}") if term.type.nullable else _widen(term, kind)
            for term, kind in arguments
        ]
        template = f"{{f}}({', '.join(f'{{{index}}}' for index in range(len(operands)))})"
        return self.operation(tree, name, operands, signature.result, template, signature.function, signature.partial)


def _argument_types(signature: Signature, count: int) -> tuple[ValueType, ...]:
    extra = count - len(signature.arguments) if signature.repeats else 0
    return signature.arguments + signature.arguments[-1:] * extra
