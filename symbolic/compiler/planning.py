"""Orders the literals of a clause: filters as early as they can run, then the scan that gives the fewest rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from exgate.symbolic.compiler.clauses import Assign, Literal, Recall, Scan, Spread, mentions
from exgate.symbolic.language.terms import Constant

Estimate = Callable[[Scan, list[int]], float]  # how many rows a scan gives when these columns are known


def known_columns(scan: Scan, bound: set[str]) -> list[int]:
    return [column for column, term in scan.columns.items() if isinstance(term, Constant) or term.name in bound]


def guess_rows(scan: Scan, known: list[int]) -> float:
    """Without data: a join on variables beats a match on constants, which beats a whole table."""
    joined = len(known) - len(scan.constants)
    return 1 + 1 / joined if joined else 3 if known else 4


def plan(body: Iterable[Literal], known: Iterable[str], estimate: Estimate = guess_rows) -> list[Literal]:
    bound, waiting = set(known), list(body)
    # A value that only the head needs is computed last, for whole matches alone.
    last = [
        part
        for part in waiting
        if isinstance(part, Assign) and part.name not in bound and mentions(waiting).count(part.name) == 1
    ]
    for assign in last:
        waiting.remove(assign)

    def cost(literal: Literal) -> float:
        if isinstance(literal, Scan):
            return -1 if literal.identity in bound else estimate(literal, known_columns(literal, bound))
        if bound.issuperset(literal.inputs):
            return 0 if isinstance(literal, (Recall, Spread)) else -3
        solvable = isinstance(literal, Assign) and literal.inverse and literal.name in bound
        return -2 if solvable else float("inf")

    order: list[Literal] = []
    while waiting:
        literal = min(waiting, key=cost)
        if isinstance(literal, Assign) and literal.inverse and not bound.issuperset(literal.inputs):
            literal = literal.inverse
        else:
            waiting.remove(literal)
        order.append(literal)
        bound.update(literal.outputs)
    return [*order, *last]
