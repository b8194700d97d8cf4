"""The keys of a scenario file. Both the checks and the JSON Schema come from these classes."""

from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import ConfigDict, Field, model_validator

from exgate.agent import Settings
from exgate.scenarios.worlds.settings import Section, WorldSettings

VERSION = 1
MAX_TICKS = 10_000_000

TickCount: TypeAlias = Annotated[int, Field(ge=0, le=MAX_TICKS)]
OneFact: TypeAlias = Annotated[dict[str, dict[str, Any] | None], Field(min_length=1, max_length=1)]


def _one_of(*keys: str) -> ConfigDict:
    return ConfigDict(json_schema_extra={"oneOf": [{"required": [key]} for key in keys]})


def _require_one(section: Section, *keys: str) -> None:
    if sum(getattr(section, key) is not None for key in keys) != 1:
        raise ValueError(f"give exactly one of {', '.join(keys)}")


class PerceptionSection(Section):
    """The agent's eyes."""

    model: Annotated[str, Field(min_length=1)]
    """A model's folder, or the name of a shipped model."""
    attention: Literal["gated", "masked", "none"] = "gated"
    """What a cue does: set the gates, only mask the other categories, or nothing."""
    runtime: Literal["onnx", "torch"] = "onnx"
    false_alarms: Annotated[float, Field(gt=0, lt=1)] | None = None
    """The rate at which a cue may be answered `seen` in error. By default, the model's."""
    search: bool = False
    """Search each frame as a scene, for percepts with boxes. The model needs a guide."""


class EventSection(Section):
    """A change to the agent's memory at the start of a tick."""

    model_config = _one_of("add", "remove")

    at: TickCount
    add: OneFact | None = None
    """A fact."""
    remove: OneFact | None = None
    """Removes every added fact with these values."""

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        _require_one(self, "add", "remove")
        return self


class ExpectationSection(Section):
    """A pattern for a `world.*` fact or a fact of the agent's, judged at the end of each tick."""

    model_config = _one_of("eventually", "never", "always")

    eventually: OneFact | None = None
    never: OneFact | None = None
    always: OneFact | None = None
    within: Annotated[TickCount, Field(ge=1)] | None = None
    """Only the ticks up to this one count."""

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        _require_one(self, "eventually", "never", "always")
        return self


class ScenarioFile(Section):
    """A world, an agent, and what is expected of them."""

    model_config = ConfigDict(title="exgate scenario")

    version: Literal[1] = 1
    name: str | None = None
    """By default, the file's name."""
    description: str | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    world: Annotated[WorldSettings, Field(discriminator="kind")]
    perception: PerceptionSection
    agent: Settings = Settings()
    rules: Annotated[list[str | dict[str, dict[str, Any] | None]], Field(min_length=1)]
    """Rule files and libraries, as in a rule file's `include`."""
    facts: list[OneFact] = Field(default=[])
    """Added before the first tick."""
    events: list[EventSection] = Field(default=[])
    max_ticks: Annotated[TickCount, Field(ge=1)] = 400
    seconds_per_tick: Annotated[float, Field(gt=0, le=86_400)] = 1.0
    expect: list[ExpectationSection] = Field(default=[])


def scenario_schema() -> dict[str, Any]:
    """The JSON Schema of scenario files, for editors."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **ScenarioFile.model_json_schema()}
