"""Checks a scenario's nodes against the format, with each error at its place in the file."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from pydantic import ValidationError

from exgate.agent import Settings
from exgate.errors import InputError, InputErrors, suggest
from exgate.scenarios.files.extending import LISTS
from exgate.scenarios.files.format import (
    VERSION,
    EventSection,
    ExpectationSection,
    FaultsSection,
    LanguageSection,
    MetricSection,
    PerceptionSection,
    ScenarioFile,
)
from exgate.scenarios.files.parameters import DISTRIBUTIONS
from exgate.scenarios.worlds.rubble.classes import CATEGORIES
from exgate.scenarios.worlds.settings import KINDS
from exgate.symbolic.language.document import Node

_KEYS: dict[str, Sequence[str]] = {
    "": list(ScenarioFile.model_fields),
    "perception": list(PerceptionSection.model_fields),
    "agent": [setting.name for setting in fields(Settings)],
    "events": list(EventSection.model_fields),
    "language": list(LanguageSection.model_fields),
    "faults": list(FaultsSection.model_fields),
    "metrics": list(MetricSection.model_fields),
    "expect": list(ExpectationSection.model_fields),
    **{kind: list(settings.model_fields) for kind, settings in KINDS.items()},
}
_NOT_A_MAPPING = ("model_type", "model_attributes_type", "dict_type", "dataclass_type")


def validate(root: Node) -> ScenarioFile:
    keys = root.mapping("a scenario")
    if "version" in keys and (version := keys["version"].integer("the version")) > VERSION:
        raise keys["version"].error(f"this scenario has version {version}, newer than {VERSION}. Upgrade exgate.")
    if "world" not in keys and keys.keys() & {"types", "include", "tests"}:
        raise root.error("this is a rule file. Name it under `rules` in a scenario, or use `exgate rules run`.")
    for rule in keys["rules"].items() if "rules" in keys else ():
        if rule.is_mapping and rule.value.keys() & {"when", "then"}:
            raise rule.error(
                "a scenario lists rule files, not rules. Move the rule to a file, and name that file here."
            )
    data = {
        key: [item.data() for item in node.items()] if key in LISTS else node.data()
        for key, node in keys.items()
        if not node.is_null or key not in _KEYS[""]
    }
    try:
        return ScenarioFile.model_validate(data)
    except InputError as error:  # the agent's settings check themselves, and name the setting first
        node = keys["agent"].value.get(error.message.split()[0], keys["agent"])
        raise node.error(error.message) from None
    except ValidationError as error:
        problems = error.errors()
        # A misspelt key is also a missing one, and gets one message.
        misspelt = {problem["loc"][:-1] for problem in problems if _is_unknown_key(problem)}
        kept = [problem for problem in problems if problem["type"] != "missing" or problem["loc"][:-1] not in misspelt]
        # Each branch of a union complains of the same value.
        distinct: dict[object, InputError] = {}
        for problem in kept:
            located = _located(problem, root)
            distinct.setdefault(str(located) if problem["type"] == "missing" else located.where, located)
        raise InputErrors(list(distinct.values())) from None


def _is_unknown_key(problem: Mapping[str, Any]) -> bool:
    return problem["type"] in ("extra_forbidden", "unexpected_keyword_argument")


def _located(problem: Mapping[str, Any], root: Node) -> InputError:
    steps, kind = problem["loc"], problem["type"]
    node, path = root, []
    for step in steps:  # which also holds the names of a union's branches
        children = node.value if node.is_mapping else dict(enumerate(node.items()))
        if step in children:
            node = children[step]
            path.append(str(step))
    name = ".".join(path) or "a scenario"
    if _is_unknown_key(problem):
        section = next((step for step in reversed(steps[:-1]) if step in _KEYS), "")
        owner = ".".join(path[:-1]) or "a scenario"
        return InputError(f"{owner} has no key '{steps[-1]}'.{suggest(steps[-1], _KEYS[section])}", node.key_where)
    if kind == "missing" and isinstance(steps[-1], str):
        lack = "a value" if node.is_null and path else f"the key '{steps[-1]}'"
        return InputError(f"{name} needs {lack}.", node.key_where)
    if kind.startswith("union_tag") and node.is_mapping:
        if given := node.value.get("kind"):
            written = str(given.data())
            return InputError(f"there is no kind of world '{written}'.{suggest(written, KINDS)}", given.where)
        return InputError(f"world needs the key 'kind'.{suggest('', KINDS)}", node.key_where)
    if steps[-1] == "[key]":
        return InputError(f"rubble has no category '{path[-1]}'.{suggest(path[-1], CATEGORIES)}", node.key_where)
    if kind == "value_error":
        return InputError(f"{name}: {problem['ctx']['error']}.", node.key_where)
    if path[:2] == ["world", "size"] and kind in ("missing", "tuple_type", "too_long"):
        return node.error("world.size must be columns and rows, such as [12, 12].")
    if kind in ("float_type", "int_type") and node.is_mapping and len(node.value) == 1:
        (word,) = node.value
        return node.error(f"there is no distribution '{word}'.{suggest(word, DISTRIBUTIONS)}")
    given = f", not '{node.value}'" if node.is_scalar else ""
    if kind in _NOT_A_MAPPING:
        return node.error(f"{name} must be `key: value` pairs{given}.")
    if kind in ("too_long", "too_short") and node.is_mapping:
        return node.error("write one fact as `TYPE: {slot: value}`, with its slots inside the braces.")
    words = problem["msg"].replace("Input should", "must").replace("a valid integer", "a whole number")
    words = words.replace("valid ", "").replace("string", "single value").partition(", unable")[0].partition(", got")[0]
    return node.error(f"{name} {words}{given}." if words.startswith("must") else f"{name}: {words}{given}.")
