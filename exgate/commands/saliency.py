"""`exgate saliency`: where people look in pictures, and training and measuring such models."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from exgate.commands.groups import group_with_default
from exgate.commands.output import JsonOption, print_error, print_json, print_text
from exgate.commands.training import Cache, Device, Flip, Force, Images, Out, Split, fit_to_table, showing
from exgate.errors import InputError

Table = Annotated[Path, Argument(help="A CSV file with the columns image, x and y, or a folder with a fixations.csv.")]
Blur = Annotated[float, Option(help="The Gaussian that turns fixations into a map, as a share of the longer side.")]


app = typer.Typer()
commands = group_with_default("map")
app.add_typer(commands, name="saliency", help="Map where people look: exgate saliency PICTURE... --out DIR")


@commands.command("map")
def map_pictures(
    pictures: Annotated[list[Path], Argument(help="Pictures, or folders of them.")],
    out: Annotated[Path, Option(help="The folder for each picture's NAME.npy and NAME.overlay.png.")],
    model: Annotated[str, Option(help="A model's folder, or the name of a shipped model.")] = "osie",
    device: Device = None,
    force: Force = False,
    as_json: JsonOption = False,
) -> None:
    """Write each picture's map and heat-map overlay. This is what runs when no command is named."""
    from exgate.perception.data.outputs import gather_originals, name_outputs
    from exgate.perception.saliency import Saliency
    from exgate.perception.saliency.map_files import SUFFIXES, write_map

    files = name_outputs(gather_originals(pictures), out, SUFFIXES, overwrite=force)
    loaded, failed = Saliency.load(model, device=device), False
    for picture, (values, overlay) in files.items():
        try:
            x, y = write_map(loaded, picture, values, overlay)
        except InputError as error:
            print_error(error)
            failed = True
            continue
        if as_json:
            print_json({"picture": str(picture), "map": str(values), "overlay": str(overlay), "peak": {"x": x, "y": y}})
        else:
            print_text(f"{picture}: peak at x={x}, y={y}. Wrote {values} and {overlay}")
    if failed:
        raise typer.Exit(InputError.exit_status)


@commands.command()
def fit(
    data: Table,
    out: Out,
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
    flip: Flip = True,
    blur: Blur = 0.03,
    seed: int = 0,
    images: Images = None,
    cache: Cache = None,
    device: Device = None,
    force: Force = False,
    as_json: JsonOption = False,
) -> None:
    """Train a model on a table of fixations. After a kill, the same command goes on where it stopped."""
    from exgate.perception import saliency
    from exgate.perception.saliency.fixations import read_fixations

    table, card = fit_to_table(locals(), saliency.Recipe, read_fixations, lambda: saliency.fit_saliency)
    if as_json:
        facts = card.model_dump(mode="json", include={"recipe", "size", "validation"})
        print_json({"model": str(out), "pictures": len(card.trained_on), "notes": table.notes} | facts)
        return
    for note in table.notes:
        print_text(note)
    held_out = card.validation
    print_text(f"Saved {out}: {architecture} on {card.recipe.backbone}, trained on {len(card.trained_on)} pictures.")
    print_text(f"On {held_out.pictures} held-out pictures: NSS {held_out.nss:.2f}, CC {held_out.cc:.3f}.")


@commands.command("eval")
def measure(
    data: Table,
    model: Annotated[
        list[str] | None, Option(help="A model's folder or name; repeat it to compare. Default: osie.")
    ] = None,
    split: Split = None,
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
    with showing() as progress:
        report = evaluate(models, table, split=split, blur=blur, progress=progress)
    if as_json:
        print_json(asdict(report))
    else:
        print_text(format_report(report))
