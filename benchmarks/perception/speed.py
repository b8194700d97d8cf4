"""Times a fitted model from frame to percept, beside its plain backbone, and checks its accuracy against float.

Usage: python -m benchmarks.perception.speed MODEL DATA [frames] [accuracy]. Time the frames on an idle machine.

The plain model is the same timm network with a linear head and no gates. Every contender resizes the same VGA frames
in the same way, and they take turns. The cost does not depend on what a frame shows.
"""

import itertools
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from torch import nn

from exgate.perception import Perception
from exgate.perception.data.datasets import load_dataset
from exgate.perception.data.resampling import resampled
from exgate.perception.evaluation.conditions import overlaid
from exgate.perception.evaluation.evaluate import evaluate
from exgate.perception.networks.int8 import in_int8, measuring_inputs
from exgate.perception.networks.loading import load_backbone
from exgate.perception.training.export import export_graph

ROUNDS, FRAMES = 7, 8
COMPARISONS = (
    ("the faster plain float model", "one cue"),
    ("one cue", "plain, int8"),
    ("eight cues", "one cue"),
    ("a new cue each frame", "one cue"),
)


class Plain(nn.Module):
    def __init__(self, model: str, classes: int) -> None:
        super().__init__()
        backbone = load_backbone(model, None)
        self.network = backbone.network.model
        self.head = nn.Linear(self.network.num_features, classes)
        self.mean, self.spread = backbone.pixel_mean, backbone.pixel_spread

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        return self.head(self.network((pictures.permute(0, 3, 1, 2).float() - self.mean) / self.spread))


def contenders(model: str, compiled: nn.Module, graphs: Path, threads: int) -> dict[str, Callable]:
    torch.set_num_threads(threads)
    eyes = Perception.load(model, threads=threads)
    cues, options = list(eyes.categories), onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or its threads would slow the next contender
    turns = itertools.cycle(cues)

    def on_onnx(file: str) -> Callable:
        session = onnxruntime.InferenceSession(graphs / file, options)
        return lambda frame: session.run(None, {"pictures": eyes.prepare(frame)[None]})[0].argmax()

    return {
        "plain, torch.compile": lambda frame: compiled(torch.tensor(eyes.prepare(frame)[None])).argmax(),
        "plain, ONNX Runtime": on_onnx("float.onnx"),
        "plain, int8": on_onnx("int8.onnx"),
        "no cue": eyes.see,
        "one cue": lambda frame: eyes.see(frame, cues[0]),
        "a new cue each frame": lambda frame: eyes.see(frame, next(turns)),
        "eight cues": lambda frame: eyes.see(frame, cues[:8]),
    }


def median_ms(run: Callable, frames: list[np.ndarray]) -> float:
    times = []
    for frame in frames:
        started = time.perf_counter()
        run(frame)
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


@torch.no_grad()
def frames(model: str, data: str) -> None:
    eyes, pictures = Perception.load(model), load_dataset(data).test.pictures
    chosen = np.random.default_rng(0).integers(len(pictures), size=(FRAMES, 2)).tolist()
    shown = [overlaid(*(resampled(pictures[index], (640, 480)) for index in pair)) for pair in chosen]
    plain = Plain(model, len(eyes.classes)).eval()
    example = {"pictures": torch.tensor(eyes.prepare(shown[0])[None])}
    print(f"{eyes.card.network.backbone} at {eyes.card.side} px; uses its gates: {bool(eyes.gains())}")
    with tempfile.TemporaryDirectory() as scratch:
        export_graph(plain, example, ["scores"], {}, Path(scratch), "float.onnx")
        with measuring_inputs(plain.network) as met:
            plain(**example)
        with in_int8(plain.network, met):
            export_graph(plain, example, ["scores"], {}, Path(scratch), "int8.onnx")
        for threads in (1, 2):
            compiled = torch.compile(plain, options={"freezing": True})
            runs = contenders(model, compiled, Path(scratch), threads)
            rounds = [{name: median_ms(run, shown) for name, run in runs.items()} for _ in range(ROUNDS + 1)][1:]
            print(f"\n{threads} thread(s), ms")
            for name in runs:
                print(f"  {name:<28}{statistics.median(times[name] for times in rounds):6.1f}")
            for times in rounds:
                times["the faster plain float model"] = min(times["plain, torch.compile"], times["plain, ONNX Runtime"])
            for one, other in COMPARISONS:
                ratios = [times[one] / times[other] for times in rounds]
                print(f"  {one} over {other}: {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")


def accuracy(model: str, data: str) -> None:
    dataset = load_dataset(data)
    for runtime in ("onnx", "torch"):
        eyes = Perception.load(model, runtime=runtime, threads=torch.get_num_threads())
        report = evaluate(eyes, dataset, conditions=["clean", "overlaid"])
        for condition, found in report.conditions.items():
            masked, gated = (found.methods[method].right_cue for method in ("masked", "gated"))
            figures = {"uncued": found.no_cue.naming.accuracy, "masked": masked.accuracy, "gated": gated.accuracy}
            cells = [f"{name} {figure.value:.1%}" for name, figure in (figures | {"seen": gated.seen}).items()]
            print(f"{runtime}, {condition}: {', '.join(cells)}", flush=True)


def main(model: str, data: str, *parts: str) -> None:
    for part in (frames, accuracy):
        if not parts or part.__name__ in parts:
            part(model, data)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
