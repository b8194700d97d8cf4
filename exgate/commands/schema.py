"""`exgate schema`: the JSON Schemas that let editors complete rule and scenario files."""

from __future__ import annotations

import json
from enum import StrEnum
from typing import Annotated

import typer

from exgate.commands.options import PluginOption
from exgate.commands.output import JsonOption, print_text

app = typer.Typer()


class Kind(StrEnum):
    RULES = "rules"
    SCENARIO = "scenario"


@app.command()
def schema(
    kind: Kind,
    types_of: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Also complete the slots of this rule file's or library's types."),
    ] = None,
    plugin: PluginOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print the JSON Schema of rule files or of scenario files."""
    if kind is Kind.SCENARIO:
        from exgate.scenarios import scenario_schema

        print_text(json.dumps(scenario_schema(), indent=2))
        return
    from exgate.symbolic import load_plugins, load_rules
    from exgate.symbolic.language.schema import rule_schema

    program = load_rules(*types_of or (), functions=load_plugins(plugin or ()))
    print_text(json.dumps(rule_schema(program.types.values()), indent=2))
