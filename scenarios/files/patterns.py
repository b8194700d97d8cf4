"""Facts with some of their slots given, as expectations and `remove` events write them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from exgate.symbolic import Program
from exgate.symbolic.language.document import Node
from exgate.symbolic.language.types import FactType


@dataclass(frozen=True)
class Pattern:
    type: str
    slots: Mapping[str, Any]

    def matches(self, kind: str, values: Mapping[str, Any]) -> bool:
        return kind == self.type and all(values[slot] == value for slot, value in self.slots.items())

    def __str__(self) -> str:
        shown = (
            f"{slot}: {value if isinstance(value, str) else json.dumps(value)}" for slot, value in self.slots.items()
        )
        return f"{self.type} {{{', '.join(shown)}}}" if self.slots else self.type


def read_pattern(node: Node, program: Program, more_types: Mapping[str, FactType] | None = None) -> Pattern:
    fact = replace(program, types={**program.types, **(more_types or {})}).read_fact(node, whole=False)
    return Pattern(fact.type, fact.slots)
