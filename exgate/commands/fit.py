"""`exgate fit`: train, calibrate and save a model."""

from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
import yaml
from typer import Argument, Option

from exgate.commands.output import JsonOption, print_json, print_text
from exgate.commands.training import Device, Flip, Force, Out, chosen, showing
from exgate.errors import require_extra

if TYPE_CHECKING:
    from exgate.perception.runtime.card import Card

app = typer.Typer()

STAGES = {
    "pictures": "Reading pictures",
    "held-out": "Reading held-out pictures",
    "network": "Training the network",
    "features": "Computing features",
    "readout": "Training the readout",
    "labels": "Making clutter",
    "clutter": "Looking at clutter",
    "gates": "Training the gates",
    **{f"rehearsal-{fold}": f"Leaving classes out, {fold} of 3" for fold in (1, 2, 3)},
    "others": "Reading other things",
    "examiner": "Training the examiner",
    "strangers": "Reading left-out things",
    "graph": "Writing and checking the graph",
    "trials": "Calibrating",
    "saving": "Saving",
}
FEW_SEEN = 0.7
COLUMNS = ("uncued", "masked", "gated", "targets_seen", "false_alarms")


@app.command()
def fit(
    data: Annotated[str, Argument(help="A folder of classes, a CSV, .npz or COCO file, or torchvision:NAME.")],
    out: Out,
    backbone: Annotated[str | None, Option(help="A Hugging Face name, a folder or small-cnn. Default: DINOv2.")] = None,
    categories: Annotated[Path | None, Option(help="A YAML, JSON or CSV file of each category's classes.")] = None,
    others: Annotated[
        str | None, Option(help="Labelled pictures of other things, to learn to refuse their like.")
    ] = None,
    groups: Annotated[int | None, Option(help="How many categories to propose when the data has none.")] = None,
    background: Annotated[str | None, Option(help="The class that means no object. Default: background.")] = None,
    side: Annotated[int | None, Option(help="The network's input, in pixels each way.")] = None,
    epochs: Annotated[float | None, Option(help="Passes over the pictures, for small-cnn.")] = None,
    widths: Annotated[list[int] | None, Option("--width", help="The channels of a small-cnn stage; repeat it.")] = None,
    clutter: Annotated[float | None, Option(help="The share of pictures overlaid in training; 0 for none.")] = None,
    per_class: Annotated[
        int | None, Option(help="The most pictures of a class to train on. Default: 500; all for small-cnn.")
    ] = None,
    int8: Annotated[bool, Option(help="Multiply in 8 bits, if held-out pictures show no loss.")] = True,
    merge_tokens: Annotated[bool, Option(help="Under a cue, halve a transformer's tokens.")] = True,
    flip: Flip = True,
    gates: Annotated[bool, Option(help="Train gates. Without them a cue only masks.")] = True,
    gate_kind: Annotated[str | None, Option(help="sigmoid, gain or affine (the default).")] = None,
    gate_layer: Annotated[list[str] | None, Option(help="A layer to gate; repeat it, or use *.")] = None,
    gate_pictures: Annotated[int | None, Option(help="How many cluttered pictures the gates learn from.")] = None,
    gate_epochs: Annotated[float | None, Option(help="Passes over those pictures.")] = None,
    validation: Annotated[float | None, Option(help="The share held out to calibrate. Default: 0.2.")] = None,
    false_alarms: Annotated[
        float | None, Option(help="The share of pictures without the cued category that may be seen. Default: 0.015.")
    ] = None,
    strangers: Annotated[
        float | None, Option(help="The share of never-trained objects that may be seen. Default: 0.05 to 0.08.")
    ] = None,
    seed: int = 0,
    device: Device = None,
    force: Force = False,
    as_json: JsonOption = False,
) -> None:
    """Train, calibrate and save a gated model. After a kill, the same command goes on where it stopped."""
    options: dict[str, Any] = locals() | {"gate_layers": gate_layer}
    require_extra("train", "torch", "timm", "onnx", "scipy")
    from exgate.perception.data.datasets import load_dataset
    from exgate.perception.training.recipe import Recipe

    recipe = chosen(Recipe, options)
    started = time.monotonic()
    dataset = load_dataset(data, categories)  # before PyTorch loads, so that a mistake is told at once
    from exgate.perception.training.fit import fit as fit_model

    with showing(STAGES) as progress:
        card = fit_model(dataset, out, recipe, others=others, overwrite=force, device=device, progress=progress)
    seconds = round(time.monotonic() - started, 1)
    if as_json:
        facts = card.model_dump(mode="json", include={"classes", "categories", "side"})
        gating = {"backbone": card.network.backbone, "gates_kept": card.calibration.gated.uses_gates}
        print_json({"model": str(out), "seconds": seconds} | facts | gating | card.training)
    else:
        print_text("\n".join(_summary(card, out, seconds)))


def _summary(card: Card, out: Path, seconds: float) -> Iterator[str]:
    training, gated = card.training, card.calibration.gated
    categories = f"{len(card.categories)} {'category' if len(card.categories) == 1 else 'categories'}"
    yield from training["notes"]
    yield f"Saved {out} in {seconds:.0f} s: {len(card.classes)} classes in {categories}."
    yield f"Backbone: {card.network.backbone} at {card.side} px, with {training['pictures']} training pictures."
    if card.network.int8:
        yield "It runs in int8, within a point of float on held-out pictures."
    elif training["precision"]:
        yield "It runs in float, since int8 cost more than a point on held-out pictures."
    if training["proposed_categories"]:
        yield "\nThe data has no categories, so these were proposed. Edit them in a file for --categories:"
        yield yaml.safe_dump(card.categories, default_flow_style=None, allow_unicode=True, width=120).rstrip()
    yield f"\n{'Held out':<10}{'pictures':>9}" + "".join(f"{name.replace('_', ' '):>14}" for name in COLUMNS)
    for kind, row in training["validation"].items():
        cells = ("-" if row[name] is None else f"{row[name]:.1%}" for name in COLUMNS)
        yield f"{kind:<10}{row['pictures']:>9}" + "".join(f"{cell:>14}" for cell in cells)
    uses = ["name the class"] * (gated.gate_share > 0) + ["detect the category"] * (
        "gated_level" in gated.presence.weights
    )
    if uses:
        yield f"\nThe gates beat masking, so they help to {' and to '.join(uses)}."
    else:
        reason = "The gates did not beat masking" if training["recipe"]["gates"] else "No gates were trained"
        yield f"\n{reason}, so a cue only masks."
    alone = training["recipe"]["epochs"] and not training["other_classes"]  # a small CNN with no examiner
    if alone and len(card.classes) < 3:
        yield "With two classes, the small CNN cannot tell how many never-trained objects it sees. Give it --others."
    else:
        rate = card.calibration.strangers
        yield f"The bar against never-trained classes lets about {rate:.0%} of their objects be seen."
    if (training["validation"]["clean"]["targets_seen"] or 0) < FEW_SEEN:
        yield "Many targets are answered 'unknown'. Add pictures, merge look-alike classes, or raise --strangers."
        if alone:
            yield "The small CNN tells strangers apart poorly. Give it --others, or use a pretrained --backbone."
    yield "These pictures also set the thresholds. Measure on others with `exgate eval`."
