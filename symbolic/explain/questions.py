"""What can be asked about: a rule, or the facts of a type that have some values."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from exgate.errors import InputError, InputErrors, suggest
from exgate.symbolic.engine.facts import Fact
from exgate.symbolic.explain.wording import say_slots
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.document import Document


class Shape(NamedTuple):
    type: str
    slots: Mapping[str, Any]

    def __str__(self) -> str:
        return say_slots(self.type, self.slots)


Question = ir.Rule | Shape


def read_typed_fact(text: str, program: ir.Program, *, whole: bool) -> Shape:
    """`TYPE: {slot: value}` as it is typed at a prompt."""
    try:
        fact = program.read_fact(Document(text, "<typed>").root, whole=whole)
    except InputError as error:
        errors = error.errors if isinstance(error, InputErrors) else [error]
        raise InputError(f"in `{text}`, {' '.join(each.message for each in errors)}") from None
    return Shape(fact.type, fact.slots)


def read_question(subject: str | Fact, slots: Mapping[str, Any], program: ir.Program) -> Question:
    """A name that is both a rule's and a type's means the rule, unless slots or braces come with it."""
    if isinstance(subject, Fact):
        return Shape(subject._type, subject._asdict())
    subject = subject.strip()
    if not slots and (rule := next((rule for rule in program.rules if rule.name == subject), None)):
        return rule
    if subject in program.types:
        try:
            return Shape(subject, {slot: program.types[subject].value_for(slot, slots[slot]) for slot in slots})
        except ValueError as error:
            raise InputError(str(error)) from None
    if ":" in subject and not slots:
        return read_typed_fact(subject, program, whole=False)
    names = [*program.types, *(rule.name for rule in program.rules)]
    hint = " Write a fact as 'TYPE: {slot: value}'." if "{" in subject or "=" in subject else suggest(subject, names)
    raise InputError(f"there is no rule or type '{subject}'.{hint}")
