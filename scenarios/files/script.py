"""What a scenario does and asks in a run: its facts, events, metrics, scores and expectations."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from exgate.agent.intake import FactData
from exgate.errors import InputError, InputErrors, Location
from exgate.scenarios.files.conditions import (
    Condition,
    Pattern,
    read_condition,
    read_pattern,
    require_number,
    with_types,
)
from exgate.scenarios.files.format import MODES, TALLIES, EventSection, ScenarioFile
from exgate.scenarios.files.parameters import holding
from exgate.scenarios.worlds.vocabulary import FACT_TYPES
from exgate.symbolic import Program, load_rules
from exgate.symbolic.language.document import Node
from exgate.symbolic.language.expressions import read_expression
from exgate.symbolic.language.gathering import gathering
from exgate.symbolic.language.scope import Scope
from exgate.symbolic.language.terms import Constant, Term
from exgate.symbolic.language.types import FLOAT
from exgate.symbolic.language.values import VARIABLE

BUILT_IN_METRICS = ("ticks", "targets", "found", "reports", "false_reports", "reward")
_CATEGORY_SLOTS = {"goal": "find", "cue": "category"}


@dataclass(frozen=True)
class Event:
    at: int | None
    when: Condition | None = None
    delay: int = 0
    repeat: bool = False
    add: FactData | None = None
    remove: FactData | None = None
    faults: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Metric:
    tally: str
    condition: Condition
    slot: str | None


@dataclass(frozen=True)
class Expectation:
    """`mode` is `eventually`, `never`, `always`, or `metric` for a threshold at the end."""

    mode: str
    condition: Condition
    where: Location
    within: int | None = None
    until: Condition | None = None
    after: Condition | None = None

    def __str__(self) -> str:
        parts = (
            self.after and f"after {self.after},",
            self.mode != "metric" and self.mode,
            self.condition,
            self.until and f"until {self.until}",
            self.within and f"within {self.within} ticks",
        )
        return " ".join(str(part) for part in parts if part)


class Script:
    """Reads those parts by the program's types, and raises all their errors at once."""

    def __init__(self, root: Node, settings: ScenarioFile, program: Program, parameters: dict[str, Constant]) -> None:
        self.facts: list[FactData] = []
        self.events: list[Event] = []
        self.metrics: dict[str, Metric] = {}
        self.scores: dict[str, Term] = {}
        self.expectations: list[Expectation] = []
        self.sought: list[tuple[str, Location]] = []
        """The categories that goals and cues name."""

        self._keys: dict[str, Node] = root.value
        self._program = program
        self._watched = with_types(program, _world_types())
        self._names = list(BUILT_IN_METRICS)
        self._errors: list[InputError] = []
        self._read(settings, parameters)
        for key in ("metrics", "scores", "events", "expect"):
            for node in self._items(key):
                self._errors += _unanswerable(node, settings.world.unknowns)
        if self._errors:
            raise InputErrors(self._errors)

    def _read(self, settings: ScenarioFile, parameters: dict[str, Constant]) -> None:
        for node in self._items("facts"):
            with gathering(self._errors):
                self.facts.append(self._fact(node))
        goals = (fact for fact in self._program.facts if fact.type == "goal")
        self.sought += [(goal.slots["find"], goal.where) for goal in goals if goal.slots["find"]]
        for name, node in self._named("metrics"):
            with gathering(self._errors), self._naming(name, node, parameters):
                self.metrics[name] = self._metric(node)
        for name, node in self._named("scores"):
            with gathering(self._errors), self._naming(name, node, parameters):
                self.scores[name] = self._score(node, parameters)
        for node, event in zip(self._items("events"), settings.events, strict=True):
            with gathering(self._errors):
                self.events.append(self._event(node, event))
        for node, section in zip(self._items("expect"), settings.expect, strict=True):
            with gathering(self._errors):
                self.expectations.append(self._expectation(node, section.within))

    def _fact(self, node: Node) -> FactData:
        fact = self._program.read_fact(node)
        if (slot := _CATEGORY_SLOTS.get(fact.type)) and fact.slots[slot] is not None:
            self.sought.append((fact.slots[slot], node.value[fact.type].value.get(slot, node).where))
        return {fact.type: fact.slots}

    def _event(self, node: Node, section: EventSection) -> Event:
        removed = self._program.read_fact(node.value["remove"], whole=False) if section.remove else None
        return Event(
            section.at,
            self._condition(node, "when"),
            section.delay,
            section.repeat,
            self._fact(node.value["add"]) if section.add else None,
            {removed.type: removed.slots} if removed else None,
            section.faults.model_dump(exclude_unset=True) if section.faults else {},
        )

    def _metric(self, node: Node) -> Metric:
        tally = next(key for key in TALLIES if _has(node, key))
        if not _has(node, "of"):
            return Metric(tally, read_condition(node.value[tally], self._watched, self._names), None)
        pattern: Pattern = read_pattern(node.value["of"], self._watched)
        require_number(self._watched, pattern.type, node.value[tally])
        return Metric(tally, pattern, node.value[tally].value)

    def _score(self, node: Node, parameters: dict[str, Constant]) -> Term:
        scope = Scope({}, self._program.functions, self._errors, parameters, dict.fromkeys(self._names, FLOAT))
        term = read_expression(node, scope)
        if not term.type.is_number:
            raise node.error(f"a score must be a number, and this is {term.type}. Write `1 if ... else 0`.")
        return term

    def _expectation(self, node: Node, within: int | None) -> Expectation:
        if _has(node, "metric"):
            given = holding(node, {key: value for key, value in node.value.items() if not value.is_null})
            return Expectation("metric", read_condition(given, self._watched, self._names), node.where)
        mode = next(key for key in MODES if _has(node, key))
        condition = read_condition(node.value[mode], self._watched, self._names)
        return Expectation(
            mode, condition, node.where, within, self._condition(node, "until"), self._condition(node, "after")
        )

    def _condition(self, parent: Node, key: str) -> Condition | None:
        return read_condition(parent.value[key], self._watched, self._names) if _has(parent, key) else None

    def _items(self, key: str) -> list[Node]:
        return self._keys[key].items() if key in self._keys else []

    def _named(self, key: str) -> list[tuple[str, Node]]:
        return list(self._keys[key].mapping(key).items()) if key in self._keys else []

    @contextmanager
    def _naming(self, name: str, node: Node, parameters: Mapping[str, Constant]) -> Iterator[None]:
        """The name is known from then on, even if its definition has an error."""
        if not name.isidentifier():
            raise InputError("this name can have only letters, digits and _.", node.key_where)
        if name in self._names or name in parameters:
            raise InputError(f"there is already a metric, score or parameter '{name}'. Rename this.", node.key_where)
        try:
            yield
        finally:
            self._names.append(name)


def _unanswerable(node: Node, unknowns: Mapping[str, str]) -> Iterator[InputError]:
    """A question about what the world never tells could not fail."""
    names = [node.key.value] if node.key and node.key.value.startswith("world.") else []
    if node.is_scalar:
        names += [node.value] if node.key and node.key.value == "metric" else VARIABLE.findall(node.value)
    yield from (
        InputError(f"{name} is unknown: {unknowns[name]}", node.key_where) for name in names if name in unknowns
    )
    for child in () if node.is_scalar or not unknowns else node.value.values() if node.is_mapping else node.value:
        yield from _unanswerable(child, unknowns)


def _has(node: Node, key: str) -> bool:
    return key in node.value and not node.value[key].is_null


@cache
def _world_types() -> Program:
    return load_rules({"types": FACT_TYPES})
