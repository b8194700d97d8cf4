"""What rules can ask of each kind of world, and what a world tells the scoring. It needs only the standard library."""

from typing import Any, NamedTuple


class Terms(NamedTuple):
    actions: tuple[str, ...] | None
    """The names that an `act` can have. None where they, and the facts, are up to the user's adapter."""
    supplied: tuple[str, ...] = ()
    """The types of fact that the world gives, besides the built-in ones."""
    needs_perception: bool = True


ACTIONS = ("go_to", "move", "report", "wait")
CAMERA_ACTIONS = ("aim", "report", "wait")
MINIGRID_ACTIONS = ("go_to", "move", "left", "right", "forward", "pickup", "drop", "toggle", "done", "wait")

TERMS = {
    "rubble": Terms(ACTIONS),
    "photos": Terms(ACTIONS),
    "gallery": Terms(ACTIONS, needs_perception=False),
    "panorama": Terms(CAMERA_ACTIONS),
    "minigrid": Terms(MINIGRID_ACTIONS, ("word",)),
}

FACT_TYPES: dict[str, dict[str, object]] = {
    "world.found": {"count": "int"},
    "world.report": {"place": "str", "category": "str", "label": "str", "correct": "bool"},
    "world.false_report": {"place": "str", "category": "str", "label": "str"},
    "world.note": {"place": "str", "text": "str"},
    "world.at": {"x": "int", "y": "int", "place": "str", "heading": {"type": "float", "default": 0}},
    "world.bump": {"x": "int", "y": "int"},
    "world.reward": {"value": "float", "total": "float"},
    "world.measure": {"name": "str", "value": "float"},
    "world.ended": {"truncated": "bool"},
}


def terms_of(kind: object) -> Terms:
    return TERMS.get(str(kind), Terms(None, needs_perception=False))


def judged_report(place: str, category: str | None, label: str, *, correct: bool) -> list[dict[str, Any]]:
    """The facts by which a world tells the scoring of a report."""
    report = {"place": place, "category": category, "label": label}
    return [{"world.report": {**report, "correct": correct}}, *([] if correct else [{"world.false_report": report}])]
