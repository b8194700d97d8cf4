"""The node's parameters. Each is declared to ROS with its description."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from exgate.agent.settings import Settings
from exgate.errors import InputError
from exgate.perception.runtime.card import first_problem
from exgate.symbolic.language.sources import SUFFIXES

LEAST_RATE = 0.01
MODEL_OPTIONS = frozenset({"model", "search", "attention", "false_alarms", "strangers", "runtime", "threads", "device"})
LIVE = MODEL_OPTIONS | {"rules", "cue", "reliability", "max_rate", "frame_timeout", "place_radius", "trust_stamps"}
"""Those that can be set while the node runs. The others are read when it is configured."""


class Parameters(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, use_attribute_docstrings=True
    )

    model: str = ""
    """A model's folder, or the name of a shipped model."""
    search: bool = False
    """Search each frame as a scene, and give boxes. The model needs a guide."""
    attention: Literal["gated", "masked", "none"] = "gated"
    """What a cue does."""
    false_alarms: float = Field(default=0.0, ge=0)
    """The share of frames without the cued category that may be seen. 0 is the model's own."""
    strangers: float = Field(default=0.0, ge=0)
    """The share of objects of never-trained classes that may be seen. 0 is the model's own."""
    runtime: Literal["onnx", "torch"] = "onnx"
    """What runs the model."""
    threads: int = Field(default=0, ge=0, le=1024)
    """For ONNX Runtime. 0 is one a core."""
    device: str = ""
    """cpu or cuda. Empty is CUDA when present."""
    cue: str = ""
    """Categories to look for, with commas between them. Empty is no cue."""

    autostart: bool = True
    """Configure and activate at once, with no lifecycle manager."""
    reliability: Literal["auto", "reliable", "best_effort"] = "auto"
    """Of the camera subscription. auto follows the camera."""
    max_rate: float = Field(default=0.0, ge=0)
    """The most looks and ticks in a second. 0 is no limit."""
    frame_timeout: float = Field(default=2.0, gt=0)
    """Seconds without a frame before the node says so."""

    rules: str = ""
    """A rule file. With one, the node is a whole agent."""
    tick_rate: float = Field(default=10.0, ge=LEAST_RATE, le=1000)
    """Ticks in a second while no frames come. Each frame brings a tick of its own."""
    percept_lifetime: float = Field(default=1.0, ge=0.001, le=1e6)
    """Seconds for which a percept stays, from when its frame was taken."""
    trust_stamps: bool = True
    """False takes a frame's age from its arrival, for a camera with a clock of its own."""
    place_radius: float = Field(default=0.5, ge=0)
    """Within this many metres of a place, odometry puts the robot at it."""
    cues_per_tick: int = Settings.cues_per_tick
    """How many cues are answered in a tick."""
    prior: float = Settings.prior
    """The probability that a place holds a category, before any look."""
    correlation: float = Settings.correlation
    """How alike the errors of two looks at one place are."""
    caption_model: str = ""
    """For rules that ask for captions. Empty is the shipped model."""
    answer_model: str = ""
    """For rules that ask questions. Empty is the shipped model."""
    trace: str = "runs"
    """Each run's trace gets a new folder in this one. Empty writes none."""
    trace_megabytes: float = Field(default=200.0, gt=0)
    """The most that a run's trace keeps. Its oldest parts are deleted."""

    @field_validator("max_rate")
    @classmethod
    def _not_too_slow(cls, rate: float) -> float:
        if 0 < rate < LEAST_RATE:
            raise ValueError(f"give 0 for no limit, or at least {LEAST_RATE}")
        return rate

    @field_validator("rules")
    @classmethod
    def _is_a_rule_file(cls, rules: str) -> str:
        if Path(rules).is_file() and not rules.lower().endswith(SUFFIXES):
            raise ValueError("a rule file's name ends in .yaml")
        return rules

    def changed(self, values: Mapping[str, Any]) -> Self:
        try:
            return self.model_validate({**dict(self), **values})
        except ValidationError as error:
            raise InputError(f"parameter {first_problem(error)}.") from None

    def require_near(self, rules: object) -> None:
        """Anyone on the network can set `rules`, and an error would quote the file to them."""
        folder = Path(self.rules).absolute().parent if self.rules.lower().endswith(SUFFIXES) else Path.cwd()
        path = Path(os.path.normpath(Path(str(rules)).absolute()))
        if str(rules).lower().endswith(SUFFIXES) and not path.is_relative_to(os.path.normpath(folder)):
            raise InputError(f"a running node takes rule files only from {folder} and below. Restart it for others.")

    def agent_settings(self) -> Settings:
        return Settings(
            percept_lifetime=f"{self.percept_lifetime:f}s",
            **self.model_dump(include={"cues_per_tick", "prior", "correlation"}),
        )
