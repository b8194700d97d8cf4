"""Reads rule files into a program, and finds all of their errors in one pass."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from exgate.errors import InputError, InputErrors, suggest
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.actions import read_actions
from exgate.symbolic.language.conditions import ConditionReader
from exgate.symbolic.language.cycles import derivation_cycles
from exgate.symbolic.language.declarations import declare_types, read_fact_type
from exgate.symbolic.language.document import Node
from exgate.symbolic.language.functions import with_plugins
from exgate.symbolic.language.gathering import gathering
from exgate.symbolic.language.includes import Instance, follow_includes, rule_suffix
from exgate.symbolic.language.scope import Scope
from exgate.symbolic.language.sources import Source, Sources
from exgate.symbolic.language.types import FLOAT, FactType
from exgate.symbolic.language.values import read_constant, read_known_fact

RULE_KEYS = ("name", "doc", "priority", "module", "when", "then")
QUERY_KEYS = ("name", "doc", "given", "when")
_OTHER_LANGUAGES = {"salience": "priority", "if": "when", "conditions": "when", "do": "then", "actions": "then"}

MOST_ERRORS = 200

Plugins = Iterable[Callable[..., Any]]


class Reading(NamedTuple):
    """What could be read, and what was wrong with the rest."""

    program: ir.Program
    errors: list[InputError]


def load_rules(*sources: Source, functions: Plugins = ()) -> ir.Program:
    """Read paths, library names, plain data or documents as one program. `functions` are its plug-ins."""
    return _sound(read_rules(*sources, functions=functions))


def load_archive(archive: dict[str, Any], functions: Plugins = ()) -> ir.Program:
    """Read a program again from `program.archive()`."""
    return _sound(_Loader(Sources(archive), functions).read())


def read_rules(*sources: Source, functions: Plugins = ()) -> Reading:
    """Like `load_rules`, but raises only for a file that cannot be found or parsed."""
    texts = Sources()
    for source in sources:
        texts.add_root(source)
    return _Loader(texts, functions).read()


def _sound(reading: Reading) -> ir.Program:
    if reading.errors:
        raise InputErrors(reading.errors)
    return reading.program


class _Loader:
    def __init__(self, sources: Sources, plugins: Plugins) -> None:
        self.sources = sources
        self.scope = Scope({}, with_plugins(plugins), [])
        self.program = ir.Program(self.scope.types, [], [], {}, [], self.scope.functions, sources.archive)
        self.names: dict[str, Node] = {}

    def until_hopeless(self, nodes: Iterable[Node]) -> Iterator[Node]:
        """Each error costs a search for the nearest name, so a large file with one mistake throughout would crawl."""
        for node in nodes:
            if len(self.scope.errors) >= MOST_ERRORS:
                self.scope.errors.append(node.error(f"reading stops here, after {MOST_ERRORS} errors."))
                return
            yield node

    def read(self) -> Reading:
        instances = follow_includes(self.sources, self.scope)
        for instance in instances:
            with gathering(self.scope.errors):
                if "types" in instance.keys:
                    declare_types(instance.keys["types"], replace(self.scope, parameters=instance.parameters))
        for instance in instances:
            self.read_file(instance, rule_suffix(instance, instances))
        for keys in {instance.document.name: instance.keys for instance in instances}.values():
            self.program.tests += keys["tests"].items() if "tests" in keys else []
        self.check_focus()
        errors = {str(error): error for error in self.scope.errors + derivation_cycles(self.program.rules)}
        return Reading(self.program, sorted(errors.values(), key=lambda error: error.where or ()))

    def read_file(self, instance: Instance, suffix: str) -> None:
        scope = replace(self.scope, parameters=instance.parameters)
        sections = {key: node.items() for key, node in instance.keys.items()}
        for node in self.until_hopeless(sections.get("facts", ())):
            with gathering(self.scope.errors):
                self.program.facts.append(ir.InitialFact(*read_known_fact(node, scope), where=node.where))
        for node in self.until_hopeless(sections.get("rules", ())):
            with gathering(self.scope.errors):
                self.read_rule(node, scope.inner(), suffix, instance.keys.get("module"))
        for node in sections.get("queries", ()):
            with gathering(self.scope.errors):
                self.read_query(node, scope.inner(), suffix)

    def named(self, node: Node, what: str, known: tuple[str, ...], suffix: str) -> tuple[str, dict[str, Node]]:
        keys = node.mapping(f"a {what}")
        strays = [key for key in keys if key not in known]
        for key in strays:
            hint = suggest(_OTHER_LANGUAGES.get(key, key), known)
            self.scope.errors.append(InputError(f"a {what} has no key '{key}'.{hint}", keys[key].key_where))
        if "name" not in keys:
            if not strays:
                self.scope.errors.append(node.error(f"this {what} has no `name`. Start it with `- name: ...`."))
            return f"line {node.line + 1}", keys
        name = keys["name"].text(f"a {what}'s name") + suffix
        first = self.names.setdefault(f"{what} {name}", keys["name"])
        if first is not keys["name"]:
            self.scope.errors.append(keys["name"].error(f"a {what} '{name}' is also at {first.where}. Rename one."))
        return name, keys

    def read_rule(self, node: Node, scope: Scope, suffix: str, file_module: Node | None) -> None:
        errors_before = len(scope.errors)
        name, keys = self.named(node, "rule", RULE_KEYS, suffix)
        rule = ir.Rule(name, [], [], node=node, where=keys.get("name", node).where)
        with gathering(self.scope.errors):
            if "priority" in keys:
                priority = read_constant(keys["priority"], FLOAT, "`priority`", scope) or 0.0
                rule.priority = int(priority) if priority.is_integer() else priority
            if module := keys.get("module", file_module):
                rule.module = module.text("`module`")
            rule.doc = keys["doc"].text("`doc`").strip() if "doc" in keys else ""
        misspelt = not keys.keys() <= set(RULE_KEYS)
        if "when" in keys:
            rule.when = ConditionReader(node).read_all(keys["when"], scope)
        if "then" in keys and keys["then"].items():
            rule.then = read_actions(
                keys["then"], scope if "when" in keys or not misspelt else replace(scope, errors=[])
            )
        elif not misspelt:
            scope.errors.append(InputError(f"the rule '{name}' does nothing. Give it a `then`.", rule.where))
        rule.broken = len(scope.errors) > errors_before
        self.program.rules.append(rule)

    def read_query(self, node: Node, scope: Scope, suffix: str) -> None:
        name, keys = self.named(node, "query", QUERY_KEYS, suffix)
        given = read_fact_type(name, keys["given"], scope) if "given" in keys else FactType(name, {})
        scope.variables = {slot.name: slot.type for slot in given.slots.values()}
        if "when" not in keys:
            raise node.error(f"the query '{name}' needs a `when`.")
        self.program.queries[name] = ir.Query(
            name, given, ConditionReader(node).read_all(keys["when"], scope), where=node.where
        )

    def check_focus(self) -> None:
        modules = {ir.MAIN, *(rule.module for rule in self.program.rules)}
        self.scope.errors += [
            InputError(f"no rule is in a module '{module}'.{suggest(module, modules)}", action.where)
            for rule in self.program.rules
            for action in rule.then
            if isinstance(action, ir.Focus)
            for module in action.modules
            if module not in modules
        ]
