"""Reads a scenario, and checks its parts against each other. No world or network is loaded."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from exgate.errors import InputError, InputErrors, Location, suggest
from exgate.perception.runtime.card import Card, read_card
from exgate.scenarios.files.extending import read_extended
from exgate.scenarios.files.finding import find_scenario, model_source, path_from
from exgate.scenarios.files.format import MAX_TICKS, ScenarioFile
from exgate.scenarios.files.overrides import apply_override
from exgate.scenarios.files.parameters import Draw, fill_in
from exgate.scenarios.files.rules import load_listed_rules
from exgate.scenarios.files.script import Script
from exgate.scenarios.files.validation import validate
from exgate.scenarios.worlds.base import World
from exgate.scenarios.worlds.vocabulary import terms_of
from exgate.symbolic import Program
from exgate.symbolic.language.document import Node

MODEL = ("perception", "model")


@dataclass(frozen=True)
class Template:
    """A scenario before its parameters are drawn, with all that was read from other files. It can be pickled."""

    path: Path
    root: Node
    """With what it extends, and with the overrides."""
    files: Mapping[tuple[str, str], str]
    """The path or the name that each key led to, by its section and key."""
    card: Card | None
    rules: dict[str, Any]
    """The program's archive."""

    def draw(self, seed: int | None = None, functions: Iterable[Callable[..., Any]] = ()) -> "Scenario":
        root, draw, settings = _filled(self.root, seed)
        functions = tuple(functions)
        return _assemble(
            self, root, draw, settings, load_listed_rules(root.value["rules"], functions, self.rules), functions
        )


@dataclass(frozen=True)
class Scenario:
    """A checked scenario, drawn for `settings.seed`. In `settings`, paths are resolved and the world has its target."""

    name: str
    settings: ScenarioFile
    program: Program
    script: Script
    draw: Draw
    root: Node
    """The nodes, with the parameters' values in place."""
    template: Template
    functions: tuple[Callable[..., Any], ...]

    @property
    def path(self) -> Path:
        return self.template.path

    @property
    def card(self) -> Card | None:
        """The model's `classes` and `categories`. None for an agent with no perception."""
        return self.template.card

    def for_seed(self, seed: int, quantiles: Mapping[str, float] | None = None) -> "Scenario":
        """The scenario with the parameters of that seed, or with those at these `quantiles`. No file is read."""
        if not self.draw.values:
            return self
        root, draw, settings = _filled(self.template.root, seed, quantiles)
        program, listed = self.program, root.value["rules"]
        if listed.data() != self.root.value["rules"].data():
            program = load_listed_rules(listed, self.functions, self.template.rules)
        return _assemble(self.template, root, draw, settings, program, self.functions)


def load_scenario(
    source: str | os.PathLike[str],
    overrides: Iterable[str] = (),
    *,
    functions: Iterable[Callable[..., Any]] = (),
    seed: int | None = None,
) -> Scenario:
    """`overrides` are `KEY=VALUE` texts, as for `--set`. `functions` are the rules' plug-ins."""
    path, functions = find_scenario(source), tuple(functions)
    written = read_extended(path)
    for override in overrides:
        apply_override(written, override)
    if "extends" in written.value:
        raise InputError("only a file can extend another.", written.value["extends"].key_where)
    root, draw, settings = _filled(written, seed)
    _require_fixed_files(written, root, settings.world)
    program = load_listed_rules(root.value["rules"], functions)
    named = _naming_files(root, settings.world)
    files = {key: _file_or_name(node) for key, node in named.items()}
    card = None
    if settings.perception:
        files[MODEL] = model_source(named[MODEL])
        with blaming(named[MODEL]):
            card = read_card(files[MODEL])
    elif terms_of(settings.world.kind).needs_perception:
        raise root.error("a scenario needs the key 'perception'.")
    return _assemble(Template(path, written, files, card, program.archive()), root, draw, settings, program, functions)


