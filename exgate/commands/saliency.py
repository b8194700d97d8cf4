"""`exgate saliency`: where people look in pictures, and training and measuring such models."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from exgate.commands.groups import group_with_default
from exgate.commands.output import JsonOption, print_error, print_json, print_text
from exgate.commands.progress import progress_bar
from exgate.errors import InputError, require_extra

STAGES = {"features": "Computing features", "network": "Training", "saving": "Saving", "scoring": "Scoring"}

Table = Annotated[Path, Argument(help="A CSV file with the columns image, x and y, or a folder with a fixations.csv.")]
Images = Annotated[Path | None, Option(help="The pictures' folder. Default: the table's, or images/ there.")]
Blur = Annotated[float, Option(help="The Gaussian that turns fixations into a map, as a share of the longer side.")]
Device = Annotated[str | None, Option(help="cpu or cuda. Default: CUDA when present.")]


app = typer.Typer()
saliency = group_with_default("map")
app.add_typer(saliency, name="saliency", help="Map where people look: exgate saliency PICTURE... --out DIR")


@saliency.command("map")
def map_pictures(
    pictures: Annotated[list[Path], Argument(help="Pictures, or folders of them.")],
    out: Annotated[Path, Option(help="The folder for each picture's NAME.npy and NAME.overlay.png.")],
    model: Annotated[str, Option(help="A model's folder, or the name of a shipped model.")] = "osie",
    device: Device = None,
    force: Annotated[bool, Option("--force", help="Replace the maps that are in --out.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Write each picture's map and heat-map overlay. This is what runs when no command is named."""
    from exgate.perception.data.pictures import gather_pictures
    from exgate.perception.saliency import Saliency
    from exgate.perception.saliency.map_folder import OVERLAY_SUFFIX, plan_files

    found = [path for path in gather_pictures(pictures) if path in pictures or not path.name.endswith(OVERLAY_SUFFIX)]
    plans, loaded = plan_files(found, out, overwrite=force), Saliency.load(model, device=device)
    failed = False
    for plan in plans:
        try:
            x, y = plan.write(loaded)
        except InputError as error:
            print_error(error)
            failed = True
            continue
        if as_json:
            print_json({name: str(path) for name, path in asdict(plan).items()} | {"peak": {"x": x, "y": y}})
        else:
            print_text(f"{plan.picture}: peak at x={x}, y={y}. Wrote {plan.map} and {plan.overlay}")
    if failed:
        raise typer.Exit(InputError.exit_status)


@saliency.command()
def fit(
    data: Table,
    out: Annotated[Path, Option(help="The folder to save the model in.")],
    architecture: Literal["deepgaze", "salicon", "deepfix", "mrcnn", "pyramid"] = "pyramid",
    backbone: Annotated[str | None, Option(help="A timm model's name or folder. Default: MobileNetV3.")] = None,
    layers: Annotated[int | None, Option(help="How many of the backbone's layers to keep. Default: all.")] = None,
    tuned: Annotated[int | None, Option(help="How many of those to fine-tune, from the top.")] = None,
    side: Annotated[int | None, Option(help="The network's input, as a 4:3 picture's width. Default: 384.")] = None,
    loss: Annotated[
        list[str] | None, Option(help="likelihood, kl, cc, nss, similarity or euclidean; repeat it for a sum.")
    ] = None,
    epochs: Annotated[float | None, Option(help="Passes over the pictures. Default: 6.")] = None,
    rate: Annotated[float | None, Option(help="The peak learning rate.")] = None,
    flip: Annotated[bool, Option(help="Train on mirrored pictures too.")] = True,
    blur: Blur = 0.03,
    seed: int = 0,
    images: Images = None,
    cache: Annotated[Path | None, Option(help="A folder that keeps the backbone's activations for later fits.")] = None,
    device: Device = None,
    force: Annotated[bool, Option("--force", help="Replace the model that is in --out.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Train a model on a table of fixations. After a kill, the same command goes on where it stopped."""
    options = dict(locals())
    require_extra("train", "torch", "timm", "onnx")
    from exgate.perception.saliency.card import Recipe
    from exgate.perception.saliency.fixations import read_fixations

    recipe = Recipe(**{name: options[name] for name in Recipe.model_fields if options[name] is not None})
    table = read_fixations(data, images)  # before PyTorch loads, so that a mistake is told at once
    from exgate.perception.saliency.training.fit import fit as fit_model

    with progress_bar() as show:

        def progress(stage: str, done: int, total: int) -> None:
            show(STAGES[stage.partition("-")[0]], done, total)

        card = fit_model(table, out, recipe, cache=cache, overwrite=force, device=device, progress=progress)
    if as_json:
        facts = card.model_dump(mode="json", include={"recipe", "size", "validation"})
        print_json({"model": str(out), "pictures": len(card.trained_on), "notes": table.notes} | facts)
        return
    for note in table.notes:
        print_text(note)
    held_out = card.validation
    print_text(f"Saved {out}: {architecture} on {recipe.backbone}, trained on {len(card.trained_on)} pictures.")
    print_text(f"On {held_out.pictures} held-out pictures: NSS {held_out.nss:.2f}, CC {held_out.cc:.3f}.")


@saliency.command("eval")
def measure(
    data: Table,
    model: Annotated[
        list[str] | None, Option(help="A model's folder or name; repeat it to compare. Default: osie.")
    ] = None,
    split: Annotated[
        Literal["train", "val", "test", "all"] | None, Option(help="Default: test, else val, else all.")
    ] = None,
    blur: Blur = 0.03,
    images: Images = None,
    device: Device = None,
    as_json: JsonOption = False,
) -> None:
    """Score models on a table of fixations, beside the centre prior and the agreement between viewers."""
    from exgate.perception.saliency.evaluation.evaluate import evaluate
    from exgate.perception.saliency.evaluation.table import format_report
    from exgate.perception.saliency.fixations import read_fixations
    from exgate.perception.saliency.model import DEFAULT_MODEL, Saliency

    models = {name: Saliency.load(name, device=device) for name in model or [DEFAULT_MODEL]}
    table = read_fixations(data, images)
    with progress_bar() as show:
        report = evaluate(models, table, split=split, blur=blur, progress=lambda at, *work: show(STAGES[at], *work))
    if as_json:
        print_json(asdict(report))
    else:
        print_text(format_report(report))
