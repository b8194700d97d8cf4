"""`exgate check`: tries a user's own world or eyes against what an agent relies on."""

from __future__ import annotations

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from exgate.commands.options import PluginOption
from exgate.commands.output import JsonOption, print_json, print_text
from exgate.errors import InputError, Location, suggest

if TYPE_CHECKING:
    from exgate.scenarios.worlds.checking.problems import Problem

checks = typer.Typer(no_args_is_help=True, help="Check a world or a perceiver of your own.")
app = typer.Typer()
app.add_typer(checks, name="check")


@checks.command()
def world(
    source: Annotated[str, Argument(help="FILE.py or FILE.py:CLASS with an adapter, or a scenario.")],
    overrides: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="An option of the adapter's make, or a value of the scenario."),
    ] = None,
    plugin: PluginOption = None,
    steps: Annotated[int, Option(min=1, max=1_000_000, help="Random actions for each of three seeds.")] = 50,
    as_json: JsonOption = False,
) -> None:
    """Play a world with random actions. With a scenario, its facts must also fit the rules' types."""
    from exgate.scenarios.worlds.checking.world import check_world
    from exgate.scenarios.worlds.plugins import load_adapters

    file, name = _parts(source)
    if file.endswith(".py"):
        adapter = _choose(load_adapters([file]), name, file, "subclass of exgate.scenarios.Adapter")
        options = {key: value for key, _, value in (text.partition("=") for text in overrides or ())}
        _report(adapter.__name__, check_world(adapter, options=options, steps=steps), as_json)
        return
    from exgate.scenarios import load_scenario
    from exgate.scenarios.worlds.base import Supplies
    from exgate.symbolic import load_plugins

    scenario = load_scenario(source, overrides or (), functions=load_plugins(plugin or ()))
    make = partial(scenario.settings.world.make, Supplies(scenario.card, load_adapters(plugin or ())))
    _report(f"the world of {scenario.name}", check_world(make, rules=scenario.program, steps=steps), as_json)


@checks.command()
def eyes(
    source: Annotated[
        str, Argument(help="FILE.py with a class that has `see`; or FILE.py:NAME, a class or function that makes eyes.")
    ],
    pictures: Annotated[list[Path] | None, Argument(help="Frames as they come in use, some with objects.")] = None,
    cue: Annotated[list[str] | None, Option(help="A category to ask for. Default: the eyes' `categories`.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Show pictures and blank frames to a perceiver, under each cue."""
    from exgate.scenarios.worlds.checking.eyes import check_eyes
    from exgate.scenarios.worlds.contract import guarding
    from exgate.symbolic.language.functions import plugin_members

    file, name = _parts(source)
    makers = [member for member in plugin_members([file]) if callable(member) and (name or hasattr(member, "see"))]
    maker = _choose(makers, name, file, "class with a method `see`")
    with guarding(f"{maker.__name__}() could not make the eyes", InputError):
        made = maker()
    _report(maker.__name__, check_eyes(made, cue or (), pictures or ()), as_json)


def _parts(source: str) -> tuple[str, str]:
    file, _, name = source.rpartition(":")
    return (file, name) if file and name.isidentifier() else (source, "")


def _choose(members: list[Any], name: str, file: str, wanted: str) -> Any:
    named = {member.__name__: member for member in members}
    if not named:
        raise InputError(f"this defines no {wanted}.", Location(file))
    if not name and len(named) > 1:
        raise InputError(f"this defines {', '.join(named)}. Name one, as in {file}:{min(named)}.", Location(file))
    if name and name not in named:
        raise InputError(f"there is no '{name}' here to check.{suggest(name, named)}", Location(file))
    return named[name] if name else members[0]


def _report(subject: str, problems: list[Problem], as_json: bool) -> None:
    if as_json:
        print_json({"subject": subject, "passed": not problems, "problems": list(map(asdict, problems))})
    else:
        count = f"{len(problems) or 'No'} problem{'' if len(problems) == 1 else 's'}"
        print_text("\n".join([*map(str, problems), f"{count} in {subject}."]))
    if problems:
        raise typer.Exit(1)
