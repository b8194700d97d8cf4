"""Finds the adapters that a user has named, passed in or installed. A scenario file can only choose among them."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import entry_points
from inspect import signature
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, ValidationError, validate_call

from exgate.errors import InputError, suggest
from exgate.scenarios.worlds.contract import Adapter, guarding
from exgate.symbolic.language.functions import plugin_members

ENTRY_POINTS = "exgate.worlds"


def load_adapters(plugins: Iterable[str | Path]) -> list[type[Adapter]]:
    """The adapters that these Python files or modules define."""
    return list(filter(_is_adapter, plugin_members(plugins)))


def find_adapter(name: str, given: Sequence[type[Adapter]] = ()) -> type[Adapter]:
    """One of `given` by its class's name, or else an installed one by its entry point's."""
    named = {adapter.__name__: adapter for adapter in given}
    if name in named:
        return named[name]
    installed = entry_points(group=ENTRY_POINTS)
    if name not in installed.names:
        hint = suggest(name, [*named, *installed.names])
        raise InputError(f"there is no adapter '{name}'.{hint} Name the Python file that defines it with --plugin.")
    with guarding(f"the adapter '{name}' did not load", InputError):
        adapter: type[Adapter] = installed[name].load()
    if not _is_adapter(adapter):
        raise InputError(f"the entry point '{installed[name].value}' is not a subclass of exgate.scenarios.Adapter.")
    return adapter


def make_adapter(adapter: type[Adapter], options: Mapping[str, Any]) -> Adapter:
    """A new environment inside the adapter. `options` are read by the annotations of its `make`."""
    name, parameters = adapter.__name__, signature(adapter.make).parameters
    with guarding(f"{name} could not make its environment", InputError):
        make = validate_call(config=ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True))(adapter.make)
        try:
            return adapter(make(**options))
        except ValidationError as error:
            if not error.title.endswith("make"):
                raise
            problem = max(error.errors(), key=lambda problem: problem["type"] == "unexpected_keyword_argument")
            option = str(problem["loc"][0])
            if option in options and option not in parameters:
                raise InputError(f"{name} has no option '{option}'.{suggest(option, parameters)}") from None
            raise InputError(f"the option '{option}' of {name} is wrong: {problem['msg'].lower()}.") from None


def _is_adapter(member: object) -> bool:
    return isinstance(member, type) and issubclass(member, Adapter)
