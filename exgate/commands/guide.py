"""`exgate guide`: teach a model where to look in a scene."""

import time
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from exgate.commands.fit import STAGES
from exgate.commands.output import JsonOption, print_json, print_text
from exgate.commands.training import Device, Flip, Force, chosen, showing
from exgate.errors import InputError, require_extra

app = typer.Typer()

GUIDE_STAGES = STAGES | {
    "scenes": "Looking at scenes",
    "locating": "Locating the labels",
    "guide": "Training the guide",
    "guide-gates": "Training the guide's gates",
    "rehearsal": "Searching held-out scenes",
}


@app.command()
def guide(
    data: Annotated[str, Argument(help="Scenes in a COCO file, or anything else that `exgate fit` reads.")],
    out: Annotated[Path, Option(help="The folder to save the model and its guide in.")],
    model: Annotated[str | None, Option(help="The model that confirms. Default: one is fitted to the data.")] = None,
    learn_from: Annotated[
        Literal["boxes", "labels", "objects"] | None,
        Option(help="Scenes with boxes, scenes with labels alone, or single objects. Default: boxes if there are any."),
    ] = None,
    cells: Annotated[int | None, Option(help="How many places to tell apart. Raise it for small objects.")] = None,
    scenes: Annotated[int | None, Option(help="How many to compose from single objects. Default: 500.")] = None,
    steps: Annotated[int | None, Option(help="Steps of training for the guide.")] = None,
    false_alarms: Annotated[
        float | None, Option(help="The share of scenes without the cued category that may give one. Default: 0.05.")
    ] = None,
    backbone: Annotated[str | None, Option(help="For a new model, as in `exgate fit`.")] = None,
    side: Annotated[int | None, Option(help="For a new model: a glimpse's pixels each way.")] = None,
    categories: Annotated[Path | None, Option(help="For a new model: a file of each category's classes.")] = None,
    gates: Annotated[bool | None, Option(help="For a new model: train gates. Default: yes.")] = None,
    gate_pictures: Annotated[int | None, Option(help="For a new model: how many its gates learn from.")] = None,
    flip: Flip = True,
    seed: int = 0,
    device: Device = None,
    force: Force = False,
    as_json: JsonOption = False,
) -> None:
    """Teach a model where to look, for `exgate see --search`. After a kill, the same command goes on."""
    options = {name: value for name, value in locals().items() if value is not None}
    for name in ("backbone", "side", "categories", "gates", "gate_pictures"):
        if model and name in options:
            raise InputError(f"--{name.replace('_', '-')} is for fitting a new model. Leave out either it or --model.")
    require_extra("train", "torch", "timm", "onnx", "scipy")
    from exgate.perception import Lesson, Recipe

    lesson = chosen(Lesson, options)
    recipe = chosen(Recipe, options | {"false_alarms": None})  # that rate is the guide's, of whole scenes
    started = time.monotonic()
    dataset = lesson.read(data, categories)
    from exgate.perception import fit_guide

    with showing(GUIDE_STAGES) as progress:
        card = fit_guide(
            dataset, out, lesson, model=model, recipe=recipe, overwrite=force, device=device, progress=progress
        )
    seconds, training = round(time.monotonic() - started, 1), card.training
    if as_json:
        print_json({"model": str(out), "seconds": seconds, "size": card.size, "gates_kept": card.gates_help} | training)
        return
    for note in dataset.notes:
        print_text(note)
    hits, alarms = ("-" if training[name] is None else f"{training[name]:.0%}" for name in ("hits", "false_alarms"))
    print_text(
        f"Saved {out} in {seconds:.0f} s, with a guide learnt from {training['learnt_from']}.\n"
        f"It takes a scene at {card.size[0]} x {card.size[1]} pixels.\n"
        f"In {training['held_out']} held-out scenes, which set the threshold: hits {hits}, false alarms {alarms}.\n"
        + ("The gates beat masking, so they are used." if card.gates_help else "The gates did not beat masking.")
    )
