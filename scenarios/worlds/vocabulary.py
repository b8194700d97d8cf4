"""What rules can ask of a world, and what a world tells the scoring."""

ACTIONS = ("go_to", "move", "report", "wait")
CAMERA_ACTIONS = ("aim", "report", "wait")

FACT_TYPES: dict[str, dict[str, str]] = {
    "world.found": {"count": "int"},
    "world.report": {"place": "str", "category": "str", "label": "str", "correct": "bool"},
    "world.false_report": {"place": "str", "category": "str", "label": "str"},
    "world.at": {"x": "int", "y": "int", "place": "str"},
    "world.bump": {"x": "int", "y": "int"},
}


def actions_of(kind: object) -> tuple[str, ...]:
    """The names that an `act` can have in a kind of world."""
    return CAMERA_ACTIONS if kind == "panorama" else ACTIONS
