"""Plays a test's ticks on an engine."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from exgate.symbolic.engine.engine import Engine
from exgate.symbolic.engine.events import Event
from exgate.symbolic.engine.facts import Fact
from exgate.symbolic.explain.history import History
from exgate.symbolic.testing.cases import Case, Happening, refuse_percepts

if TYPE_CHECKING:
    from exgate.symbolic.explain.explainer import Explainer


class Bench:
    """One engine, made with `record=True`, that serves test after test."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.events: list[Event] = []

    def play(self, case: Case) -> Iterator[int]:
        """Yields each tick's number at its end. A `halt` ends a tick, not the test."""
        by_tick = defaultdict(list)
        for happening in case.happenings:
            by_tick[happening.at].append(happening)
        self.start(case)
        self.events = []
        for tick in range(1, case.ticks + 1):
            self.step(by_tick[tick], case.seconds_per_tick)
            yield tick

    def start(self, case: Case) -> None:
        refuse_percepts(case.see)
        self.engine.reset()

    def step(self, happenings: list[Happening], seconds: float) -> None:
        engine = self.engine
        engine.advance(seconds)
        for _, fact, removes in sorted(happenings, key=lambda happening: not happening.removes):
            if removes:
                for found in list(filter(engine.is_added, engine.facts(fact.type, **fact.slots))):
                    engine.remove(found)
            else:
                engine.add(fact.type, **fact.slots)
        engine.run()
        self.events += engine.take_events()

    def observe(self, kind: str, slots: Mapping[str, Any]) -> list[Fact]:
        """What meets an expectation in the tick that has just ended."""
        return self.engine.facts(kind, **slots)

    def is_momentary(self, kind: str) -> bool:
        """Whether the same fact in another tick counts again, towards `times`."""
        return False

    def explainer(self, history: History, depth: int) -> Explainer:
        from exgate.symbolic.explain.explainer import Explainer  # only a test that fails needs it

        return Explainer(self.engine.program, history, depth)
