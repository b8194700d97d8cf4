"""Runs a saved model's graph on ONNX Runtime."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from exgate.errors import InputError, Location
from exgate.perception.data.pictures import Picture
from exgate.perception.runtime.checksums import verified
from exgate.perception.runtime.folder import EXAMINER_FILE, GRAPH_FILE
from exgate.perception.runtime.signals import Floats

LARGE_GRAPH = 10_000_000  # bytes
EXAMINED_AT_ONCE = 16  # pictures: more would spill out of the processor's cache


class OnnxGraph:
    def __init__(
        self,
        folder: Path,
        threads: int | None,
        device: str | None,
        file: str = GRAPH_FILE,
        *,
        weights: Mapping[str, NDArray[np.uint8]] | None = None,
    ) -> None:
        """`weights` are the contents of files that the graph refers to and that are not beside it, by name."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        options.log_severity_level = 4
        self._path, self._weights = verified(folder / file), weights  # the session may go on reading them
        # A spinning thread now and then delays a frame beside a robot's other work. Only a large graph gains more.
        if weights or (self._path.is_file() and self._path.stat().st_size > LARGE_GRAPH):
            options.add_session_config_entry("session.intra_op.spin_duration_us", "20")  # bridges two operators
            options.add_session_config_entry("session.force_spinning_stop", "1")
        else:
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        cuda = "CUDAExecutionProvider" in onnxruntime.get_available_providers()
        if device not in (None, "cpu") and not (cuda and device == "cuda"):
            raise InputError(f"ONNX Runtime has no device '{device}' here. Install onnxruntime-gpu, or use PyTorch.")
        providers = ["CUDAExecutionProvider"] * (cuda and device != "cpu") + ["CPUExecutionProvider"]
        if weights:
            contents = list(weights.values())
            options.add_external_initializers_from_files_in_memory(list(weights), contents, list(map(len, contents)))
        try:
            self._session = onnxruntime.InferenceSession(self._path, options, providers)
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise self._damaged(error) from None

    def run(self, **inputs: NDArray[Any]) -> list[Floats]:
        try:
            outputs: list[Floats] = self._session.run(None, inputs)
        except Exception as error:
            raise self._damaged(error) from None
        return outputs

    def _damaged(self, error: Exception) -> InputError:
        cause = str(error).partition("\n")[0]
        return InputError(f"cannot run this graph ({cause}). Restore it or fit again.", Location(str(self._path)))


class OnnxNetwork(OnnxGraph):
    def __call__(self, pictures: Picture, gain: Floats, shift: Floats, with_tokens: bool = False) -> list[Floats]:
        optional = self._session.get_overridable_initializers() if with_tokens else ()  # a CNN has no such input
        return self.run(pictures=pictures, gain=gain, shift=shift, **{one.name: np.array(1) for one in optional})


class OnnxExaminer(OnnxGraph):
    def __init__(self, folder: Path, threads: int | None, device: str | None) -> None:
        super().__init__(folder, threads, device, EXAMINER_FILE)

    def __call__(self, pictures: Picture) -> Floats:
        starts = range(0, len(pictures), EXAMINED_AT_ONCE)
        return np.concatenate([self.run(pictures=pictures[start : start + EXAMINED_AT_ONCE])[0] for start in starts])
