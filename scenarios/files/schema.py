"""The JSON Schema of scenario files, for editors."""

from typing import Any

from exgate.scenarios.files.extending import LISTS
from exgate.scenarios.files.format import ScenarioFile
from exgate.scenarios.files.parameters import DISTRIBUTIONS

_DRAWN = {
    "description": "An expression of the parameters, or a distribution.",
    "anyOf": [
        {"type": "string", "pattern": r"\$\w"},
        {
            "type": "object",
            "properties": {name: {"type": "array", "description": usage} for name, usage in DISTRIBUTIONS.items()},
            "additionalProperties": False,
            "minProperties": 1,
            "maxProperties": 1,
        },
    ],
}


def scenario_schema() -> dict[str, Any]:
    schema: dict[str, Any] = _or_drawn(ScenarioFile.model_json_schema())
    schema["$defs"]["Drawn"] = _DRAWN
    keys = schema["properties"]
    keys |= {f"{key}+": {**keys[key], "description": f"Added to the `{key}` that are inherited."} for key in LISTS}
    keys["world"] = {"anyOf": [keys["world"], {"type": "object", "not": {"required": ["kind"]}}]}
    whole = {
        "required": schema.pop("required"),
        "properties": {
            "world": {"required": ["kind"]},
            "perception": {"required": schema["$defs"]["PerceptionSection"].pop("required")},
        },
    }
    draft = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": draft, **schema, "if": {"required": ["extends"]}, "else": whole}


def _or_drawn(part: Any) -> Any:
    """Wherever a number, a flag, a choice or a pair can stand, a parameter can too."""
    if isinstance(part, list):
        return [_or_drawn(item) for item in part]
    if not isinstance(part, dict):
        return part
    part = {key: value if key == "default" else _or_drawn(value) for key, value in part.items()}
    if "const" in part or not (
        part.get("type") in ("number", "integer", "boolean") or part.keys() & {"enum", "prefixItems"}
    ):
        return part
    notes = {key: part.pop(key) for key in ("title", "description", "default") if key in part}
    return {**notes, "anyOf": [part, {"$ref": "#/$defs/Drawn"}]}
