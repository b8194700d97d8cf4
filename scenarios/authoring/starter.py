"""Writes the project that `exgate new` starts an author with."""

import json
import tempfile
from pathlib import Path

from exgate.errors import InputError, Location
from exgate.scenarios.files.schema import scenario_schema
from exgate.symbolic.language.loader import load_rules
from exgate.symbolic.language.schema import rule_schema
from exgate.symbolic.language.spelling import show_slot

TEMPLATE = Path(__file__).parent / "template"
SCHEMAS = ".schemas"


def write_starter(folder: Path) -> list[Path]:
    """Returns the files. A folder that is there already may hold only hidden files, such as .git."""
    schemas = {"rules": rule_schema(load_rules("agent/search").types.values()), "scenario": scenario_schema()}
    if folder.is_file() or any(not path.name.startswith(".") or path.name == SCHEMAS for path in folder.glob("*")):
        raise InputError("this is there already, and is not an empty folder. Give a new name.", Location(str(folder)))
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
        staged = Path(scratch)
        (staged / SCHEMAS).mkdir()
        for name, schema in schemas.items():
            (staged / SCHEMAS / f"{name}.json").write_text(json.dumps(schema, indent=2) + "\n", encoding="utf-8")
        for source in TEMPLATE.glob("*.yaml"):
            text = source.read_text(encoding="utf-8").replace("NAME", show_slot(folder.resolve().name))
            (staged / source.name).write_text(text, encoding="utf-8")
        files = [folder / path.relative_to(staged) for path in sorted(staged.rglob("*")) if path.is_file()]
        for path in list(staged.iterdir()):
            path.rename(folder / path.name)
    return files
