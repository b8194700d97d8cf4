"""The functions that expressions can call: the built-in ones and users' plug-ins."""

from __future__ import annotations

import importlib
import inspect
import math
import runpy
import typing
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, NamedTuple

from exgate.errors import InputError, Location
from exgate.symbolic.language.terms import show_value
from exgate.symbolic.language.types import (
    BOOL,
    FLOAT,
    INT,
    MAX_INT,
    MAX_LENGTH,
    SCALARS,
    STR,
    UNKNOWN,
    ValueType,
    list_of,
    sentence,
)

INTS, FLOATS, TEXTS = list_of(INT), list_of(FLOAT), list_of(STR)
MAX_DIGITS = 400  # more than any float has


class Signature(NamedTuple):
    """One way to call a function. `repeats` lets the last argument come any number of times."""

    function: Callable[..., Any]
    arguments: tuple[ValueType, ...]
    result: ValueType
    partial: bool = False
    repeats: bool = False
    plugin: bool = False


Functions = dict[str, list[Signature]]


def whole_power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError("a whole number has no negative power. Write the base as a float, such as 2.0")
    if abs(base) > 1 and exponent * math.log2(abs(base)) > MAX_INT.bit_length():
        raise ValueError("the power does not fit in 64 bits")
    return int(base**exponent)


def _round_to(value: float, digits: int) -> float:
    return round(value, max(-MAX_DIGITS, min(MAX_DIGITS, digits)))


def _join(texts: Sequence[str], separator: str) -> str:
    if sum(map(len, texts)) + len(separator) * (len(texts) - 1) > MAX_LENGTH:
        raise ValueError(f"the joined text is longer than the limit of {MAX_LENGTH:,}")
    return separator.join(texts)


def _extreme(function: Callable[..., Any]) -> list[Signature]:
    return [
        *(Signature(function, (kind, kind), kind, repeats=True) for kind in (INT, FLOAT, STR)),
        *(Signature(function, (list_of(kind),), kind, partial=True) for kind in (INT, FLOAT, STR)),
    ]


BUILT_IN: Functions = {
    "abs": [Signature(abs, (kind,), kind) for kind in (INT, FLOAT)],
    "min": _extreme(min),
    "max": _extreme(max),
    "round": [Signature(round, (FLOAT,), INT), Signature(_round_to, (FLOAT, INT), FLOAT)],
    "floor": [Signature(math.floor, (FLOAT,), INT)],
    "ceil": [Signature(math.ceil, (FLOAT,), INT)],
    "sqrt": [Signature(math.sqrt, (FLOAT,), FLOAT, partial=True)],
    "exp": [Signature(math.exp, (FLOAT,), FLOAT, partial=True)],
    "log": [Signature(math.log, (FLOAT,), FLOAT, partial=True)],
    "sin": [Signature(math.sin, (FLOAT,), FLOAT)],
    "cos": [Signature(math.cos, (FLOAT,), FLOAT)],
    "atan2": [Signature(math.atan2, (FLOAT, FLOAT), FLOAT)],
    "hypot": [Signature(math.hypot, (FLOAT, FLOAT), FLOAT, repeats=True)],
    "int": [Signature(int, (kind,), INT, partial=kind is STR) for kind in (INT, FLOAT, BOOL, STR)],
    "float": [Signature(float, (kind,), FLOAT, partial=kind is STR) for kind in (FLOAT, BOOL, STR)],
    "str": [Signature(str, (STR,), STR), *(Signature(show_value, (kind,), STR) for kind in (INT, FLOAT, BOOL))],
    "len": [Signature(len, (kind,), INT) for kind in (STR, list_of(UNKNOWN))],
    "lower": [Signature(str.lower, (STR,), STR)],
    "upper": [Signature(str.upper, (STR,), STR)],
    "startswith": [Signature(str.startswith, (STR, STR), BOOL)],
    "endswith": [Signature(str.endswith, (STR, STR), BOOL)],
    "join": [Signature(_join, (TEXTS, STR), STR)],
    "sorted": [Signature(lambda items: tuple(sorted(items)), (kind,), kind) for kind in (INTS, FLOATS, TEXTS)],
    "sum": [Signature(sum, (INTS,), INT), Signature(math.fsum, (FLOATS,), FLOAT)],
}


def with_plugins(plugins: Iterable[Callable[..., Any]]) -> Functions:
    """The built-in functions and these."""
    functions = dict(BUILT_IN)
    for plugin in dict.fromkeys(plugins):
        if plugin.__name__ in functions or plugin.__name__ == "now":
            raise InputError(f"there is already a function '{plugin.__name__}'. Rename the plug-in.", _place(plugin))
        functions[plugin.__name__] = _signatures(plugin)
    return functions


def load_plugins(names: Iterable[str | Path]) -> list[Callable[..., Any]]:
    """The functions among the `plugin_members`."""
    return [member for member in plugin_members(names) if inspect.isfunction(inspect.unwrap(member))]


def plugin_members(names: Iterable[str | Path]) -> list[Any]:
    """The public functions and classes that these Python files or modules define, or all in their `__all__`."""
    plugins = []
    for name in map(str, names):
        try:
            is_file = name.endswith(".py")
            members = _run(name, Path(name).read_bytes()) if is_file else vars(importlib.import_module(name))
        except Exception as error:
            raise InputError(f"the plug-in did not load: {type(error).__name__}: {error}", Location(name)) from error
        own = [key for key, member in members.items() if getattr(member, "__module__", "") == members["__name__"]]
        plugins += [members[key] for key in members.get("__all__", [key for key in own if not key.startswith("_")])]
    return plugins


@lru_cache
def _run(path: str, source: bytes) -> dict[str, Any]:
    """A file runs again only when its source has changed."""
    return runpy.run_path(path)


def _place(plugin: Callable[..., Any]) -> Location | None:
    code = getattr(inspect.unwrap(plugin), "__code__", None)
    return code and Location(code.co_filename, code.co_firstlineno)


def _signatures(plugin: Callable[..., Any]) -> list[Signature]:
    try:
        hints = typing.get_type_hints(plugin)
        parameters = list(inspect.signature(plugin).parameters.values())
        arguments = tuple(_declared_type(hints[parameter.name]) for parameter in parameters)
        result = _declared_type(hints["return"])
    except (KeyError, NameError, TypeError, ValueError):
        raise InputError(
            f"the plug-in '{plugin.__name__}' must annotate each argument and its result with str, int, float, bool, "
            "a list of one of them, or `... | None`. Start its name with _ if rules do not call it.",
            _place(plugin),
        ) from None

    def call(*values: Any) -> Any:
        value = plugin(*[_as_lists(value) for value in values])
        try:
            return result.accept(value)
        except ValueError as error:
            raise ValueError(sentence(f"the result of {plugin.__name__}", error)) from None

    required = sum(parameter.default is parameter.empty for parameter in parameters)
    counts = range(required, len(arguments) + 1)
    return [Signature(call, arguments[:count], result, partial=True, plugin=True) for count in counts]


def _as_lists(value: Any) -> Any:
    return [_as_lists(item) for item in value] if type(value) is tuple else value


def _declared_type(hint: Any) -> ValueType:
    origin, members = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, UnionType):
        (member,) = set(members) - {NoneType}
        return _declared_type(member)._replace(nullable=True)
    if origin in (list, Sequence):
        return list_of(_declared_type(members[0]))
    return SCALARS[getattr(hint, "__name__", "")]
