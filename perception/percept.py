"""What perception reports. Importing this needs nothing but the standard library."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["seen", "absent", "unknown"]


@dataclass(frozen=True)
class Percept:
    """The answer to one cue, or something noticed without one.

    Attributes:
        status: `seen` for a known class, `absent` when nothing of the cued category is there, and `unknown` when
            something probably is, but too faintly, or too unlike any class, to be named.
        label: The class, when `seen`.
        category: The cued category. Without a cue, the category of the class that was `seen`.
        confidence: The calibrated probability that the answer is right: that the label is, when `seen`; that nothing
            of the category is there, when `absent`; that something is, when `unknown`. An `unknown` with no cue
            has no category, and gives the probability that its guess is right.
        box: Left, top, right and bottom in the frame's pixels. None is the whole frame.
        cue: The cue that this answers, or None.
        presence: The calibrated probability that something of `category` is there, had that been as likely as not
            beforehand. So `presence / (1 - presence)` is the likelihood ratio of this look, whatever the status.
        guess: The likeliest class of `category`, whatever the status.
    """

    status: Status
    label: str | None = None
    category: str | None = None
    confidence: float = 1.0
    box: tuple[float, float, float, float] | None = None
    cue: str | None = None
    presence: float | None = None
    guess: str | None = None
