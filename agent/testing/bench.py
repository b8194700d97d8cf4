"""Plays a test through an agent's tick. `cue` and `act` then mean what was really looked for, and done."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from exgate.agent.testing.script import Script, is_for_agent
from exgate.agent.tick import Agent, Tick
from exgate.symbolic.engine.engine import Engine
from exgate.symbolic.engine.facts import Fact
from exgate.symbolic.explain.history import History, has_values
from exgate.symbolic.testing.bench import Bench
from exgate.symbolic.testing.cases import Case, Happening

if TYPE_CHECKING:
    from exgate.agent.asking.messages import Reply, Request
    from exgate.symbolic.explain.explainer import Explainer


def bench_for(engine: Engine) -> Bench:
    return AgentBench(engine) if is_for_agent(engine.program) else Bench(engine)


class Silent:
    """Requests stay in memory, where a test can expect them. The test adds the replies."""

    def submit(self, request: Request, frame: Any, tick: int) -> None:
        pass

    def collect(self, tick: int) -> list[Reply]:
        return []


class AgentBench(Bench):
    """There is no world, so no skill runs: a `go_to` is an action like any other."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.agent = Agent(engine.program, skills={}, record=True, engine=engine, consultant=Silent())
        self._ticks: list[Tick] = []

    def start(self, case: Case) -> None:
        self.agent.eyes = Script(case.see, self.engine.program) if case.see else None
        self.agent.reset()
        self._ticks = []

    def step(self, happenings: list[Happening], seconds: float) -> None:
        facts: tuple[list[Any], list[Any]] = ([], [])
        for _, fact, removes in happenings:
            facts[removes].append({fact.type: fact.slots})
        frame = self.engine.tick + 1 if self.agent.eyes else None
        self.agent.step(frame, facts[False], withdraw=facts[True], seconds=seconds)
        assert self.agent.last is not None
        self._ticks.append(self.agent.last)
        self.events += self.agent.last.events

    def observe(self, kind: str, slots: Mapping[str, Any]) -> list[Fact]:
        if not self.is_momentary(kind):
            return super().observe(kind, slots)
        tick = self._ticks[-1]
        chosen = tick.cues if kind == "cue" else [deed.act for deed in tick.deeds]
        return [fact for fact in chosen if has_values(fact, slots)]

    def is_momentary(self, kind: str) -> bool:
        return kind in ("cue", "act")

    def explainer(self, history: History, depth: int) -> Explainer:
        from exgate.agent.explain.choices import Choices
        from exgate.agent.explain.explainer import AgentExplainer

        choices = {tick.count: Choices.of_tick(tick) for tick in self._ticks}
        return AgentExplainer(self.engine.program, history, choices, depth)
