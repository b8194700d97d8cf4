"""What a check finds."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    """`code` names the promise that was broken, and `message` gives the case and the likely fix."""

    code: str
    message: str

    def __str__(self) -> str:
        return f"{self.message} [{self.code}]"


def first_of_each(problems: Iterable[Problem]) -> list[Problem]:
    """A fault tends to show in every step, and is told once."""
    firsts: dict[str, Problem] = {}
    for problem in problems:
        firsts.setdefault(problem.code, problem)
    return list(firsts.values())
