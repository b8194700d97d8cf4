"""`exgate rules check`: every problem in rule files, in one pass."""

from __future__ import annotations

import typer

from exgate.commands.output import JsonOption, print_json, print_text
from exgate.commands.rules.options import PluginOption, Targets

app = typer.Typer()


@app.command()
def check(targets: Targets = None, plugin: PluginOption = None, as_json: JsonOption = False) -> None:
    """Find mistakes in rules and their tests. With a scenario, also names that its model or world lacks."""
    from exgate.scenarios.authoring import checking
    from exgate.scenarios.authoring.project import Project
    from exgate.symbolic.language.functions import load_plugins
    from exgate.symbolic.language.spelling import counted

    findings, files, rules = checking.check(Project(targets or ["."], load_plugins(plugin or ())))
    if as_json:
        print_json({"files": files, "rules": rules, "findings": [finding.to_json() for finding in findings]})
    else:
        problems = counted(len(findings), "problem") if findings else "No problems"
        print_text(
            "\n".join([*map(str, findings), f"{problems} in {counted(rules, 'rule')} ({counted(files, 'file')})."])
        )
    if findings:
        raise typer.Exit(1)
