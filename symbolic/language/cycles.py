"""Finds the cycles of a dependency graph, and refuses derivation that depends on its own absence."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

from exgate.errors import InputError
from exgate.symbolic.language import program as ir

Vertex = TypeVar("Vertex", bound=Hashable)


def components(needs: Mapping[Vertex, Iterable[Vertex]]) -> list[list[Vertex]]:
    """The strongly connected components, each after those it needs (Tarjan). Vertices that are not keys are ignored."""
    found: list[list[Vertex]] = []
    low: dict[Vertex, float] = {}
    stack: list[Vertex] = []
    for root in needs:
        path: list[tuple[Vertex, int, Iterator[Vertex]]] = []
        entering: Vertex | None = None if root in low else root
        while entering is not None or path:
            if entering is not None:
                low[entering] = len(stack)
                path.append((entering, len(stack), iter(needs[entering])))
                stack.append(entering)
            vertex, position, rest = path[-1]
            entering = next((other for other in rest if other in needs and other not in low), None)
            if entering is None:
                path.pop()
                low[vertex] = min([position, *(low[other] for other in needs[vertex] if other in needs)])
                if low[vertex] == position:
                    found.append(stack[position:])
                    low.update(dict.fromkeys(stack[position:], float("inf")))
                    del stack[position:]
    return found


def _dependencies(
    conditions: list[ir.Condition], barrier: ir.Condition | None = None
) -> Iterator[tuple[str, ir.Condition | None]]:
    """Each type that the conditions read at once, with the negation or aggregate around it."""
    for condition in conditions:
        if isinstance(condition, ir.Pattern):
            yield condition.type, barrier
        elif not (isinstance(condition, ir.Temporal) and condition.times):
            inner = barrier or (condition if isinstance(condition, ir.Not | ir.Aggregate | ir.Best) else None)
            for branch in ir.branches_of(condition):
                yield from _dependencies(branch, inner)


def derivation_cycles(rules: list[ir.Rule]) -> list[InputError]:
    edges = [
        (rule, action.type, needed, barrier)
        for rule in rules
        for action in rule.then
        if isinstance(action, ir.Derive)
        for needed, barrier in _dependencies(rule.when)
    ]
    needs: dict[str, list[str]] = {}
    for _, derived, needed, _ in edges:
        needs.setdefault(derived, []).append(needed)
    group = {name: number for number, names in enumerate(components(needs)) for name in names}
    looping = [edge for edge in edges if group[edge[1]] == group.get(edge[2])]
    errors = []
    for _, derived, needed, barrier in looping:
        if barrier is not None:
            names = ", ".join(
                dict.fromkeys(f"'{rule.name}'" for rule, other, _, _ in looping if group[other] == group[derived])
            )
            kind = "the absence of" if isinstance(barrier, ir.Not) else "an aggregate over"
            message = (
                f"deriving {derived} depends on {kind} {needed}, which depends on {derived} in turn (rules: {names}), "
                "so it could never settle. Use `add` in one of them, or derive another type."
            )
            errors.append(InputError(message, barrier.where))
    return errors
