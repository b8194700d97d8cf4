"""`exgate caption`: a sentence for each picture, and training and measuring such models."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from exgate.commands import language_options as options
from exgate.commands.groups import group_with_default
from exgate.commands.output import JsonOption, print_error, print_json, print_text
from exgate.commands.training import Cache, Device, Force, Images, Out, Split, fit_to_table, showing
from exgate.errors import InputError

TITLES = {"bleu1": "BLEU-1", "bleu2": "BLEU-2", "bleu3": "BLEU-3", "bleu4": "BLEU-4", "cider": "CIDEr-D"}

Table = Annotated[
    Path, Argument(help="A CSV file with the columns image and caption, or a folder with a captions.csv.")
]
Beams = Annotated[int, Option(min=1, max=100, help="How many sentences the search keeps.")]

app = typer.Typer()
caption = group_with_default("describe")
app.add_typer(caption, name="caption", help="Describe pictures in words: exgate caption PICTURE...")


@caption.command()
def describe(
    pictures: Annotated[list[Path], Argument(help="Pictures, or folders of them.")],
    model: options.Model = None,
    draw: Annotated[Path | None, Option(help="A folder for NAME.overlay.png: where it looked for each word.")] = None,
    region: options.Region = None,
    cue: options.Cue = None,
    beams: Beams = 5,
    device: Device = None,
    force: Force = False,
    as_json: JsonOption = False,
) -> None:
    """Print each picture's caption. This is what runs when no command is named."""
    from exgate.perception.data.outputs import OVERLAY_SUFFIX, gather_originals, name_outputs
    from exgate.perception.language import Captioner
    from exgate.perception.language.drawing import save_drawing
    from exgate.perception.language.features.familiarity import UNFAMILIAR

    found = gather_originals(pictures)
    drawings = name_outputs(found, draw, [OVERLAY_SUFFIX], overwrite=force) if draw else {}
    captioner = Captioner.load(model, device=device)
    captioner.require_known(cue)
    failed = False
    for path, told in zip(found, captioner.try_all(found, region=region, cue=cue, beams=beams), strict=True):
        if isinstance(told, InputError):
            print_error(told if told.where else f"{path}: {told}")
            failed = True
            continue
        line = {"picture": str(path), "caption": told.text, "confidence": round(told.confidence, 4)}
        line["familiar"] = told.familiar
        for drawing in drawings.get(path, ()):
            save_drawing(drawing, path, region, told.words, told.attention)
            line["drawing"] = str(drawing)
        if as_json:
            print_json(line)
        else:
            print_text(f"{path}: {told.text}" + ("" if told.familiar else f" (a guess: {UNFAMILIAR})"))
    if failed:
        raise typer.Exit(InputError.exit_status)


@caption.command()
def fit(
    data: Table,
    out: Out,
    attention: Literal["soft", "hard", "uniform"] = "soft",
    scoring: Literal["additive", "bilinear"] = "additive",
    start_from: Annotated[str | None, Option(help="A captioner to go on from, such as flickr8k.")] = None,
    backbone: options.Backbone = None,
    side: options.Side = None,
    int8: options.Int8 = True,
    grid: options.Grid = None,
    width: Annotated[int | None, Option(help="Of the LSTM.")] = None,
    epochs: Annotated[float | None, Option(help="Passes over the captions.")] = None,
    rate: Annotated[float | None, Option(help="The peak learning rate.")] = None,
    dropout: float | None = None,
    penalty: Annotated[float | None, Option(help="The weight of soft attention's doubly stochastic penalty.")] = None,
    entropy: Annotated[float | None, Option(help="The weight of hard attention's entropy term.")] = None,
    seed: int = 0,
    images: Images = None,
    cache: Cache = None,
    device: Device = None,
    force: Force = False,
    as_json: JsonOption = False,
) -> None:
    """Train a captioner. After a kill, the same command goes on where it stopped."""
    from exgate.perception import language
    from exgate.perception.language.tables import read_captions

    _, card = fit_to_table(locals(), language.CaptionRecipe, read_captions, lambda: language.fit_captioner)
    if as_json:
        print_json(options.fit_record(out, card))
        return
    print_text(f"Saved {out}: {attention} attention, {len(card.words):,} words.")
    print_text("On {pictures:.0f} held-out pictures: perplexity {perplexity:.1f}.".format_map(card.validation))


@caption.command("eval")
def measure(
    data: Table,
    model: options.Model = None,
    split: Split = None,
    beams: Beams = 5,
    images: Images = None,
    cache: Cache = None,
    device: Device = None,
    as_json: JsonOption = False,
) -> None:
    """Give BLEU and CIDEr-D, beside the scores that shuffled pictures get."""
    from exgate.perception.language import Captioner
    from exgate.perception.language.captioning.evaluate import evaluate
    from exgate.perception.language.tables import read_captions

    captioner, examples = Captioner.load(model, device=device), read_captions(data, images)
    with showing() as progress:
        report = evaluate(captioner, examples, split=split, beams=beams, cache=cache, progress=progress)
    if as_json:
        print_json(asdict(report))
        return
    print_text(f"{report.pictures:,} pictures ({report.split}), with 95% intervals.")
    print_text(f"{'':9}{'own picture':24}shuffled pictures")
    for name, title in TITLES.items():
        own, other = (
            options.interval(getattr(scores, name), decimals=3 if name == "cider" else 1)
            for scores in (report.scores, report.shuffled)
        )
        print_text(f"{title:9}{own:24}{other}")
