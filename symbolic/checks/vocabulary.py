"""Names that mean nothing to whatever reads or writes a slot from outside the rules."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from exgate.errors import Location, suggest
from exgate.symbolic.checks.findings import Finding
from exgate.symbolic.checks.survey import SlotName, Survey, Vocabulary, variables_in
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.terms import Constant, Operation, Term, Variable, comparison_of, subterms, unconverted

Part = ir.Pattern | ir.Add | ir.Derive | ir.Change


def _parts(rule: ir.Rule, survey: Survey) -> list[Part]:
    return [*survey.patterns[id(rule)], *(one for one in rule.then if isinstance(one, ir.Add | ir.Derive | ir.Change))]


def _homes(rule: ir.Rule, survey: Survey) -> dict[str, list[tuple[SlotName, Part]]]:
    homes = defaultdict(list)
    for part in _parts(rule, survey):
        for slot, variable in variables_in(part.slots):
            homes[variable.name].append(((part.type, slot), part))
    return homes


def spread_vocabularies(survey: Survey) -> dict[SlotName, Vocabulary]:
    """A slot shares the vocabulary of one that a variable ties it to, if it has that one's name or feeds it."""
    known = dict(survey.around.vocabularies)
    links = [homes for rule in survey.program.rules for homes in _homes(rule, survey).values() if len(homes) > 1]
    count = 0
    while count != len(known):
        count = len(known)
        for homes in links:
            for source, part in homes:
                if source in known:
                    feeds = not isinstance(part, ir.Pattern) and sum(isinstance(p, ir.Pattern) for _, p in homes) == 1
                    for slot, other in homes:
                        if slot[1] == source[1] or (feeds and isinstance(other, ir.Pattern)):
                            known.setdefault(slot, known[source])
    return known


def unknown_names(rule: ir.Rule, survey: Survey, known: Mapping[SlotName, Vocabulary]) -> Iterator[Finding]:
    for part in _parts(rule, survey):
        for slot, term in part.slots.items():
            if vocabulary := known.get((part.type, slot)):
                for constant in _results(term):
                    yield from _judge(constant.value, vocabulary, constant.where if constant.where.file else part.where)
    tests = [part.term for part in ir.walk(rule.when) if isinstance(part, ir.Test)]
    for comparison in filter(None, (comparison_of(term) for test in tests for term in subterms(test))):
        left, symbol, right = comparison
        if isinstance(left, Variable) and left.type.kind == "str" and isinstance(right, Constant):
            values = right.value if right.type.item else [right.value] if symbol in ("==", "!=") else []
            vocabulary = next((known[slot] for slot, _ in _homes(rule, survey)[left.name] if slot in known), None)
            for value in values if vocabulary else ():
                assert vocabulary is not None
                yield from _judge(value, vocabulary, right.where)


def unknown_names_in_fact(fact: ir.InitialFact, known: Mapping[SlotName, Vocabulary]) -> Iterator[Finding]:
    for slot, value in fact.slots.items():
        if vocabulary := known.get((fact.type, slot)):
            start = fact.where.text.find(str(value), fact.where.column)
            where = fact.where._replace(column=start + 1, length=len(str(value))) if start >= 0 else fact.where
            yield from _judge(value, vocabulary, where)


def _results(term: Term) -> list[Constant]:
    term = unconverted(term)
    if isinstance(term, Operation) and term.operator == "if":
        return [constant for branch in term.operands[1:] for constant in _results(branch)]
    return [term] if isinstance(term, Constant) else []


def _judge(value: Any, vocabulary: Vocabulary, where: Location) -> Iterator[Finding]:
    if isinstance(value, str) and value and value not in vocabulary.names:
        hint = vocabulary.hints.get(value) or suggest(value, vocabulary.names)
        yield Finding("unknown-name", f"{vocabulary.lacks} '{value}'.{hint}", where)
