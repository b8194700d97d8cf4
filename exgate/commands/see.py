"""`exgate see`: percepts from pictures."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from exgate.commands.output import JsonOption, print_error, print_json, print_text
from exgate.errors import InputError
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
    search: Annotated[
        bool, Option("--search", help="Search each picture as a scene, and give boxes. The options below imply it.")
    ] = False,
    region: Annotated[
        tuple[float, float, float, float] | None, Option(metavar="LEFT TOP RIGHT BOTTOM", help="Where to search.")
    ] = None,
    budget: Annotated[int | None, Option(help="The most glimpses for each cue. Default: 16.")] = None,
    balance: Annotated[float | None, Option(help="0 follows the cue, and 1 saliency. Default: 0.1.")] = None,
    count: Annotated[int | None, Option(help="Stop a search at this many objects.")] = None,
    saliency: Annotated[str | None, Option(help="A model of human fixations to search by, such as osie.")] = None,
    draw: Annotated[Path | None, Option(help="A folder for pictures of the glimpses and the priority map.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Say what is in each picture. An unreadable one is reported, and does not stop the others."""
    from exgate.perception import Perception, Searcher
    from exgate.perception.data.pictures import gather_pictures, read_picture

    shared: dict[str, Any] = {"attention": attention, "runtime": runtime, "false_alarms": false_alarms}
    shared |= {"threads": threads, "device": device}
    given: dict[str, Any] = {"region": region, "budget": budget, "balance": balance, "count": count}
    limits = {name: value for name, value in given.items() if value is not None}
    eyes: Perception | Searcher
    if not (search or limits or saliency or draw):
        eyes = Perception.load(model, strangers=strangers, forced_choice=forced_choice, **shared)
    elif strangers is not None or forced_choice:
        raise InputError("--strangers and --forced-choice are for whole pictures. A search has --false-alarms.")
    else:
        eyes = Searcher.load(model, saliency=saliency, **shared)
    for name in cue or ():
        eyes.card.category_index(name)
    failed = False
    for path in gather_pictures(inputs):
        try:
            picture = read_picture(path)
        except InputError as error:
            print_error(error)
            failed = True
            continue
        more: dict[str, Any] = {}
        if isinstance(eyes, Perception):
            percepts = eyes.see(picture, cue)
        else:
            result = eyes.search(picture, cue, **limits)
            percepts, more = result.percepts, {"glimpses": [asdict(glimpse) for glimpse in result.glimpses]}
            if draw:
                from exgate.perception.search.drawing import save_drawing

                more["drawing"] = str(save_drawing(picture, result, draw, path.stem))
        if as_json:
            print_json({"input": str(path), "percepts": [asdict(percept) for percept in percepts]} | more)
        else:
            print_text(f"{path}: {'; '.join(_describe(one) + _where(one) for one in percepts)}")
    if failed:
        raise typer.Exit(InputError.exit_status)


def _where(percept: Percept) -> str:
    return f" at {[round(edge) for edge in percept.box]}" if percept.box else ""


def _describe(percept: Percept) -> str:
    if percept.status == "seen":
        category = f" ({percept.category})" if percept.category else ""
        return f"seen {percept.label}{category} {percept.confidence:.0%}{'' if percept.cue else ', uncued'}"
    if percept.status == "absent":
        return f"absent ({percept.cue or 'no object'}) {percept.confidence:.0%}"
    return f"unknown{f' ({percept.cue})' if percept.cue else ''}, nearest {percept.guess}"
