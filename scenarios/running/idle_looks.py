"""Spares a run that makes no record the looks that cannot change it.

Open floor is no place, so a look at it adds to no belief. Unless something reads the `percept` itself, the picture need
be neither drawn nor seen.
"""

from collections.abc import Iterator

import numpy as np

from exgate.agent.asking import asks_for_words
from exgate.scenarios.files.loader import Scenario
from exgate.scenarios.worlds.contract import Adapter
from exgate.scenarios.worlds.grid import GridWorld
from exgate.symbolic.language.document import Node
from exgate.symbolic.language.program import Pattern, walk

UNDRAWN = np.zeros((1, 1, 3), np.uint8)


def ignores_the_floor(scenario: Scenario) -> bool:
    """It errs towards no: under faults a frame can outlast its cell, and a changed `pose` can make floor a place."""
    program = scenario.program
    read = {part.type for rule in program.rules for part in walk(rule.when) if isinstance(part, Pattern)}
    written = {getattr(action, "type", None) for rule in program.rules for action in rule.then}
    return not (
        "percept" in read
        or "pose" in written
        or "track" in program.types
        or asks_for_words(program)
        or {"percept", "pose", "late", "darkness", "noise"} & set(_words(scenario.template.root))
    )


def leave_the_floor_undrawn(adapter: Adapter) -> None:
    """Its frame is then `UNDRAWN`."""
    if isinstance(world := adapter.env, GridWorld):
        look = world.camera or world.look
        world.camera = lambda cell, count: look(cell, count) if cell in world.layout.places else UNDRAWN


def _words(node: Node) -> Iterator[str]:
    if node.is_scalar:
        yield node.value
        return
    yield from node.value if node.is_mapping else ()
    for child in node.value.values() if node.is_mapping else node.value:
        yield from _words(child)
