"""Reads a scenario's file, laid over the scenario that it `extends`."""

from collections.abc import Sequence
from pathlib import Path

from exgate.errors import InputError, InputErrors
from exgate.scenarios.files.finding import BUILT_IN, built_in_scenarios, find_scenario, path_from
from exgate.scenarios.files.parameters import fill_in, holding, is_distribution
from exgate.symbolic.language.document import Document, Node

LISTS = ("rules", "facts", "events", "expect", "constraints")
MAX_DEPTH = 20
_NOT_INHERITED = ("name", "description")


def read_extended(path: Path, heirs: Sequence[Path] = ()) -> Node:
    """Each node keeps its own file, so its errors point there and its paths start there."""
    document = Document.read(path)
    if document.errors:
        raise InputErrors(document.errors)
    keys = document.root.mapping("a scenario")
    merged: dict[str, Node] = {}
    if (named := keys.pop("extends", None)) and not named.is_null:
        base = read_extended(_find_base(named, [*heirs, path.resolve()]), [*heirs, path.resolve()])
        merged = {key: node for key, node in base.value.items() if key not in _NOT_INHERITED}
    for key, node in sorted(keys.items(), key=lambda item: item[0].endswith("+")):
        if key.endswith("+") and key[:-1] in LISTS:
            inherited = merged[key[:-1]].items() if key[:-1] in merged else []
            merged[key[:-1]] = holding(node, inherited + node.items())
        else:
            merged[key] = node if key in LISTS else _laid_over(merged.get(key), node, deep=key != "metrics")
    return holding(document.root, merged)


def _find_base(node: Node, heirs: Sequence[Path]) -> Path:
    path = path_from(node)
    if node.value in built_in_scenarios():
        return BUILT_IN / f"{node.value}.yaml"
    try:
        found = find_scenario(path)
    except InputError as error:
        raise node.error(f"{node.value}: {error.message}") from None
    if found.resolve() in heirs:
        raise node.error(f"this leads back to {found}: a scenario cannot extend itself.")
    if len(heirs) >= MAX_DEPTH:
        raise node.error(f"scenarios can extend each other at most {MAX_DEPTH} deep.")
    return found


def _laid_over(old: Node | None, new: Node, *, deep: bool = True) -> Node:
    """Mappings merge key by key. All else is replaced, and so are a distribution and a world of another kind."""
    if old is None or not (old.is_mapping and new.is_mapping) or is_distribution(old) or is_distribution(new):
        return new
    if "kind" in old.value and "kind" in new.value and old.value["kind"].data() != new.value["kind"].data():
        return new
    keys = {key: _laid_over(old.value.get(key), node) if deep else node for key, node in new.value.items()}
    return holding(new, old.value | keys)


def read_drawn(path: Path) -> Node:
    """The scenario with the parameters of seed 0 in place, for tools that check it without running it."""
    return fill_in(read_extended(path), 0)[0]
