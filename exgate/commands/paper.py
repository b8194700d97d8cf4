"""`exgate paper`: the paper's experiment, table and figures."""

from __future__ import annotations

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from exgate.atomic import new_folder
from exgate.commands.output import JsonOption, print_error, print_json, print_text
from exgate.commands.progress import progress_bar
from exgate.errors import require_extra

if TYPE_CHECKING:
    from exgate.perception.paper.table import Row, Table

RUNS = Path("runs")

app = typer.Typer()


@app.command()
def paper(
    data: Annotated[
        str, typer.Option(help="An .npz file, a folder of pictures or torchvision's CIFAR-10 folder.", metavar="PATH")
    ] = "torchvision:CIFAR10",
    categories: Annotated[Path | None, typer.Option(help="A file that puts the classes in categories.")] = None,
    out: Annotated[Path | None, typer.Option(help="The figures' folder.", show_default="a new one in runs/")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace earlier results in --out.")] = False,
    recipe: Annotated[
        Literal["default", "published"], typer.Option(help="'published' is the paper's own.")
    ] = "default",
    epochs: Annotated[int | None, typer.Option(min=1, help="Of the base network.")] = None,
    gate_epochs: Annotated[int | None, typer.Option(min=1, help="Of each category's gates.")] = None,
    learning_rate: Annotated[float | None, typer.Option(min=0, max=1, help="Of the base network.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Fixes the validation split and training.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Repeat the ExGate paper's experiment: print its table and draw its figures."""
    require_extra("train", "torch", "matplotlib")
    from exgate.perception.data.datasets import load_dataset
    from exgate.perception.evaluation.results_folder import check_folder, write_folder
    from exgate.perception.paper.recipe import DEFAULT, PUBLISHED, departures

    dataset = load_dataset(data, categories)  # before PyTorch loads, so that a wrong path is told at once
    from exgate.perception.paper.experiment import run_experiment
    from exgate.perception.paper.figures import FIGURES

    check_folder(out or RUNS, FIGURES, force=force or not out)
    settings = PUBLISHED if recipe == "published" else DEFAULT
    settings = replace(
        settings,
        epochs=epochs or settings.epochs,
        gate_epochs=gate_epochs or settings.gate_epochs,
        least_gate_steps=0 if gate_epochs else settings.least_gate_steps,
        learning_rate=settings.learning_rate if learning_rate is None else learning_rate,
    )
    with progress_bar() as progress:
        experiment = run_experiment(dataset, settings, seed, progress)
    folder = out or new_folder(RUNS / "paper")
    numbers = asdict(experiment.table) | {
        "test_pictures": len(experiment.data.test),
        "gate_parameters": experiment.gate_parameters,
        "base_unchanged": experiment.base_unchanged,
        "seed": seed,
        "recipe": asdict(settings),
        "departures": departures(settings),
        "figures": [str(folder / name) for name in FIGURES],
    }
    write_folder(folder, numbers, FIGURES, experiment)

    for note in experiment.data.notes:
        print_error(note)
    if as_json:
        print_json(numbers)
        return
    print_text(f"Table 1, on {len(experiment.data.test):,} test pictures, seed {seed}\n")
    _print_table(experiment.table)
    base = "bit-identical" if experiment.base_unchanged else "CHANGED"
    print_text(f"\n{experiment.gate_parameters} gate parameters. Base weights after gate training: {base}.")
    print_text("Departures from the paper:" + ("".join(f"\n  {line}" for line in departures(settings)) or " none."))
    print_text(f"Figures: {folder}")


def _print_table(table: Table) -> None:
    from exgate.perception.paper.table import PUBLISHED_ROWS

    def cells(row: Row | None) -> str:
        return f"{row.loss:6.2f}{row.accuracy:10.1%}{row.isolation:11.1%}" if row else f"{'-':>6}{'-':>10}{'-':>11}"

    heads = "  Loss  Accuracy  Isolation"
    print_text(f"{'':18}{'Measured':<31}Published (CIFAR-10)")
    print_text(f"{'':16}{heads}    {heads}")
    titles = {"ungated": "Ungated", "gated": "Gated", "masked": "Masked", "wrong_cue": "Gated, wrong cue"}
    for key, title in titles.items():
        print_text(f"{title:16}{cells(getattr(table, key))}    {cells(PUBLISHED_ROWS.get(key))}")
