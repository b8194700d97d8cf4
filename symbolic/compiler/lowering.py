"""Flattens nested conditions. Each nested part becomes a scratch table or a view that is kept up to date by itself.

A part that reads outer variables without binding them, such as "no goal is more urgent than $u", cannot stand alone.
It is evaluated over a domain: a scratch table of the values that the conditions above it give those variables.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

from exgate.errors import Location
from exgate.symbolic.compiler.clauses import (
    SCRATCH,
    ActingClause,
    Assign,
    Check,
    Clause,
    Literal,
    Lookup,
    Lowered,
    Scan,
    Spread,
    ViewShape,
    identities,
    mentions,
    names_in,
)
from exgate.symbolic.compiler.timers import AT_ONCE, timer_for
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.cycles import components
from exgate.symbolic.language.terms import Constant, Operation, Term, Variable, is_partial, python_source, variables_of
from exgate.symbolic.language.types import HIDDEN, INT, UNKNOWN, FactType, Slot, ValueType, same_kind

_LOWERED: WeakKeyDictionary[ir.Program, Lowered] = WeakKeyDictionary()


def lower(program: ir.Program) -> Lowered:
    if program not in _LOWERED:
        _LOWERED[program] = _Lowering(program).result
    return _LOWERED[program]


class _Lowering:
    def __init__(self, program: ir.Program) -> None:
        self.result = Lowered(dict(program.types))
        self.serial = count()
        self.shared: dict[Any, str] = {}
        self.rule = ""
        for rule in sorted(program.rules, key=lambda rule: -rule.priority):
            self.rule = rule.name
            self.add_rule(rule)
        for query in program.queries.values():
            self.rule = query.name
            given = self.scratch(list(query.given.slots), query.where)
            self.result.queries[query.name] = self.flatten(query.when, [given])
        self.result.strata = _strata(self.result)

    def fresh(self, kind: ValueType = UNKNOWN) -> Variable:
        return Variable(f"{HIDDEN}{next(self.serial)}", kind)

    def add_rule(self, rule: ir.Rule) -> None:
        body = self.flatten(rule.when, [])
        for action in rule.then:
            if isinstance(action, ir.Derive):
                own = list(body)
                head = tuple(self.atom(term, own) for term in action.slots.values())
                self.result.clauses.append(Clause(rule.name, own, action.type, head))
        if actions := [action for action in rule.then if not isinstance(action, ir.Derive)]:
            acting = rule if len(actions) == len(rule.then) else replace(rule, then=list(actions))
            self.result.acting.append(ActingClause(acting, body, len(self.result.acting)))

    def atom(self, term: Term, body: list[Literal]) -> Variable | Constant:
        """The term itself, or a variable that the body is made to compute."""
        if not isinstance(term, Operation):
            return term
        variable = self.fresh(term.type)
        body.append(Assign(variable.name, term, term.where))
        return variable

    def flatten(self, conditions: list[ir.Condition], prefix: list[Literal]) -> list[Literal]:
        body = list(prefix)
        for condition in conditions:
            match condition:
                case ir.Pattern():
                    self.pattern(condition, body)
                case ir.Test():
                    body += _checks(condition.term)
                case ir.Let():
                    body.append(_equation(condition.variable, condition.term, condition.where))
                case ir.Each():
                    self.each(condition, body)
                case ir.Exists():
                    self.alternatives([condition.conditions], [], condition.where, body)
                case ir.AnyOf():
                    self.alternatives(condition.branches, condition.variables, condition.where, body)
                case ir.Temporal():
                    self.temporal(condition, body)
                case _:
                    self.view(condition, body)
        return body

    def pattern(self, pattern: ir.Pattern, body: list[Literal]) -> None:
        declared = self.result.types[pattern.type]
        columns: dict[int, Variable | Constant] = {}
        after: list[Literal] = []
        for name, term in pattern.slots.items():
            kind = declared.slots[name].type
            if isinstance(term, Operation) or (isinstance(term, Variable) and not same_kind(term.type, kind)):
                is_ready = {variable.name for variable in variables_of(term)} <= set(names_in(body))
                (body if is_ready else after).append(_equation(own := self.fresh(kind), term, term.where))
                term = own
            columns[declared.columns[name]] = term
        identity = pattern.fact or self.fresh()
        body += [Scan(pattern.type, dict(sorted(columns.items())), identity.name, pattern.where), *after]

    def scratch(self, names: list[str], where: Location, table: str | None = None) -> Scan:
        """A scan of a scratch table with these columns. Without a name, the table is new."""
        table = table or f"{SCRATCH}{next(self.serial)}"
        self.result.types.setdefault(table, FactType(table, {name: Slot(name, UNKNOWN) for name in names}))
        return Scan(table, dict(enumerate(_variables(names), 1)), self.fresh().name, where)

    def relation(self, bodies: list[list[Literal]], names: list[str], where: Location) -> Scan:
        """A scan of the distinct values that any of the bodies gives these variables."""
        head = _variables(names)
        signature = tuple(_signature(body, head) for body in bodies)
        scan = self.scratch(names, where, self.shared.get(signature))
        if signature not in self.shared:
            self.shared[signature] = scan.source
            self.result.clauses += [Clause(self.rule, body, scan.source, head) for body in bodies]
        return scan

    def each(self, each: ir.Each, body: list[Literal]) -> None:
        names = [*dict.fromkeys(variable.name for variable in variables_of(each.term)), each.variable.name]
        body.append(self.relation([[*body, Spread(each.variable.name, each.term, each.where)]], names, each.where))

    def alternatives(
        self, branches: list[list[ir.Condition]], exported: list[Variable], where: Location, body: list[Literal]
    ) -> None:
        branches = [self.hoisted(branch, body) for branch in branches]
        shared = _shared([condition for branch in branches for condition in branch], [], body)
        alone = all(self.stands_alone(branch, [], shared, body) for branch in branches)
        domain: list[Literal] = [] if alone else [self.relation([list(body)], shared, where)]
        names = list(dict.fromkeys([*shared, *(variable.name for variable in exported)]))
        body.append(self.relation([self.flatten(branch, domain) for branch in branches], names, where))

    def temporal(self, temporal: ir.Temporal, body: list[Literal]) -> None:
        timer = timer_for(temporal)
        if timer.types[0].name not in self.result.types:
            self.result.types |= {declared.name: declared for declared in timer.types}
            for rule in timer.rules:
                self.add_rule(replace(rule, doc=self.rule))
        names = [variable.name for variable in temporal.variables]
        body.append(self.relation([self.flatten(timer.conditions, [])], names, temporal.where))

    def view(self, condition: ir.Not | ir.Aggregate | ir.Best, body: list[Literal]) -> None:
        conditions, where = self.hoisted(condition.conditions, body), condition.where
        terms = ir.terms_of(condition)
        shared = _shared(conditions, terms, body)
        domain = (
            None if self.stands_alone(conditions, terms, shared, body) else self.relation([list(body)], shared, where)
        )
        inner = self.flatten(conditions, [replace(domain, weak=True)] if domain else [])

        head: tuple[Variable | Constant, ...] = _variables(shared)
        result: str | tuple[str, ...] | None = None
        shape = ViewShape("not", len(shared))
        if isinstance(condition, ir.Aggregate):
            shape = ViewShape(
                condition.function, len(shared), bool(condition.term and condition.term.type.kind == "float")
            )
            result = condition.variable.name
            if condition.term:
                head += (self.atom(condition.term, inner),)
        elif isinstance(condition, ir.Best):
            shape = ViewShape("best", len(shared))
            result = tuple(name for name in ir.bound_by(conditions) if name not in shared)
            ranks = [self.atom(term, inner) for term in condition.by]
            head += (self.atom(_contender(ranks, identities(inner), result), inner),)

        signature = (shape, _signature(inner, head))
        if signature not in self.shared:
            self.shared[signature] = name = f"{SCRATCH}{next(self.serial)}"
            self.result.views[name] = shape
            self.result.clauses.append(Clause(self.rule, inner, name, head))
        lookup = Lookup(self.shared[signature], tuple(shared), result, where)
        # Passing through a table hides the moment when the domain has a new value and the view does not yet.
        body.append(self.relation([[domain, lookup]], names_in([lookup]), where) if domain else lookup)

    def hoisted(self, conditions: list[ir.Condition], body: list[Literal]) -> list[ir.Condition]:
        """Compute slot values such as `$x + 1` in the outer body, so that the nested part can stand alone."""
        patterns = ir.patterns_among(conditions)
        if not any(isinstance(term, Operation) for pattern in patterns for term in pattern.slots.values()):
            return conditions
        bound = set(mentions(body))

        def outside(term: Term, kind: ValueType) -> Term:
            if not isinstance(term, Operation) or is_partial(term) or not same_kind(term.type, kind):
                return term
            if any(variable.name not in bound for variable in variables_of(term)):
                return term
            body.append(_equation(own := self.fresh(kind), term, term.where))
            return own

        def rewritten(pattern: ir.Pattern) -> ir.Pattern:
            slots = self.result.types[pattern.type].slots
            return replace(
                pattern, slots={name: outside(term, slots[name].type) for name, term in pattern.slots.items()}
            )

        return [rewritten(part) if isinstance(part, ir.Pattern) else part for part in conditions]

    def stands_alone(
        self, conditions: list[ir.Condition], terms: list[Term], shared: list[str], body: list[Literal]
    ) -> bool:
        """Whether patterns bind each outer variable before it is read, and nothing needs the outer guards."""
        computed = terms + [
            term
            for part in ir.walk(conditions)
            for term in ir.terms_of(part)
            if isinstance(term, Operation) or not isinstance(part, ir.Pattern)
        ]
        if body and any(map(is_partial, computed)):
            return False
        operands = {variable.name for term in computed for variable in variables_of(term)}
        unbound = set(shared)
        for condition in conditions:
            if isinstance(condition, ir.Pattern):
                for name, term in condition.slots.items():
                    kind = self.result.types[condition.type].slots[name].type
                    if isinstance(term, Variable) and same_kind(term.type, kind):
                        meets_null = kind.nullable and not term.type.nullable and term.name in operands
                        unbound -= set() if meets_null else {term.name}
            if unbound and unbound & ir.mentioned_by([condition]).keys():
                return False
        return not unbound


def _strata(lowered: Lowered) -> list[list[str]]:
    """The record of a `recently` is a stratum too, so that what reads it never sees a tick without its new matches."""

    def reads(body: list[Literal]) -> list[str]:
        return [part.source for part in body if isinstance(part, Lookup) or (isinstance(part, Scan) and not part.weak)]

    needs: dict[str, list[str]] = {}
    for clause in lowered.clauses:
        needs.setdefault(clause.target, []).extend(reads(clause.body))
    records = {clause.rule.name: reads(clause.body) for clause in lowered.acting if clause.rule.module == AT_ONCE}
    strata = components(needs)
    if not records:
        return strata
    # A cycle through a record is no recursion: its strata keep their order, and the record comes after them.
    place = {name: number for number, names in enumerate(components(needs | records)) for name in names}
    return sorted([*strata, *([name] for name in records)], key=lambda names: place[names[0]])


def _variables(names: Iterable[str]) -> tuple[Variable, ...]:
    return tuple(Variable(name, UNKNOWN) for name in names)


def _shared(conditions: list[ir.Condition], terms: list[Term], body: list[Literal]) -> list[str]:
    """The outer variables that a nested part uses, in its own order."""
    used = [*ir.mentioned_by(conditions), *(variable.name for term in terms for variable in variables_of(term))]
    bound = set(mentions(body))
    return [name for name in dict.fromkeys(used) if name in bound]


def _checks(term: Term) -> list[Literal]:
    """A test as separate literals. An equation can bind a variable, and so turn a scan into a lookup."""
    if isinstance(term, Operation) and term.operator == "and":
        return [literal for operand in term.operands for literal in _checks(operand)]
    if isinstance(term, Operation) and term.operator == "==":
        for one, other in (term.operands, term.operands[::-1]):
            if isinstance(one, Variable) and same_kind(one.type, other.type) and one.type.item is None:
                return [_equation(one, other, term.where)]
    return [Check(term, term.where)]


def _equation(variable: Variable, term: Term, where: Location) -> Assign:
    core = term.operands[0] if isinstance(term, Operation) and term.operator == "convert" else term
    inverse = None
    if isinstance(core, Variable) and same_kind(core.type, variable.type):
        inverse = Assign(core.name, variable, where)
    elif isinstance(core, Operation) and core.operator in ("+", "-") and core.type.kind == variable.type.kind == "int":
        unknown, step = core.operands
        if isinstance(unknown, Variable) and isinstance(step, Constant):
            sign = "-" if core.operator == "+" else "+"
            template = f"(None if {{0}} is None else {{0}} {sign} {{1}})"
            inverse = Assign(unknown.name, Operation(sign, (variable, step), INT, template), where)
    return Assign(variable.name, term, where, inverse)


def _contender(ranks: list[Variable | Constant], ages: list[str], result: tuple[str, ...]) -> Operation:
    """What `best` sorts: the ranks, then the negated ids so that the oldest facts win, and last the result."""
    fields = iter(f"{{{index}}}, " for index in count())
    order = "".join(next(fields) for _ in ranks) + "".join(f"-{next(fields)}" for _ in ages)
    template = f"({order}({''.join(next(fields) for _ in result)}), )"
    return Operation("contender", (*ranks, *_variables(ages), *_variables(result)), UNKNOWN, template)


def _signature(body: list[Literal], head: Iterable[Variable | Constant]) -> Any:
    """Equal for clauses that differ only in the names of their variables, so that rules share nested parts."""
    numbers: dict[str, str] = {}

    def name(variable: str) -> str:
        return numbers.setdefault(variable, f"v{len(numbers)}")

    def source(term: Term) -> str:
        return python_source(term, name, lambda value: f"f{id(value)}" if callable(value) else repr(value))

    parts: list[Any] = []
    for literal in body:
        if isinstance(literal, Scan):
            columns = tuple((column, source(term)) for column, term in literal.columns.items())
            parts.append((literal.source, literal.weak, name(literal.identity), columns))
        else:
            computed = literal.source if isinstance(literal, Lookup) else source(literal.term)  # type: ignore[union-attr]
            parts.append((type(literal), computed, *map(name, (*literal.inputs, *literal.outputs))))
    return (*parts, *map(source, head))
