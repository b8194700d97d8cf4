"""Random parameters: draws them for a seed, and puts their values into a scenario's nodes."""

import json
import math
import re
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field
from random import Random
from statistics import NormalDist
from typing import Any

from exgate.errors import InputError, InputErrors, suggest
from exgate.symbolic.language.document import MAX_DEPTH, Node, depth_of
from exgate.symbolic.language.expressions import read_expression
from exgate.symbolic.language.functions import BUILT_IN
from exgate.symbolic.language.scope import Scope
from exgate.symbolic.language.terms import Constant, evaluate
from exgate.symbolic.language.types import type_of
from exgate.symbolic.language.values import VARIABLE, variable_name

DISTRIBUTIONS = {
    "uniform": "[least, most]",
    "integer": "[least, most], both whole",
    "normal": "[mean, standard deviation]",
    "choice": "[one value, another, ...]",
}
MOST_TRIES = 10_000
MOST_COPIED = 100_000  # values that names stand for, since a list of lists of names would double with each line
DIGITS = 6  # of a drawn number, so that it can be typed again

_NOT_FILLED = ("name", "description", "version", "seed", "parameters", "constraints", "scores")
# Here `{choice: [...]}` can be a slot or a rule file's parameter of that name.
_NO_DISTRIBUTION = re.compile(
    r"(facts|rules)(\.\d+)?\.[^.\d][^.]*|events\.\d+\.((add|remove)\.[^.]+|when.*)|(expect|metrics).*"
)
_EDGE = 1e-9


@dataclass
class Draw:
    """Random values by the key that `--set` has for them, each with its place from 0 to 1 in its distribution."""

    values: dict[str, Any] = field(default_factory=dict)
    quantiles: dict[str, float] = field(default_factory=dict)
    named: dict[str, Constant] = field(default_factory=dict)
    """All under `parameters`, random or not."""


class UnmetConstraintError(InputError):
    """No draw met the constraints."""


def is_distribution(node: Node) -> bool:
    return node.is_mapping and len(node.value) == 1 and node.value.keys() <= DISTRIBUTIONS.keys()


def holding(node: Node, value: object) -> Node:
    """A node in the same place with another value."""
    node = copy(node)
    node.value = value
    return node


def fill_in(root: Node, seed: int, quantiles: Mapping[str, float] | None = None) -> tuple[Node, Draw]:
    """A node with no parameter in it stays the same object. `quantiles` take the place of the seed's own."""
    keys: dict[str, Node] = root.value
    constraints = keys["constraints"].items() if "constraints" in keys else []
    for attempt in range(MOST_TRIES):
        filler = _Filler(f"{seed}/{attempt}", quantiles or {})
        for name, node in keys["parameters"].mapping("`parameters`").items() if "parameters" in keys else ():
            filler.declare(name.removeprefix("$"), node)
        unmet = next((node for node in constraints if not filler.is_met(node)), None)
        if unmet is None:
            filled = {key: node if key in _NOT_FILLED else filler.fill(node, key) for key, node in keys.items()}
            return holding(root, filled), filler.draw
        if quantiles or not filler.draw.values:
            raise UnmetConstraintError(f"this is false with {_shown(filler.draw.named)}.", unmet.where)
    assert unmet is not None
    advice = "Narrow the distributions, or loosen this."
    raise UnmetConstraintError(f"none of {MOST_TRIES:,} draws met the constraints. {advice}", unmet.where)


