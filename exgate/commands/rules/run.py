"""`exgate rules run`: runs rule files with no world and no perception."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from exgate.commands.options import PluginOption
from exgate.commands.output import JsonOption, print_json, print_text
from exgate.commands.profile_table import ProfileOption, profile_text, profile_to_json
from exgate.commands.rules.options import RuleFiles

app = typer.Typer()


@app.command()
def run(
    files: RuleFiles,
    show: Annotated[list[str] | None, typer.Option(metavar="TYPE", help="Print only the facts of this type.")] = None,
    ticks: Annotated[int, typer.Option(min=0, help="Advance the clock this many times, and run after each.")] = 0,
    tick_seconds: Annotated[float, typer.Option(min=0, help="How long a tick lasts.")] = 1.0,
    max_firings: Annotated[int, typer.Option(min=1, help="Stop a run that has not settled by then.")] = 1_000_000,
    restore: Annotated[Path | None, typer.Option(metavar="FILE", help="Start from saved working memory.")] = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Save working memory at the end.")] = None,
    profile: ProfileOption = False,
    plugin: PluginOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run rules until they settle, and print working memory."""
    from exgate.symbolic import Engine, load_plugins, load_rules
    from exgate.symbolic.language.spelling import counted, show_fact

    engine = Engine(load_rules(*files, functions=load_plugins(plugin or ())), max_firings=max_firings, profile=profile)
    if restore:
        engine.restore(restore)
    firings, derived, halted = engine.run()
    for _ in range(ticks):
        if halted:
            break
        engine.advance(tick_seconds)
        result = engine.run()
        firings, derived, halted = firings + result.firings, derived + result.derived, result.halted
    facts = [fact for name in show for fact in engine.facts(name)] if show else engine.facts()
    if save:
        engine.save(save)

    if as_json:
        shown = [{fact._type: fact._asdict()} for fact in facts]
        costs = {"profile": profile_to_json(engine.profile())} if profile else {}
        print_json({"firings": firings, "derived": derived, "halted": halted, "facts": shown, **costs})
        return
    summary = f"# {counted(firings, 'firing')}, {counted(derived, 'fact')} derived"
    lines = [f"- {show_fact(fact._type, fact._asdict())}" for fact in facts]
    table = profile_text(engine.profile(), engine.program) if profile else ""
    print_text("\n".join([*lines, summary + ", halted" * halted, *(f"# {line}" for line in table.splitlines())]))
