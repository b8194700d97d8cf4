"""Follows includes, and gives each file that they reach its parameters."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from exgate.errors import InputError, suggest
from exgate.symbolic.language.document import Document, Node
from exgate.symbolic.language.scope import Scope
from exgate.symbolic.language.sources import FILE_KEYS, Sources
from exgate.symbolic.language.terms import Constant, show_value
from exgate.symbolic.language.types import NULL, STR, UNKNOWN, ValueType, type_of
from exgate.symbolic.language.values import read_constant

VERSION = 1
MAX_INCLUDES = 1000
MAX_DEPTH = 50


class Instance(NamedTuple):
    """A file with one setting of its parameters."""

    document: Document
    keys: dict[str, Node]
    parameters: dict[str, Constant]


def follow_includes(sources: Sources, scope: Scope) -> list[Instance]:
    """Every file that the roots reach, each after those it includes."""
    # A first walk learns which files have their parameters set, because such an include also meets a bare one.
    survey = _Walk(sources, replace(scope, errors=[]), {})
    if survey.settings or survey.scope.errors:
        return _Walk(sources, scope, survey.settings).instances
    return survey.instances


def rule_suffix(instance: Instance, instances: list[Instance]) -> str:
    """What tells this instance's rules from those of the same file under other parameters."""
    twins = [other.parameters for other in instances if other.document is instance.document]
    settings = [
        f"{name}={show_value(constant.value)}"
        for name, constant in instance.parameters.items()
        if any(twin[name].value != constant.value for twin in twins)
    ]
    return f"[{', '.join(settings)}]" if settings else ""


class _Walk:
    def __init__(self, sources: Sources, scope: Scope, known_settings: dict[str, dict[str, Constant]]) -> None:
        self.sources = sources
        self.scope = scope
        self.known_settings = known_settings
        self.settings: dict[str, dict[str, Constant]] = {}
        self.instances: list[Instance] = []
        self.seen: set[tuple[Any, ...]] = set()
        for name in sources.archive["roots"]:
            self.visit(sources.document(name), {}, scope, 0)

    def visit(self, document: Document, arguments: dict[str, Node], caller: Scope, depth: int) -> None:
        if document.root.is_null:  # as when an editor is halfway through saving it
            raise document.root.error("this rule file is empty. If it is meant to be, write `rules: []`.")
        keys = document.root.mapping("a rule file, with keys such as `types` and `rules`,")
        if "version" in keys and keys["version"].integer("`version`") != VERSION:
            raise keys["version"].error(f"this exgate reads version {VERSION} of rule files. Upgrade exgate.")
        parameters = self.parameters(document, keys, arguments, caller)
        if arguments:
            self.settings.setdefault(document.name, parameters)
        else:
            parameters = self.known_settings.get(document.name, parameters)
        identity = (document.name, *(constant.value for constant in parameters.values()))
        if identity in self.seen:
            return
        self.seen.add(identity)
        self.scope.errors += document.errors + document.root.unknown_keys("a rule file", FILE_KEYS)
        for node in keys["include"].items() if "include" in keys else ():
            if len(self.seen) > MAX_INCLUDES or depth >= MAX_DEPTH:
                raise node.error(f"a program can have at most {MAX_INCLUDES:,} includes, nested {MAX_DEPTH} deep.")
            for reference, settings in node.value.items() if node.is_mapping else [(node.text("an include"), None)]:
                included = self.sources.included(reference, settings.key_where if settings else node.where)
                given = settings.mapping("parameters") if settings else {}
                self.visit(included, given, replace(self.scope, parameters=parameters), depth + 1)
        self.instances.append(Instance(document, keys, parameters))

    def parameters(
        self, document: Document, keys: dict[str, Node], arguments: dict[str, Node], caller: Scope
    ) -> dict[str, Constant]:
        defaults = keys["parameters"].mapping("`parameters`") if "parameters" in keys else {}
        defaults = {name.removeprefix("$"): node for name, node in defaults.items()}
        for name, node in arguments.items():
            if name not in defaults:
                message = f"{document.name} has no parameter '{name}'.{suggest(name, defaults)}"
                self.scope.errors.append(InputError(message, node.key_where))
        parameters = {}
        for name, default in defaults.items():
            kind = _parameter_type(default, arguments.get(name), caller)
            try:
                value = read_constant(arguments.get(name, default), kind, f"the parameter '{name}'", caller)
            except InputError as error:
                self.scope.errors.append(error)
                value = read_constant(default, kind, f"the parameter '{name}'", caller)
            parameters[name] = Constant(value, kind)
        return parameters


def _parameter_type(default: Node, argument: Node | None, caller: Scope) -> ValueType:
    """The default's type or, where a null or an empty list does not tell, the argument's."""
    kind = type_of(default.data())
    if argument is None or (kind != NULL and kind.item != UNKNOWN):
        return kind
    passed_on = caller.parameters.get(argument.value.removeprefix("$")) if argument.is_scalar else None
    kind = passed_on.type if passed_on and argument.value.startswith("$") else type_of(argument.data())
    return STR if kind == UNKNOWN else kind