class _Filler:
    def __init__(self, stream: str, quantiles: Mapping[str, float]) -> None:
        self.draw = Draw()
        self._stream = stream
        self._quantiles = quantiles
        self._nodes: dict[str, Node] = {}
        self._copied = 0

    def declare(self, name: str, node: Node) -> None:
        if not name.isidentifier():
            raise InputError("a parameter's name has only letters, digits and _.", node.key_where)
        if node.is_mapping and len(node.value) == 1 and not is_distribution(node):
            ((word, arguments),) = node.value.items()
            if arguments.is_sequence:
                message = f"there is no distribution '{word}'.{suggest(word, DISTRIBUTIONS)}"
                raise InputError(message, arguments.key_where)
        self._nodes[name] = self.fill(node, f"parameters.{name}")
        if depth_of(self._nodes[name]) > MAX_DEPTH:
            raise node.error(f"parameters nest this more than {MAX_DEPTH} deep.")
        value = _frozen(self._nodes[name].data())
        self.draw.named[name] = Constant(value, type_of(value))

    def is_met(self, constraint: Node) -> bool:
        if not isinstance(value := self._computed(constraint), bool):
            raise constraint.error("a constraint must be true or false, as in $people + $animals <= 6.")
        return value

    def fill(self, node: Node, key: str) -> Node:
        if node.is_scalar:
            return self._filled_scalar(node) if "$" in node.value and self._nodes else node
        if is_distribution(node) and not _NO_DISTRIBUTION.fullmatch(key):
            return self._drawn(node, key)
        children = node.value if node.is_mapping else dict(enumerate(node.value))
        filled = {step: self.fill(child, f"{key}.{step}") for step, child in children.items()}
        if all(filled[step] is child for step, child in children.items()):
            return node
        node = holding(node, filled if node.is_mapping else list(filled.values()))
        node.size = 1 + sum(child.size for child in filled.values())
        return node

    def _filled_scalar(self, node: Node) -> Node:
        if (name := variable_name(node)) in self._nodes:
            self._copied += self._nodes[name].size
            if self._copied > MOST_COPIED:
                raise node.error(f"by here, parameters stand for more than {MOST_COPIED:,} values.")
            return _in_place_of(node, self._nodes[name])
        return _node_of(self._computed(node), node) if VARIABLE.search(node.value.replace("$$", "")) else node

    def _computed(self, node: Node) -> Any:
        scope = Scope({}, BUILT_IN, [], self.draw.named)
        term = read_expression(node, scope)
        if scope.errors:
            advice = " Bind it in a pattern first.", " Declare it under `parameters`."
            raise InputErrors([InputError(error.message.replace(*advice), error.where) for error in scope.errors])
        return evaluate(term, {})

    def _drawn(self, node: Node, key: str) -> Node:
        ((kind, listed),) = node.value.items()
        listed = self.fill(listed, f"{key}.{kind}")
        # A stream for each key, so that a change to one distribution leaves the other draws as they were.
        quantile = self._quantiles.get(key, Random(f"{self._stream}/{key}").random())
        self.draw.quantiles[key] = quantile = min(max(quantile, _EDGE), 1 - _EDGE)
        arguments = listed.data() if listed.is_sequence else []
        if kind == "choice" and arguments:
            drawn = _in_place_of(node, listed.value[int(quantile * len(arguments))])
        elif (number := _number_at(quantile, kind, arguments)) is not None:
            drawn = _node_of(number, node)
        else:
            raise InputError(f"{kind} takes {DISTRIBUTIONS[kind]}.", listed.key_where)
        self.draw.values[key] = drawn.data()
        return drawn


def _number_at(quantile: float, kind: str, arguments: list[Any]) -> float | None:
    """None if the arguments do not fit."""
    types = (int,) if kind == "integer" else (int, float)
    if len(arguments) != 2 or not all(type(value) in types and math.isfinite(value) for value in arguments):
        return None
    first, second = arguments
    if second < (0 if kind == "normal" else first):
        return None
    if kind == "integer":
        return int(first + int(quantile * (second - first + 1)))
    if kind == "normal":
        return float(f"{first + second * NormalDist().inv_cdf(quantile):.{DIGITS}g}")
    return float(min(max(float(f"{first + quantile * (second - first):.{DIGITS}g}"), first), second))


def _in_place_of(place: Node, value: Node) -> Node:
    node = holding(place, value.value)
    node.quoted, node.size = value.quoted, value.size
    return node


def _node_of(value: Any, place: Node) -> Node:
    if isinstance(value, tuple):
        return holding(place, [_node_of(item, place) for item in value])
    node = holding(place, value if isinstance(value, str) else json.dumps(value))
    node.quoted = isinstance(value, str)
    return node


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _shown(named: Mapping[str, Constant]) -> str:
    return ", ".join(f"${name} = {constant.value}" for name, constant in named.items()) or "no parameters"
