"""What rules can ask of a world, and what a world tells the scoring."""

ACTIONS = ("go_to", "move", "report", "wait")

FACT_TYPES: dict[str, dict[str, str]] = {
    "world.found": {"count": "int"},
    "world.report": {"place": "str", "category": "str", "label": "str", "correct": "bool"},
    "world.false_report": {"place": "str", "category": "str", "label": "str"},
    "world.at": {"x": "int", "y": "int", "place": "str"},
    "world.bump": {"x": "int", "y": "int"},
}
