"""`exgate ask`: answers to a question about a picture, and training and measuring such models."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from exgate.commands import language_options as options
from exgate.commands.groups import group_with_default
from exgate.commands.output import JsonOption, print_json, print_text
from exgate.commands.training import Cache, Device, Force, Images, Out, Split, fit_to_table, showing
from exgate.errors import InputError, Location

Table = Annotated[
    Path, Argument(help="A CSV file with the columns image, question and answer, or a folder with a questions.csv.")
]
Sure = Annotated[float, Option(min=0, max=1, help="Below this confidence, the answer is unknown.")]

app = typer.Typer()
ask = group_with_default("answer")
app.add_typer(ask, name="ask", help='Answer a question about a picture: exgate ask PICTURE "QUESTION"')


@ask.command()
def answer(
    picture: Path,
    question: Annotated[list[str], Argument(help="Such as: what is on the table")],
    model: options.Model = None,
    top: Annotated[int, Option(min=1, help="How many answers to rank.")] = 5,
    sure: Sure = 0.5,
    draw: Annotated[Path | None, Option(help="A .png file that shows where each hop looked.")] = None,
    region: options.Region = None,
    cue: options.Cue = None,
    device: Device = None,
    force: Force = False,
    as_json: JsonOption = False,
) -> None:
    """Print the answer, or unknown, and then the likeliest answers. This is what runs when no command is named."""
    from exgate.perception.language import Answerer
    from exgate.perception.language.drawing import save_drawing

    if draw and draw.suffix.lower() != ".png":
        raise InputError("the drawing is a PNG picture. End its name with .png.", Location(str(draw)))
    if draw and draw.resolve() == picture.resolve():
        raise InputError("this is the picture itself. Choose another name for the drawing.", Location(str(draw)))
    if draw and draw.exists() and not force:
        raise InputError("this is there already. Choose another name, or give --force.", Location(str(draw)))
    answerer, asked = Answerer.load(model, device=device), " ".join(question)
    answerer.require_known(cue)
    told = answerer.ask(picture, asked, region=region, cue=cue, sure=sure, top=top)
    if draw:
        save_drawing(draw, picture, region, [f"hop {hop + 1}" for hop in range(len(told.attention))], told.attention)
    if as_json:
        facts = {name: value for name, value in asdict(told).items() if name not in ("attention", "text")}
        print_json({"picture": str(picture), "question": asked, "answer": told.text or "unknown"} | facts)
        return
    print_text(told.text or f"unknown: {told.reason}")
    for candidate in told.ranked:
        print_text(f"  {candidate.confidence:.2f}  {candidate.text}")


@ask.command()
def fit(
    data: Table,
    out: Out,
    encoder: Literal["lstm", "cnn"] | None = None,
    hops: Annotated[int | None, Option(help="How many times it looks.")] = None,
    refine: Annotated[Literal["question", "picture"] | None, Option(help="What a hop changes for the next.")] = None,
    attention: Annotated[Literal["soft", "uniform", "blind"], Option(help="blind reads the question alone.")] = "soft",
    members: Annotated[int | None, Option(help="How many networks are trained and averaged.")] = None,
    backbone: options.Backbone = None,
    side: options.Side = None,
    int8: options.Int8 = True,
    grid: options.Grid = None,
    width: Annotated[int | None, Option(help="Of the question vector.")] = None,
    epochs: Annotated[float | None, Option(help="Passes over the questions.")] = None,
    rate: Annotated[float | None, Option(help="The peak learning rate.")] = None,
    dropout: float | None = None,
    seed: int = 0,
    images: Images = None,
    cache: Cache = None,
    device: Device = None,
    force: Force = False,
    as_json: JsonOption = False,
) -> None:
    """Train an answerer. After a kill, the same command goes on where it stopped."""
    from exgate.perception import language
    from exgate.perception.language.tables import read_questions

    _, card = fit_to_table(locals(), language.AnswerRecipe, read_questions, lambda: language.fit_answerer)
    if as_json:
        print_json(options.fit_record(out, card))
        return
    print_text(f"Saved {out}: {len(card.words):,} words, {len(card.answers):,} answers.")
    print_text("On {questions:.0f} held-out questions: {accuracy:.1%} right.".format_map(card.validation))


@ask.command("eval")
def measure(
    data: Table,
    model: options.Model = None,
    split: Split = None,
    sure: Sure = 0.5,
    images: Images = None,
    cache: Cache = None,
    device: Device = None,
    as_json: JsonOption = False,
) -> None:
    """Give the accuracy on questions with one right answer, and how far the confidence can be trusted."""
    from exgate.perception.language import Answerer
    from exgate.perception.language.answering.evaluate import evaluate
    from exgate.perception.language.tables import read_questions

    answerer, examples = Answerer.load(model, device=device), read_questions(data, images)
    with showing() as progress:
        report = evaluate(answerer, examples, split=split, sure=sure, cache=cache, progress=progress)
    if as_json:
        print_json({name: value for name, value in asdict(report).items() if name != "right"})
        return
    print_text(f"{report.questions:,} questions on {report.pictures:,} pictures ({report.split}).")
    if report.left_out:
        print_text(f"Left out {report.left_out:,} with several right answers.")
    print_text("Percentages, with 95% intervals:")
    rows = {
        "likeliest answer right": report.accuracy,
        "the same, pictures shuffled": report.shuffled,
        "not unknown": report.known,
        "right, of those": report.right_when_known,
        "calibration error": report.calibration_error,
    }
    for title, estimate in rows.items():
        print_text(f"  {title:29}{options.interval(estimate, 100)}")
