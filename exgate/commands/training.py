"""What the commands that train or score a model share: options, recipes made from them, and progress."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from typer import Option

from exgate.commands.progress import progress_bar
from exgate.errors import require_extra

if TYPE_CHECKING:
    from exgate.perception.training.recipe import Choices

AnyChoices = TypeVar("AnyChoices", bound="Choices")
Table = TypeVar("Table")
Card = TypeVar("Card")

STAGES = {"features": "Computing features", "network": "Training", "saving": "Saving", "scoring": "Scoring"}

Out = Annotated[Path, Option(help="The folder to save the model in.")]
Images = Annotated[Path | None, Option(help="The pictures' folder. Default: the table's, or images/ there.")]
Cache = Annotated[Path | None, Option(help="A folder that keeps the backbone's features for later commands.")]
Split = Annotated[Literal["train", "val", "test", "all"] | None, Option(help="Default: test, else val, else all.")]
Flip = Annotated[bool, Option(help="Train on mirrored pictures too.")]
Device = Annotated[str | None, Option(help="cpu or cuda. Default: CUDA when present.")]
Force = Annotated[bool, Option("--force", help="Replace what is there.")]


def chosen(schema: type[AnyChoices], options: Mapping[str, Any]) -> AnyChoices:
    """From the options that have its fields' names. One that is None leaves the default."""
    return schema(**{name: options[name] for name in schema.model_fields if options.get(name) is not None})


@contextmanager
def showing(titles: Mapping[str, str] = STAGES) -> Iterator[Callable[[str, int, int], None]]:
    """A progress bar under each stage's title. A stage such as `network-2` takes that of `network`."""
    with progress_bar() as show:

        def progress(stage: str, done: int, total: int) -> None:
            show(titles.get(stage) or titles.get(stage.partition("-")[0], stage), done, total)

        yield progress


def fit_to_table(
    options: Mapping[str, Any],
    schema: type[Choices],
    read: Callable[[Path, Path | None], Table],
    fitter: Callable[[], Callable[..., Card]],
) -> tuple[Table, Card]:
    """`fitter` loads PyTorch. That comes last, so that a mistake in the options or the table is told at once."""
    require_extra("train", "torch", "timm", "onnx")
    recipe, table = chosen(schema, options), read(options["data"], options["images"])
    settings = {"cache": options["cache"], "overwrite": options["force"], "device": options["device"]}
    with showing() as progress:
        return table, fitter()(table, options["out"], recipe, progress=progress, **settings)
