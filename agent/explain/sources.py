"""Where an agent's explanations come from: a live agent, or the trace of a run."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exgate.agent.explain.choices import Choices
from exgate.agent.explain.explainer import AgentExplainer
from exgate.agent.trace.reading import naming_damage, trace_path
from exgate.agent.trace.stretch import read_stretch
from exgate.symbolic.explain.causes import DEPTH
from exgate.symbolic.explain.history import History

if TYPE_CHECKING:
    from exgate.agent.tick import Agent


def explain_agent(agent: Agent, depth: int = DEPTH) -> AgentExplainer:
    """Answers about a live agent as it is now, as far back as its engine's history goes."""
    choices = {tick.count: Choices.of_tick(tick) for tick in agent.recent}
    return AgentExplainer(agent.engine.program, History.of(agent.engine), choices, depth)


def explain_trace(
    path: str | Path, depth: int = DEPTH, functions: Iterable[Callable[..., Any]] = (), tick: int | None = None
) -> AgentExplainer:
    """Answers about a run up to a tick, from the rules that it had then. `functions` are their plug-ins."""
    with naming_damage(trace_path(path)):
        stretch = read_stretch(path, functions, last=tick)
        choices = {record["tick"]: Choices.of_record(record) for record in stretch.ticks}
    return AgentExplainer(stretch.program, stretch.history, choices, depth)
