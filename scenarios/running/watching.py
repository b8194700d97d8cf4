"""What the scoring sees at the end of a tick: the agent's facts, the world's, and the metrics."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from exgate.agent import Agent
from exgate.scenarios.files.conditions import Pattern, Slots
from exgate.scenarios.files.script import Metric, Script
from exgate.scenarios.worlds.contract import Episode
from exgate.symbolic.language.terms import evaluate, variables_of


@dataclass
class _Tally:
    value: float | None
    total: float = 0
    count: int = 0


class Watch:
    """The present moment of a run."""

    def __init__(self, script: Script, agent: Agent, episode: Episode) -> None:
        self._script, self._agent, self._episode = script, agent, episode
        self._tallies = {
            name: _Tally(0 if metric.tally in ("count", "sum") else None) for name, metric in script.metrics.items()
        }

    @property
    def tick(self) -> int:
        return self._agent.engine.tick

    def update(self) -> None:
        """Call at the end of each tick."""
        for name, metric in self._script.metrics.items():
            self._count(metric, self._tallies[name])

    def facts(self, kind: str, slots: Slots) -> Iterator[Slots]:
        engine, last = self._agent.engine, self._agent.last
        if kind in engine.program.types:
            in_memory = engine.facts(kind, **slots)
            yield from (fact._asdict() for fact in in_memory)
            # An act that was carried out has left memory, and a cue that was answered may have.
            used = [*(deed.act for deed in last.deeds), *last.cues] if last else []
            others: Iterator[Slots] = (fact._asdict() for fact in used if fact._type == kind and fact not in in_memory)
        else:
            others = (fact[kind] for fact in self._episode.truth if kind in fact)
        yield from (fact for fact in others if all(fact.get(slot) == value for slot, value in slots.items()))

    def metric(self, name: str) -> float | None:
        """None for what has not happened yet, and for a score that cannot be computed."""
        if name in self._tallies:
            return self._tallies[name].value
        if name in self._script.scores:
            return self._score(name)
        if name in ("ticks", "reward"):
            return self.tick if name == "ticks" else self._episode.reward
        value: int = getattr(self._episode.score(), name)
        return value

    def _score(self, name: str) -> float | None:
        term = self._script.scores[name]
        values = {variable.name: self.metric(variable.name) for variable in variables_of(term)}
        if None in values.values():
            return None
        try:
            value = evaluate(term, values)
        except (ArithmeticError, ValueError):
            return None
        return float(value) if value is not None and math.isfinite(value) else None

    def _count(self, metric: Metric, tally: _Tally) -> None:
        if metric.slot is None:
            if metric.tally == "count":
                tally.value = tally.count = tally.count + metric.condition.holds(self)
            elif tally.value is None and metric.condition.holds(self):
                tally.value = self.tick
            return
        assert isinstance(metric.condition, Pattern)
        for fact in metric.condition.matches(self):
            if (value := fact.get(metric.slot)) is not None:
                tally.total += value
                tally.count += 1
                before = value if tally.value is None else tally.value
                tally.value = {
                    "sum": tally.total,
                    "mean": tally.total / tally.count,
                    "min": min(before, value),
                    "max": max(before, value),
                    "last": value,
                }[metric.tally]
