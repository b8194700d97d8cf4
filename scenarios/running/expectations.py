"""Judges a scenario's expectations, tick by tick."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from exgate.agent import Agent
from exgate.agent.intake import FactData
from exgate.scenarios.files.loader import Expectation
from exgate.scenarios.files.patterns import Pattern
from exgate.scenarios.worlds.vocabulary import FACT_TYPES


@dataclass(frozen=True)
class Verdict:
    expectation: str
    passed: bool
    tick: int | None
    """The tick that decided it: where `eventually` was met, or `never` or `always` was broken."""
    where: str
    """The expectation's file and line."""


class Judge:
    def __init__(self, expectations: Sequence[Expectation]) -> None:
        self._expectations = expectations
        self._decided: list[int | None] = [None] * len(expectations)

    def watch(self, agent: Agent, world_facts: Sequence[FactData]) -> None:
        """Call at the end of each tick."""
        tick = agent.engine.tick
        for index, expectation in enumerate(self._expectations):
            is_open = self._decided[index] is None and tick <= (expectation.within or tick)
            if is_open and _holds(expectation.pattern, agent, world_facts) != (expectation.mode == "always"):
                self._decided[index] = tick

    def verdicts(self) -> tuple[Verdict, ...]:
        return tuple(
            Verdict(
                str(expectation),
                (tick is not None) == (expectation.mode == "eventually"),
                tick,
                f"{expectation.where.file}:{expectation.where.line}",
            )
            for expectation, tick in zip(self._expectations, self._decided, strict=True)
        )


def _holds(pattern: Pattern, agent: Agent, world_facts: Iterable[FactData]) -> bool:
    if pattern.type in FACT_TYPES:
        return any(pattern.matches(kind, slots) for fact in world_facts for kind, slots in fact.items())
    # An act that was carried out has left memory, and a cue that was answered may have.
    used = [*(deed.act for deed in agent.last.deeds), *agent.last.cues] if agent.last else []
    in_memory = agent.engine.facts(pattern.type, **pattern.slots)
    return bool(in_memory) or any(pattern.matches(fact._type, fact._asdict()) for fact in used)
