"""The keys of a scenario file. Both the checks and the JSON Schema come from these classes."""

from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import ConfigDict, Field, model_validator

from exgate.agent import Settings
from exgate.scenarios.worlds.base import Section, Share
from exgate.scenarios.worlds.settings import WorldSettings

VERSION = 1
MAX_TICKS = 10_000_000

TickCount: TypeAlias = Annotated[int, Field(ge=0, le=MAX_TICKS)]
OneFact: TypeAlias = Annotated[dict[str, dict[str, Any] | None], Field(min_length=1, max_length=1)]
Condition: TypeAlias = Annotated[dict[str, Any], Field(min_length=1)]
Tiles: TypeAlias = Annotated[int, Field(ge=1, le=64)]

BOUNDS = ("at_least", "at_most", "above", "below")
MODES = ("eventually", "never", "always")
TALLIES = ("count", "first", "sum", "mean", "min", "max", "last")


def _one_of(*groups: tuple[str, ...]) -> ConfigDict:
    return ConfigDict(json_schema_extra={"allOf": [{"oneOf": [{"required": [k]} for k in keys]} for keys in groups]})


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
    strangers: Annotated[float, Field(gt=0, le=1)] | None = None
    """The share of never-trained objects that may be `seen`; 1 where the world has none. By default, the model's."""
    search: bool = False
    """Search each frame as a scene, for percepts with boxes. The model needs a guide."""
    tiles: tuple[Tiles, Tiles] | None = None
    """Look at each of these columns by rows of equal tiles on its own, for percepts with boxes."""
    stand_in: bool = False
    """Sample each answer from those that the model gave to places of the same classes in other worlds."""
    stand_in_worlds: Annotated[int, Field(ge=1, le=1000)] = 40
    """How many worlds the stand-in measures the model on."""

    @model_validator(mode="after")
    def _looks_in_one_way(self) -> Self:
        if sum(map(bool, (self.search, self.tiles, self.stand_in))) > 1:
            raise ValueError("give at most one of search, tiles, stand_in")
        if self.search and self.strangers:
            raise ValueError("`strangers` does not go with `search`")
        return self


class LanguageSection(Section):
    """The models that answer the requests of `agent/language`."""

    caption: Annotated[str, Field(min_length=1)] = "flickr8k"
    """A model's folder, or the name of a shipped model."""
    answer: Annotated[str, Field(min_length=1)] = "daquar"
    latency: Annotated[int, Field(ge=1, le=1000)] = 2
    """Ticks from a request to its reply."""


class FaultsSection(Section):
    """What goes wrong between the world and the agent."""

    drop: Share = 0
    """The probability that a tick has no frame."""
    late: Share = 0
    """The probability that a tick gets the frame of `late_by` ticks before."""
    late_by: Annotated[int, Field(ge=1, le=1000)] = 2
    noise: Annotated[float, Field(ge=0, le=255)] = 0
    """The standard deviation of added noise, in grey levels out of 255."""
    darkness: Share = 0
    """The share of the light that is lost."""
    wrong_cue: Share = 0
    """The probability that the eyes get another category than the rules cued."""


class EventSection(Section):
    """A change at the start of a tick, to the agent's memory or to the faults."""

    model_config = _one_of(("at", "when"), ("add", "remove", "faults"))

    at: TickCount | None = None
    when: Condition | None = None
    """The event happens in the tick after this becomes true."""
    delay: TickCount = 0
    """Ticks to wait besides."""
    repeat: bool = False
    """Whether it happens each time that `when` becomes true, or only the first time."""
    add: OneFact | None = None
    """A fact."""
    remove: OneFact | None = None
    """Removes every added fact with these values."""
    faults: FaultsSection | None = None
    """Sets these faults, and leaves the others."""

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        _require_one(self, "at", "when")
        _require_one(self, "add", "remove", "faults")
        if self.repeat and self.when is None:
            raise ValueError("only an event with `when` can repeat")
        return self


class MetricSection(Section):
    """A number that is kept up at the end of each tick."""

    model_config = _one_of(TALLIES)

    count: Condition | None = None
    """In how many ticks this has held."""
    first: Condition | None = None
    """The first tick in which this held."""
    sum: str | None = None
    """A slot, as for `mean`, `min`, `max` and `last`: over the facts that match `of`, in every tick."""
    mean: str | None = None
    min: str | None = None
    max: str | None = None
    last: str | None = None
    of: OneFact | None = None

    @model_validator(mode="after")
    def _tallies_one_thing(self) -> Self:
        _require_one(self, *TALLIES)
        if (self.of is None) == (self.count is None and self.first is None):
            raise ValueError("`count` and `first` take a condition. The others take a slot, and a pattern under `of`")
        return self


class ExpectationSection(Section):
    """A condition that is judged at the end of each tick, or bounds on a metric at the end of the run."""

    model_config = _one_of((*MODES, "metric"))

    eventually: Condition | None = None
    never: Condition | None = None
    always: Condition | None = None
    until: Condition | None = None
    """Ends `always` or `never`, and must come."""
    after: Condition | None = None
    """Judging starts each time that this becomes true."""
    within: Annotated[TickCount, Field(ge=1)] | None = None
    """Only this many ticks count."""
    metric: str | None = None
    """The name of a metric or a score."""
    at_least: float | None = None
    at_most: float | None = None
    above: float | None = None
    below: float | None = None

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        _require_one(self, *MODES, "metric")
        strays = ("until", "after", "within") if self.metric else (*BOUNDS, *["until"] * bool(self.eventually))
        if stray := next((key for key in strays if getattr(self, key) is not None), None):
            mode = next(key for key in (*MODES, "metric") if getattr(self, key) is not None)
            raise ValueError(f"`{stray}` does not go with `{mode}`")
        return self


class ScenarioFile(Section):
    """A world, an agent, and what is expected of them."""

    model_config = ConfigDict(title="exgate scenario")

    version: Literal[1] = 1
    name: str | None = None
    """By default, the file's name."""
    description: str | None = None
    extends: str | None = None
    """A file or a built-in scenario, whose keys hold unless they are given here."""
    seed: Annotated[int, Field(ge=0)] = 0
    parameters: dict[str, Any] = Field(default={})
    """Values or distributions by name, to use elsewhere as `$name`."""
    constraints: list[str | bool] = Field(default=[])
    """Expressions of the parameters. These are drawn again until all are true."""
    world: Annotated[WorldSettings, Field(discriminator="kind")]
    perception: PerceptionSection | None = None
    """Without it, the agent has no eyes."""
    language: LanguageSection = Field(default_factory=LanguageSection)
    agent: Settings = Settings()
    rules: Annotated[list[str | dict[str, dict[str, Any] | None]], Field(min_length=1)]
    """Rule files and libraries, as in a rule file's `include`."""
    facts: list[OneFact] = Field(default=[])
    """Added before the first tick."""
    events: list[EventSection] = Field(default=[])
    faults: FaultsSection = Field(default_factory=FaultsSection)
    max_ticks: Annotated[TickCount, Field(ge=1)] = 400
    seconds_per_tick: Annotated[float, Field(gt=0, le=86_400)] = 1.0
    metrics: dict[str, MetricSection] = Field(default={})
    scores: dict[str, str] = Field(default={})
    """Expressions of the metrics, the parameters and earlier scores."""
    expect: list[ExpectationSection] = Field(default=[])
