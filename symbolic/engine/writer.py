"""Builds Python functions from lines of source.

Constants and objects enter as the defaults of extra parameters, never as source. So a user's text stays text, they are
read as fast as locals, and rules of the same shape share one piece of code.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from heapq import heappop, heappush
from types import CodeType, FunctionType
from typing import Any

from exgate.symbolic.language.terms import PURE_BUILTINS

_BUILTINS = {
    **PURE_BUILTINS,
    **{
        value.__name__: value
        for value in (Exception, KeyError, bool, int, str, dict, list, tuple, zip, heappop, heappush)
    },
}


_SCALARS = {str, int, float}
_GLOBALS = {"__builtins__": _BUILTINS}


@lru_cache(maxsize=8192)
def _compiled(source: str) -> CodeType:
    (code,) = (part for part in compile(source, "<rules>", "exec").co_consts if isinstance(part, CodeType))
    return code


@lru_cache(maxsize=8192, typed=True)
def _shared(value: str | float) -> str | float:
    return sys.intern(value) if isinstance(value, str) else value


def tuple_of(items: Iterable[str]) -> str:
    parts = list(items)
    return f"({parts[0]},)" if len(parts) == 1 else f"({', '.join(parts)})"


def key_of(items: Iterable[str]) -> str:
    """An index key: a single value stands bare."""
    parts = list(items)
    return parts[0] if len(parts) == 1 else tuple_of(parts)


class Writer:
    def __init__(self, signature: str, **names: Any) -> None:
        self.lines = [f"def {signature}:"]
        self.names = names
        self.indent = "    "

    def write(self, *lines: str) -> None:
        for line in lines:
            self.lines.append(self.indent + line)

    def open(self, header: str) -> None:
        """Start a block that lasts until the enclosing `block` ends."""
        self.write(header)
        self.indent += "    "

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        indent = self.indent
        self.open(header)
        yield
        self.indent = indent

    def hold(self, value: Any, stem: str = "k") -> str:
        """The name under which the function can read a value."""
        if type(value) in _SCALARS and value:  # one object for all rules stays in the processor cache
            value = _shared(value)
        self.names[name := f"{stem}{len(self.names)}"] = value
        return name

    def hold_aside(self, value: Any) -> str:
        """Like `hold`, for a value that is seldom read. A call touches every parameter, but not what is inside one."""
        aside = self.names.setdefault("aside", [])
        aside.append(value)
        return f"aside[{len(aside) - 1}]"

    @property
    def source(self) -> str:
        return "\n".join(self.lines)

    def build(self) -> Callable[..., Any]:
        source = self.source
        used = [name for name in self.names if name in source]
        code = _compiled(source.replace("):", "".join(f", {name}" for name in used) + "):", 1))
        return FunctionType(code, _GLOBALS, None, tuple([self.names[name] for name in used]))

    def build_unshared(self) -> Callable[..., Any]:
        """With the values as globals, which cost a call nothing. The interpreter tunes such code to one set of them."""
        return FunctionType(_compiled(self.source).replace(), _GLOBALS | self.names)

    def build_quickly(self) -> Callable[..., Any]:
        """For a function that will seldom run."""
        self.names["__builtins__"] = _BUILTINS
        return FunctionType(_compiled(self.source), self.names)
