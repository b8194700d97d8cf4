"""Reads a scenario, and checks its parts against each other. No world or network is loaded."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from exgate.agent.intake import FactData
from exgate.errors import InputError, InputErrors, Location, suggest
from exgate.perception.runtime.card import Card, read_card
from exgate.scenarios.files.finding import find_scenario, model_source, path_from
from exgate.scenarios.files.format import ScenarioFile
from exgate.scenarios.files.overrides import apply_override
from exgate.scenarios.files.patterns import Pattern, read_pattern
from exgate.scenarios.files.rules import load_listed_rules
from exgate.scenarios.files.validation import validate
from exgate.scenarios.worlds.settings import RubbleSettings, WorldSettings
from exgate.scenarios.worlds.vocabulary import FACT_TYPES, actions_of
from exgate.symbolic import Program, load_rules
from exgate.symbolic.language.document import Document, Node

MODES: tuple[Literal["eventually", "never", "always"], ...] = ("eventually", "never", "always")
_CATEGORY_SLOTS = {"goal": "find", "cue": "category"}


@dataclass(frozen=True)
class Event:
    at: int
    add: FactData | None = None
    remove: FactData | None = None


@dataclass(frozen=True)
class Expectation:
    mode: Literal["eventually", "never", "always"]
    pattern: Pattern
    within: int | None
    where: Location

    def __str__(self) -> str:
        return f"{self.mode} {self.pattern}" + (f" within {self.within} ticks" if self.within else "")


@dataclass(frozen=True)
class Scenario:
    """A checked scenario. In `settings`, paths are resolved and the world has its target."""

    name: str
    path: Path
    settings: ScenarioFile
    program: Program
    card: Card
    """The model's `classes` and `categories`."""
    facts: tuple[FactData, ...]
    events: tuple[Event, ...]
    expectations: tuple[Expectation, ...]
    root: Node
    """The file's nodes, with the overrides in place."""

    @property
    def actions(self) -> tuple[str, ...]:
        """The names that an `act` can have in this world."""
        return actions_of(self.settings.world.kind)


def load_scenario(
    source: str | os.PathLike[str], overrides: Iterable[str] = (), *, functions: Iterable[Callable[..., Any]] = ()
) -> Scenario:
    """`overrides` are `KEY=VALUE` texts, as for `--set`. `functions` are the rules' plug-ins."""
    path = find_scenario(source)
    document = Document.read(path)
    if document.errors:
        raise InputErrors(document.errors)
    root = document.root
    root.mapping("a scenario")
    for override in overrides:
        apply_override(root, override)
    settings = validate(root)
    program = load_listed_rules(root.value["rules"], functions)
    model_node = root.value["perception"].value["model"]
    model = model_source(model_node)
    with blaming(model_node):
        card = read_card(model)

    reader = _Reader(root, settings, program, card)
    facts, events, expectations = reader.facts(), reader.events(), reader.expectations()
    reader.check_goals()
    if reader.errors:
        raise InputErrors(reader.errors)
    perception = settings.perception.model_copy(update={"model": model})
    settings = settings.model_copy(update={"world": reader.world(), "perception": perception})
    name = root.value["name"].value if settings.name else path.stem  # as it was typed: 007 is not 7
    return Scenario(name, path, settings, program, card, facts, events, expectations, root)


@contextmanager
def blaming(node: Node) -> Iterator[None]:
    """Points an error that has no line of its own at the node that led to it."""
    try:
        yield
    except InputError as error:
        if error.where and error.where.line:
            raise
        raise node.error(str(error)) from None


class _Reader:
    """Reads facts and patterns by the program's types, and gathers their errors."""

    def __init__(self, root: Node, settings: ScenarioFile, program: Program, card: Card) -> None:
        self.keys: dict[str, Node] = root.value
        self.settings = settings
        self.program = program
        self.card = card
        self.errors: list[InputError] = []
        self.sought: list[tuple[str, Location]] = []

    def facts(self) -> tuple[FactData, ...]:
        facts = []
        for node in self._items("facts"):
            with self._gathering():
                facts.append(self._fact(node))
        self.sought += [
            (fact.slots["find"], fact.where)
            for fact in self.program.facts
            if fact.type == "goal" and fact.slots["find"]
        ]
        return tuple(facts)

    def events(self) -> tuple[Event, ...]:
        events = []
        for node, section in zip(self._items("events"), self.settings.events, strict=True):
            with self._gathering():
                if section.add:
                    events.append(Event(section.at, add=self._fact(node.value["add"])))
                else:
                    pattern = read_pattern(node.value["remove"], self.program)
                    events.append(Event(section.at, remove={pattern.type: pattern.slots}))
        return tuple(events)

    def expectations(self) -> tuple[Expectation, ...]:
        world_types = load_rules({"types": FACT_TYPES}).types
        expectations = []
        for node, section in zip(self._items("expect"), self.settings.expect, strict=True):
            mode = next(mode for mode in MODES if getattr(section, mode))
            with self._gathering():
                pattern = read_pattern(node.value[mode], self.program, world_types)
                expectations.append(Expectation(mode, pattern, section.within, node.where))
        return tuple(expectations)

    def check_goals(self) -> None:
        for category, where in self.sought:
            try:
                self.card.category_index(category)
            except InputError as error:
                self.errors.append(InputError(error.message, where))

    def world(self) -> WorldSettings:
        world, keys = self.settings.world, self.keys["world"].value
        target, where = next(iter(self.sought), (None, None))
        if world.target is not None:
            target, where = keys["target"].value, keys["target"].where
            with blaming(keys["target"]):
                self.card.category_index(target)
            if self.sought and target not in dict(self.sought):
                fix = f"Change the goal, as with --set facts.goal.find={target}: the target follows it."
                raise InputError(f"the target is '{target}', but no goal finds it. {fix}", where)
        if isinstance(world, RubbleSettings) and target is not None and target not in world.categories:
            raise InputError(f"rubble has no category '{target}'.{suggest(target, world.categories)}", where)
        update = {"target": target}
        if not isinstance(world, RubbleSettings) and world.pictures is not None:
            path, name = path_from(keys["pictures"]), keys["pictures"].value
            is_name = not path.exists() and Path(name).name == name and not path.suffix
            update["pictures"] = name if is_name else str(path)
        return world.model_copy(update=update)

    def _fact(self, node: Node) -> FactData:
        fact = self.program.read_fact(node)
        slots: Mapping[str, Any] = fact.slots
        if (slot := _CATEGORY_SLOTS.get(fact.type)) and slots[slot] is not None:
            self.sought.append((slots[slot], node.value[fact.type].value.get(slot, node).where))
        return {fact.type: slots}

    def _items(self, key: str) -> list[Node]:
        return self.keys[key].items() if key in self.keys else []

    @contextmanager
    def _gathering(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.errors += error.errors if isinstance(error, InputErrors) else [error]
