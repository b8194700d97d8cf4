"""The `go_to` skill: one step along a shortest path over the `cell` facts in memory."""

from __future__ import annotations

from collections.abc import Callable, Set
from heapq import heappop, heappush
from typing import TYPE_CHECKING, TypeAlias

from exgate.agent.acting.actions import Action, Ended

if TYPE_CHECKING:
    from exgate.symbolic import Engine, Fact

Cell: TypeAlias = tuple[int, int]

DIRECTIONS: dict[str, Cell] = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}
MOST_CELLS_SEARCHED = 250_000
NEARBY = 8  # steps


def go_to(act: Fact, engine: Engine) -> Action | Ended:
    """Plans afresh in each tick, so it can be interrupted at any step and heeds each new wall."""
    poses = engine.facts("pose")
    if not poses:
        return Ended("failed", "the pose is unknown")
    pose = poses[-1]
    if act.place is not None and act.place == pose.place:
        return Ended("done")
    targets = [act] if act.place is None else engine.facts("place", id=act.place)
    if not targets or targets[-1].x is None or targets[-1].y is None:
        return Ended("failed", "the destination is unknown")
    start, end = ((round(fact.x), round(fact.y)) for fact in (pose, targets[-1]))
    if start == end:
        return Ended("done") if act.place is None else Ended("failed", "the pose does not name this place")
    direction = _step_nearby(start, end, engine) or first_step(
        start, end, {(cell.x, cell.y) for cell in engine.facts("cell", open=False)}
    )
    return Action("move", {"direction": direction}) if direction else Ended("failed", "there is no path")


def first_step(start: Cell, end: Cell, walls: Set[Cell]) -> str | None:
    """On a grid whose unknown cells are taken to be open. No shortest path strays more than a cell past the walls."""
    columns, rows = (range(min(axis) - 1, max(axis) + 2) for axis in zip(start, end, *walls, strict=True))
    return _search(start, end, lambda x, y: x in columns and y in rows and (x, y) not in walls, MOST_CELLS_SEARCHED)


def _step_nearby(start: Cell, end: Cell, engine: Engine) -> str | None:
    """What `first_step` gives, if a short search finds it. It reads only the cells that it meets, on any map."""
    if abs(end[0] - start[0]) + abs(end[1] - start[1]) > NEARBY:
        return None
    return _search(start, end, lambda x, y: all(cell.open for cell in engine.facts("cell", x=x, y=y)), 3 * NEARBY)


def _search(start: Cell, end: Cell, is_open: Callable[[int, int], bool], most: int) -> str | None:
    """A*, over at `most` so many cells. A cell is only asked about when its turn comes."""
    # Of equally promising cells the furthest comes first, which crosses open ground in a line.
    queue: list[tuple[int, int, str, Cell]] = [(0, 0, "", start)]
    visited: set[Cell] = set()
    while queue and len(visited) < most:
        _, minus_steps, first, cell = heappop(queue)
        if cell in visited or (first and not is_open(*cell)):
            continue
        if cell == end:
            return first
        visited.add(cell)
        steps = 1 - minus_steps
        for direction, (across, down) in DIRECTIONS.items():
            x, y = cell[0] + across, cell[1] + down
            if (x, y) not in visited:
                heappush(queue, (steps + abs(end[0] - x) + abs(end[1] - y), -steps, first or direction, (x, y)))
    return None
