"""`exgate rules export`: prints rule files as CLIPS text."""

import typer

from exgate.commands.output import JsonOption, print_json, print_text
from exgate.commands.rules.options import RuleFiles

app = typer.Typer()


@app.command()
def export(files: RuleFiles, as_json: JsonOption = False) -> None:
    """Print rules as CLIPS 6.4 constructs."""
    from exgate.symbolic import load_rules
    from exgate.symbolic.clips import export_clips

    text = export_clips(load_rules(*files))
    if as_json:
        print_json({"clips": text})
    else:
        print_text(text.rstrip())
