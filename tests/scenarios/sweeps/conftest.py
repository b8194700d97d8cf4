import pytest

TINY = """
    world: {kind: rubble, size: [3, 3], piles: 3, clutter: {uniform: [0, 1]}, objects: {person: 1}}
    perception: {model: rescue}
    rules: [agent/search, agent/finish]
    facts: [goal: {find: person}]
    metrics: {waits: {count: {world.at: {x: 0}}}}
    scores: {pace: $found / $ticks}
    expect: [{eventually: {world.found: {count: 1}}, within: 5}]
"""


@pytest.fixture
def tiny(write):
    """A scenario whose runs take about eight ticks, and sometimes fail."""
    return write(TINY)