@contextmanager
def blaming(node: Node) -> Iterator[None]:
    """Points an error that has no line of its own at the node that led to it."""
    try:
        yield
    except InputError as error:
        if error.where and error.where.line:
            raise
        raise node.error(str(error)) from None


def _filled(
    written: Node, seed: int | None, quantiles: Mapping[str, float] | None = None
) -> tuple[Node, Draw, ScenarioFile]:
    if seed is None:
        node = written.value.get("seed")
        seed = node.integer("seed") if node and not node.is_null else 0
    root, draw = fill_in(written, seed, quantiles)
    settings = validate(root)
    is_unlimited = getattr(settings.world, "ends_by_itself", False) and "max_ticks" not in settings.model_fields_set
    return root, draw, settings.model_copy(update={"seed": seed, **({"max_ticks": MAX_TICKS} if is_unlimited else {})})


def _assemble(
    template: Template,
    root: Node,
    draw: Draw,
    settings: ScenarioFile,
    program: Program,
    functions: tuple[Callable[..., Any], ...],
) -> Scenario:
    script = Script(root, settings, program, draw.named)
    if errors := [error for sought in script.sought for error in _unknown(template.card, *sought)]:
        raise InputErrors(errors)
    target = _target(settings.world, root.value["world"], script, template.card)
    for (section, key), value in {**template.files, ("world", "target"): target}.items():
        settings = settings.model_copy(update={section: getattr(settings, section).model_copy(update={key: value})})
    name = root.value["name"].value if settings.name else template.path.stem  # as it was typed: 007 is not 7
    return Scenario(name, settings, program, script, draw, root, template, functions)


def _unknown(card: Card | None, category: str, where: Location) -> Iterator[InputError]:
    try:
        if card:
            card.category_index(category)
    except InputError as error:
        yield InputError(error.message, where)


def _target(world: World, node: Node, script: Script, card: Card | None) -> str | None:
    target, where = next(iter(script.sought), (None, node.where))
    if world.target is not None:
        target, where = node.value["target"].value, node.value["target"].where
        if error := next(_unknown(card, target, where), None):
            raise error
        if script.sought and target not in dict(script.sought):
            fix = f"Change the goal, as with --set facts.goal.find={target}: the target follows it."
            raise InputError(f"the target is '{target}', but no goal finds it. {fix}", where)
    if target is not None and world.categories is not None and target not in world.categories:
        kind = node.value["kind"].value
        raise InputError(f"{kind} has no category '{target}'.{suggest(target, world.categories)}", where)
    return target


def _file_or_name(node: Node) -> str:
    path = path_from(node)
    is_name = not path.exists() and Path(node.value).name == node.value and not path.suffix
    return node.value if is_name else str(path)


def _naming_files(root: Node, world: World) -> dict[tuple[str, str], Node]:
    keys = [MODEL, ("language", "caption"), ("language", "answer"), *(("world", key) for key in world.paths)]
    return {key: node for key in keys if (node := _node_at(root, *key))}


def _node_at(root: Node, section: str, key: str) -> Node | None:
    parent = root.value.get(section)
    node: Node | None = parent.value.get(key) if parent and parent.is_mapping else None
    return None if node is None or node.is_null else node


def _require_fixed_files(written: Node, filled: Node, world: World) -> None:
    """A sweep hashes the files and sends them to its workers before any seed is drawn."""
    keys = [*_naming_files(filled, world), ("world", "kind")]
    drawn = [_node_at(filled, *key) for key in keys if _node_at(filled, *key) is not _node_at(written, *key)]
    for before, after in zip(written.value["rules"].items(), filled.value["rules"].items(), strict=False):
        if before is not after and not (
            before.is_mapping and after.is_mapping and set(before.value) == set(after.value)
        ):
            drawn.append(before)
    if drawn and drawn[0]:
        raise drawn[0].error("a file or a kind of world cannot come from a parameter. Compare them with --vary.")
