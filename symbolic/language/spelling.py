"""Facts as a rule file spells them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from exgate.symbolic.language.terms import show_value
from exgate.symbolic.language.types import MAX_LENGTH
from exgate.symbolic.language.values import VARIABLE

_PLAIN = re.compile(r"(?!(?:yes|no|on|off|true|false|null)$)[a-z][a-z0-9_-]*")  # needs no quotes, and so no parser


@lru_cache(maxsize=4096)
def _show_text(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    import yaml

    if "$$" in text or VARIABLE.search(text):
        text = text.replace("$", "$$")
    style = None if text.isprintable() else '"'
    item = yaml.dump(
        [text],
        Dumper=yaml.CSafeDumper,
        default_flow_style=True,
        default_style=style,
        allow_unicode=True,
        width=10 * MAX_LENGTH,
    )
    return item.strip()[1:-1]


def show_slot(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(show_slot, value))}]"
    return _show_text(value) if isinstance(value, str) else show_value(value)


def show_fact(name: str, slots: Mapping[str, Any]) -> str:
    """One line of YAML that reads back as the same fact."""
    return f"{name}: {{{', '.join(f'{slot}: {show_slot(value)}' for slot, value in slots.items())}}}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
