"""What a condition or an action can refer to at its place in a rule."""

from __future__ import annotations

from dataclasses import field, replace
from typing import TYPE_CHECKING

from exgate.errors import InputError, Location, suggest
from exgate.symbolic.language.functions import Functions
from exgate.symbolic.language.lean import lean_dataclass
from exgate.symbolic.language.terms import Constant, Operation, Term, Variable, convert, subterms
from exgate.symbolic.language.types import UNKNOWN, FactType, ValueType, same_kind

if TYPE_CHECKING:
    from exgate.symbolic.language.program import Pattern

MAX_COPIED = 40  # parts of a slot's expression, which `$fact.slot` copies: copies of copies would double


@lean_dataclass
class Scope:
    types: dict[str, FactType]
    functions: Functions
    errors: list[InputError]
    parameters: dict[str, Constant] = field(default_factory=dict)
    variables: dict[str, ValueType] = field(default_factory=dict)
    patterns: dict[str, Pattern] = field(default_factory=dict)  # by the variable that names their fact
    enclosed: dict[str, tuple[str, Location]] = field(default_factory=dict)  # bound inside a `not` or the like
    has_clock: bool = False

    def inner(self) -> Scope:
        own = self.variables.copy(), self.patterns.copy(), self.enclosed.copy()
        return Scope(self.types, self.functions, self.errors, self.parameters, *own, self.has_clock)

    def with_clock(self) -> Scope:
        shared = self.parameters, self.variables, self.patterns, self.enclosed
        return Scope(self.types, self.functions, self.errors, *shared, has_clock=True)

    def knows(self, name: str) -> bool:
        return name in self.variables or name in self.parameters

    def bind(self, name: str, kind: ValueType, where: Location) -> Variable:
        if name in self.enclosed:
            keyword, first = self.enclosed.pop(name)
            message = (
                f"${name} is used inside `{keyword}` before line {where.line} binds it, so here it would match "
                f"anything. Move the `{keyword}` below that line, or use another name."
            )
            self.errors.append(InputError(message, first))
        self.variables[name] = kind
        return Variable(name, kind, where)

    def look_up(self, name: str, where: Location) -> Term:
        if name in self.parameters:
            return replace(self.parameters[name], where=where)
        if name not in self.variables:
            if name in self.enclosed:
                hint = f" It is bound only inside the `{self.enclosed[name][0]}` above."
            else:
                known = [f"${other}" for other in (*self.variables, *self.parameters)]
                hint = suggest(f"${name}", known) or " Bind it in a pattern first."
            self.errors.append(InputError(f"${name} has no value here.{hint}", where))
            return Variable(name, UNKNOWN, where)
        return Variable(name, self.variables[name], where)

    def slot_of(self, fact: Variable, slot: str, where: Location) -> Term:
        """`$fact.slot`. The fact's pattern is made to mention the slot if it does not."""
        pattern = self.patterns.get(fact.name)
        if fact.type is UNKNOWN or (pattern and pattern.type not in self.types):
            return Variable(fact.name, UNKNOWN, where)
        if pattern is None:
            raise InputError(f"${fact.name} is {fact.type}, not a fact, so it has no slots.", where)
        declared = self.types[pattern.type]
        if slot not in declared.slots:
            raise InputError(declared.unknown_slot(slot), where)
        own = Variable(f"{fact.name}.{slot}", declared.slots[slot].type, where)
        term = replace(pattern.slots.setdefault(slot, own), where=where)
        if sum(1 for _ in subterms(term)) > MAX_COPIED:
            raise InputError(f"the expression that gives ${own.name} is too long to repeat. Name it with `let`.", where)
        if same_kind(term.type, own.type) and (own.type.nullable or not term.type.nullable):
            return term
        # The slot equals a value of another type, as 1 equals 1.0. That value fits only where the pattern matches.
        term = convert(term, own.type, f"${own.name}")
        return replace(term, partial=True) if isinstance(term, Operation) else term

    def fact_type(self, name: str, where: Location) -> FactType | None:
        if name not in self.types:
            hint = suggest(name, self.types) or " Declare it under `types`, or include the file that does."
            self.errors.append(InputError(f"there is no type '{name}'.{hint}", where))
        return self.types.get(name)
