"""`exgate see`: percepts from pictures."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from exgate.commands.output import JsonOption, print_error, print_json, print_text
from exgate.errors import InputError, Location
from exgate.perception import Percept

app = typer.Typer()


@app.command()
def see(
    model: Annotated[str, Argument(help="A model's folder, or the name of a shipped model.")],
    inputs: Annotated[list[Path], Argument(help="Pictures, or folders of them.")],
    cue: Annotated[list[str] | None, Option(help="A category to look for; repeat it for several.")] = None,
    attention: Annotated[Literal["gated", "masked", "none"], Option(help="What a cue does.")] = "gated",
    runtime: Literal["onnx", "torch"] = "onnx",
    false_alarms: Annotated[
        float | None, Option(help="The share of pictures without the cued category that may be seen.")
    ] = None,
    strangers: Annotated[
        float | None, Option(help="The share of objects of never-trained classes that may be seen.")
    ] = None,
    forced_choice: Annotated[
        bool, Option("--forced-choice", help="Always answer with a class, as the paper does.")
    ] = False,
    threads: Annotated[int | None, Option(min=1, help="For ONNX Runtime. Default: one a core.")] = None,
    device: Annotated[str | None, Option(help="cpu or cuda. Default: CUDA when present.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Say what is in each picture. An unreadable one is reported, and does not stop the others."""
    from exgate.perception import Perception

    eyes = Perception.load(
        model,
        attention=attention,
        runtime=runtime,
        false_alarms=false_alarms,
        strangers=strangers,
        forced_choice=forced_choice,
        threads=threads,
        device=device,
    )
    for name in cue or ():
        eyes.card.category_index(name)
    failed = False
    for path in list(_pictures(inputs)):
        try:
            picture = eyes.prepare(path)
        except InputError as error:
            print_error(error)
            failed = True
            continue
        percepts = eyes.see(picture, cue)
        if as_json:
            print_json({"input": str(path), "percepts": [asdict(percept) for percept in percepts]})
        else:
            print_text(f"{path}: {'; '.join(map(_describe, percepts))}")
    if failed:
        raise typer.Exit(InputError.exit_status)


def _pictures(inputs: list[Path]) -> Iterator[Path]:
    from exgate.perception.data.pictures import list_pictures

    for path in inputs:
        if not path.is_dir():
            yield path
        elif found := list_pictures(path):
            yield from found
        else:
            raise InputError("no pictures in this folder.", Location(str(path)))


def _describe(percept: Percept) -> str:
    if percept.status == "seen":
        category = f" ({percept.category})" if percept.category else ""
        return f"seen {percept.label}{category} {percept.confidence:.0%}{'' if percept.cue else ', uncued'}"
    if percept.status == "absent":
        return f"absent ({percept.cue or 'no object'}) {percept.confidence:.0%}"
    return f"unknown{f' ({percept.cue})' if percept.cue else ''}, nearest {percept.guess}"
