"""`exgate eval`: measures a saved model."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from exgate.commands.output import JsonOption, print_error, print_json, print_text
from exgate.commands.progress import progress_bar
from exgate.errors import require_extra

app = typer.Typer()


@app.command()
def eval(
    model: Annotated[str, typer.Argument(help="A model folder, or a shipped model's name.")],
    data: Annotated[str, typer.Argument(help="Labelled pictures, in any layout that `fit` reads.")],
    condition: Annotated[
        list[str] | None, typer.Option(help="clean, overlaid, occluded or noisy. Repeat for more.", show_default="all")
    ] = None,
    unknown: Annotated[Path | None, typer.Option(help="A folder of pictures of never-trained objects.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Use at most this many pictures of DATA.")] = None,
    false_alarms: Annotated[float | None, typer.Option(help="The rate to set.", show_default="the model's")] = None,
    strangers: Annotated[
        float | None, typer.Option(help="The share of unknown objects to let through.", show_default="the model's")
    ] = None,
    include_trained: Annotated[
        bool, typer.Option("--include-trained", help="Keep the pictures that the model was trained on.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="Fixes the cues, overlays, occlusions and noise.")] = 0,
    runtime: Annotated[Literal["onnx", "torch"], typer.Option(help="What runs the network.")] = "onnx",
    threads: Annotated[int | None, typer.Option(min=1, help="For ONNX Runtime.", show_default="one a core")] = None,
    out: Annotated[Path | None, typer.Option(help="A folder for the plots and the JSON.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace earlier results in --out.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Measure a model: uncued, masked and gated, under right, wrong and no cues, on clean and hard pictures."""
    from exgate.perception.data.datasets import load_dataset
    from exgate.perception.evaluation.conditions import CONDITIONS
    from exgate.perception.evaluation.evaluate import evaluate
    from exgate.perception.evaluation.results_folder import check_folder, write_folder
    from exgate.perception.evaluation.table import format_report
    from exgate.perception.runtime.perception import Perception

    if out is not None:
        require_extra("train", "matplotlib")
        from exgate.perception.evaluation.plots import PLOTS

        check_folder(out, PLOTS, force=force)
    eyes = Perception.load(model, runtime=runtime, false_alarms=false_alarms, strangers=strangers, threads=threads)
    dataset = load_dataset(data, min_pictures=0)
    with progress_bar() as progress:
        report = evaluate(
            eyes,
            dataset,
            conditions=condition or CONDITIONS,
            unknown=unknown,
            limit=limit,
            include_trained=include_trained,
            seed=seed,
            progress=progress,
        )

    try:
        if as_json:
            print_json(asdict(report))
        else:
            print_text(format_report(report))
    finally:  # also where a reader such as `head` stops early
        if out is not None:
            write_folder(out, asdict(report), PLOTS, report)
    for note in (*dataset.notes, *report.notes):
        print_error(note)
    if out is not None:
        print_error(f"Plots and JSON: {out}")
