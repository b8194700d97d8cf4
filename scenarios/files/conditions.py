"""What expectations, triggers and metrics ask about a moment of a run."""

import json
import operator
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Protocol, TypeAlias

from exgate.errors import InputError, InputErrors, suggest
from exgate.scenarios.files.parameters import holding
from exgate.symbolic import Program
from exgate.symbolic.language.document import NUMBER, Node

COMPARISONS = {"at_least": operator.ge, "at_most": operator.le, "above": operator.gt, "below": operator.lt}
MOST_FACTS_SHOWN = 3

Slots: TypeAlias = Mapping[str, Any]


class Moment(Protocol):
    """The end of a tick."""

    def facts(self, kind: str, slots: Slots) -> Iterator[Slots]:
        """Those of this type that have these values."""

    def metric(self, name: str) -> float | None: ...


@dataclass(frozen=True)
class Bounds:
    limits: Mapping[str, float]

    def admit(self, value: float | None) -> bool:
        return value is not None and all(COMPARISONS[word](value, limit) for word, limit in self.limits.items())

    def margin(self, value: float) -> float:
        """How far inside the nearest limit, as a share of that limit. Below 0 is outside."""
        return min(
            (value - limit if word in ("at_least", "above") else limit - value) / (abs(limit) or 1)
            for word, limit in self.limits.items()
        )

    def __str__(self) -> str:
        return " and ".join(f"{word.replace('_', ' ')} {limit:g}" for word, limit in self.limits.items())


@dataclass(frozen=True)
class Pattern:
    """Any fact of the type that has these values, and numbers within these bounds."""

    type: str
    slots: Slots
    bounds: Mapping[str, Bounds] = field(default_factory=dict)

    def matches(self, now: Moment) -> Iterator[Slots]:
        facts = now.facts(self.type, self.slots)
        return (fact for fact in facts if all(bounds.admit(fact.get(slot)) for slot, bounds in self.bounds.items()))

    def holds(self, now: Moment) -> bool:
        return next(self.matches(now), None) is not None

    def account(self, now: Moment) -> str:
        if (match := next(self.matches(now), None)) is not None:
            return f"there is {_shown(self.type, match)}"
        others = list(islice(now.facts(self.type, {}), MOST_FACTS_SHOWN + 1))
        if 0 < len(others) <= MOST_FACTS_SHOWN:
            return f"there is only {' and '.join(_shown(self.type, other) for other in others)}"
        return f"there is no {self}"

    def __str__(self) -> str:
        return _shown(self.type, {**self.slots, **{slot: str(bounds) for slot, bounds in self.bounds.items()}}, True)


@dataclass(frozen=True)
class Threshold:
    metric: str
    bounds: Bounds

    def holds(self, now: Moment) -> bool:
        return self.bounds.admit(now.metric(self.metric))

    def account(self, now: Moment) -> str:
        value = now.metric(self.metric)
        return f"{self.metric} has no value" if value is None else f"{self.metric} is {value:g}"

    def __str__(self) -> str:
        return f"{self.metric} {self.bounds}"


@dataclass(frozen=True)
class Combination:
    """`word` is `all`, `any` or `not`."""

    word: str
    parts: tuple["Condition", ...]

    def holds(self, now: Moment) -> bool:
        return (any if self.word == "any" else all)(part.holds(now) for part in self.parts) != (self.word == "not")

    def account(self, now: Moment) -> str:
        return "; ".join(part.account(now) for part in self.parts)

    def __str__(self) -> str:
        text = (" or " if self.word == "any" else " and ").join(map(str, self.parts))
        return "not " * (self.word == "not") + (f"({text})" if len(self.parts) > 1 else text)


Condition: TypeAlias = Pattern | Threshold | Combination


def read_condition(node: Node, program: Program, metrics: Collection[str]) -> Condition:
    """The program's types include those of the world's facts."""
    keys = node.mapping("a condition")
    if "metric" in keys and not keys["metric"].is_mapping:
        if (name := keys.pop("metric").text("a metric's name")) not in metrics:
            raise node.value["metric"].error(f"there is no metric or score '{name}' here.{suggest(name, metrics)}")
        return Threshold(name, _read_bounds(holding(node, keys)))
    if len(keys) == 1 and (word := next(iter(keys))) in ("all", "any", "not") and word not in program.types:
        if not keys[word].items():
            raise InputError(f"`{word}` needs a condition.", keys[word].key_where)
        return Combination(word, tuple(read_condition(part, program, metrics) for part in keys[word].items()))
    return read_pattern(node, program)


def read_pattern(node: Node, program: Program) -> Pattern:
    bounded: dict[str, Node] = {}
    if node.is_mapping and len(node.value) == 1 and (slots := next(iter(node.value.values()))).is_mapping:
        bounded = {slot: value for slot, value in slots.value.items() if value.is_mapping}
        exact = holding(slots, {slot: value for slot, value in slots.value.items() if slot not in bounded})
        node = holding(node, dict.fromkeys(node.value, exact))
    fact = program.read_fact(node, whole=False)
    for slot, value in bounded.items():
        require_number(program, fact.type, holding(value.key or value, slot))
    return Pattern(fact.type, fact.slots, {slot: _read_bounds(value) for slot, value in bounded.items()})


def require_number(program: Program, kind: str, slot: Node) -> None:
    declared = program.types[kind]
    if slot.value not in declared.slots:
        raise slot.error(declared.unknown_slot(slot.value))
    if not (given := declared.slots[slot.value].type).is_number:
        raise slot.error(f"{kind}.{slot.value} is {given}, and this needs a number.")


def with_types(program: Program, other: Program) -> Program:
    return replace(program, types={**other.types, **program.types})


def _read_bounds(node: Node) -> Bounds:
    if errors := node.unknown_keys("a bound", COMPARISONS):
        raise InputErrors(errors)
    if not node.value:
        raise node.error(f"give a bound: {', '.join(COMPARISONS)}.")
    for word, limit in node.value.items():
        if not NUMBER.fullmatch(limit.text(word)):
            raise limit.error(f"{word} must be a number, not '{limit.value}'.")
    return Bounds({word: float(limit.value) for word, limit in node.value.items()})


def _shown(kind: str, slots: Slots, nulls: bool = False) -> str:
    shown = [
        f"{slot}: {value if isinstance(value, str) else f'{value:.4g}' if type(value) is float else json.dumps(value)}"
        for slot, value in slots.items()
        if nulls or value not in (None, (), "")
    ]
    return f"{kind} {{{', '.join(shown)}}}" if shown else kind
