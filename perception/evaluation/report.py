"""What an evaluation finds. A figure is None where the data has no trials for it."""

from dataclasses import dataclass

from exgate.perception.evaluation.metrics import Estimate

FORMAT = 1


@dataclass(frozen=True)
class Naming:
    """How one method answers under one kind of cue."""

    trials: int
    accuracy: Estimate | None
    """The likeliest class is the picture's, whatever the status."""
    isolation: Estimate | None
    """The likeliest class shares a category with the picture's."""
    seen: Estimate | None
    """Under the right cue these are hits; under a wrong cue, false alarms."""


@dataclass(frozen=True)
class Separation:
    """How well a score tells two kinds of trial apart, whatever the model's own threshold."""

    auroc: Estimate
    hits_at: dict[str, Estimate]
    """By false-alarm rate."""
    curve: list[tuple[float, float]]
    """(false-alarm rate, hit rate)."""


@dataclass(frozen=True)
class Calibration:
    error: Estimate
    bins: list[tuple[float, float, int]]
    """(mean confidence, share right, trials)."""


@dataclass(frozen=True)
class Cued:
    right_cue: Naming
    wrong_cue: Naming
    detection: Separation | None
    """Right-cue trials against wrong-cue trials, by `presence`."""
    d_prime: Estimate | None
    calibration: Calibration
    unknown_rejected: Estimate | None
    """Never-trained objects that are not `seen`, when their own or their nearest category is cued."""


@dataclass(frozen=True)
class NoCue:
    """Without a cue the gates are open and nothing is masked, so all methods are one."""

    naming: Naming
    calibration: Calibration
    unknown_rejected: Estimate | None
    known_kept: Separation | None
    """Known objects against never-trained ones, by familiarity as the likeliest class."""


@dataclass(frozen=True)
class ConditionReport:
    methods: dict[str, Cued]
    no_cue: NoCue
    gated_over_masked: Estimate | None
    """The difference in accuracy under the right cue, paired by trial."""


@dataclass(frozen=True)
class Report:
    pictures: int
    unknown_pictures: int
    seed: int
    conditions: dict[str, ConditionReport]
    notes: tuple[str, ...]
    format: int = FORMAT
