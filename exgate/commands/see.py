"""`exgate see`: percepts from pictures, video, cameras and bags."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from exgate import perception
from exgate.commands.output import JsonOption, print_error, print_json, print_text
from exgate.errors import INTERRUPTED, ExgateError, InputError, require_extra
from exgate.perception import Percept

if TYPE_CHECKING:
    from exgate.perception.cameras import TimedFrame
    from exgate.perception.cameras.results.annotated_video import AnnotatedVideo
    from exgate.perception.cameras.results.result_bag import ResultBag


app = typer.Typer()


@app.command()
def see(
    model: Annotated[str, Argument(help="A model's folder, or the name of a shipped model.")],
    inputs: Annotated[
        list[str], Argument(help="Pictures, folders, video files, ROS bags, camera:0, or an rtsp:// or http:// camera.")
    ],
    cue: Annotated[list[str] | None, Option(help="A category to look for; repeat it for several.")] = None,
    topic: Annotated[str | None, Option(help="The camera in a bag that has several.")] = None,
    every: Annotated[int, Option(min=1, help="Look at one frame in this many.")] = 1,
    frames: Annotated[int | None, Option(min=1, help="Stop each input after this many frames.")] = None,
    video: Annotated[Path | None, Option(metavar="FILE.mp4", help="Write the frames with their percepts.")] = None,
    bag: Annotated[
        Path | None, Option(help="Write the results as a ROS 2 bag, or as ROS 1 if the name ends in .bag.")
    ] = None,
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
    """Say what is in each frame. An unreadable one is reported, and does not stop the others."""
    from exgate.perception import Perception
    from exgate.perception.cameras import read_frames
    from exgate.perception.cameras.results.record import frame_record
    from exgate.perception.cameras.results.wording import describe

    shared: dict[str, Any] = {"attention": attention, "runtime": runtime, "false_alarms": false_alarms}
    shared |= {"threads": threads, "device": device}
    given: dict[str, Any] = {"region": region, "budget": budget, "balance": balance, "count": count}
    limits = {name: value for name, value in given.items() if value is not None}
    eyes: Perception | perception.Searcher
    if not (search or limits or saliency or draw):
        eyes = Perception.load(model, strangers=strangers, forced_choice=forced_choice, **shared)
    elif strangers is not None or forced_choice:
        raise InputError("--strangers and --forced-choice are for whole pictures. A search has --false-alarms.")
    else:
        eyes = perception.Searcher.load(model, saliency=saliency, **shared)
    cues = list(dict.fromkeys(cue or ()))
    for name in cues:
        eyes.card.category_index(name)
    status = 0

    def report(error: ExgateError) -> None:
        nonlocal status
        print_error(error)
        status = max(status, error.exit_status)

    def keep_outputs(kind: type[BaseException] | None, *_: object) -> bool:
        """Ctrl-C is the way to stop a camera, so it finishes the video and the bag."""
        nonlocal status
        status = INTERRUPTED if kind is KeyboardInterrupt else status
        return kind is KeyboardInterrupt

    def each_frame() -> Generator["TimedFrame", None, None]:
        for source in inputs:
            try:
                with closing(read_frames(source, topic=topic, every=every, on_error=report)) as stream:
                    yield from islice(stream, frames)
            except ExgateError as error:
                report(error)

    with ExitStack() as stack:
        writers = _open_writers(stack, video, bag, eyes.classes)
        stack.push(keep_outputs)
        for frame in stack.enter_context(closing(each_frame())):
            more: dict[str, Any] = {}
            if isinstance(eyes, Perception):
                percepts = eyes.see(frame.picture, cues)
            else:
                result = eyes.search(frame.picture, cues, **limits)
                percepts, more = result.percepts, {"glimpses": [asdict(glimpse) for glimpse in result.glimpses]}
                if draw:
                    from exgate.perception.search.drawing import save_drawing

                    name = Path(frame.source).stem + ("" if frame.stamp is None else f"-frame{frame.index:06}")
                    more["drawing"] = str(save_drawing(frame.picture, result, draw, name))
            if as_json:
                print_json(frame_record(frame, cues, percepts) | more)
            else:
                when = "" if frame.stamp is None else f" at {frame.seconds:.3f} s"
                print_text(f"{frame.source}{when}: {'; '.join(describe(one) + _where(one) for one in percepts)}")
            for writer in writers:
                writer.add(frame, cues, percepts)
    if status:
        raise typer.Exit(status)


def _open_writers(
    stack: ExitStack, video: Path | None, bag: Path | None, classes: Sequence[str]
) -> "list[AnnotatedVideo | ResultBag]":
    from exgate.perception.cameras.results.new_file import new_file

    writers: list[AnnotatedVideo | ResultBag] = []
    if video:
        require_extra("robot", "av")
        from exgate.perception.cameras.results import annotated_video

        writers.append(
            stack.enter_context(closing(annotated_video.AnnotatedVideo(stack.enter_context(new_file(video)))))
        )
    if bag:
        require_extra("robot", "rosbags")
        from exgate.perception.cameras.results import result_bag

        writers.append(stack.enter_context(closing(result_bag.ResultBag(stack.enter_context(new_file(bag)), classes))))
    return writers


def _where(percept: Percept) -> str:
    return f" at {[round(edge) for edge in percept.box]}" if percept.box else ""
