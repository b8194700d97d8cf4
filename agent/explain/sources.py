"""Where an agent's explanations come from: a live agent, or the trace of a run."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exgate.agent.explain.choices import Choices
from exgate.agent.explain.explainer import AgentExplainer
from exgate.agent.trace.reading import read_trace
from exgate.errors import InputError, Location
from exgate.symbolic.engine.events import Event, event_from_json
from exgate.symbolic.explain.causes import DEPTH
from exgate.symbolic.explain.history import History
from exgate.symbolic.language.loader import load_archive

if TYPE_CHECKING:
    from exgate.agent.tick import Agent


def explain_agent(agent: Agent, depth: int = DEPTH) -> AgentExplainer:
    """Answers about a live agent as it is now, as far back as its engine's history goes."""
    choices = {tick.count: Choices.of_tick(tick) for tick in agent.recent}
    return AgentExplainer(agent.engine.program, History.of(agent.engine), choices, depth)


def explain_trace(path: str | Path, depth: int = DEPTH, functions: Iterable[Callable[..., Any]] = ()) -> AgentExplainer:
    """Answers about a finished run, from the rules that its trace holds. `functions` are their plug-ins."""
    events: list[Event] = []
    choices = {}
    records = read_trace(path)
    try:
        program = load_archive(next(records)["program"], functions)
        for record in records:
            if record["kind"] == "tick":
                events += [event_from_json(data, program) for data in record["events"]]
                choices[record["tick"]] = Choices.of_record(record)
    except (AttributeError, LookupError, TypeError) as error:
        message = f"this trace is damaged ({type(error).__name__}: {error}). Run the scenario again."
        raise InputError(message, Location(str(path))) from None
    return AgentExplainer(program, History(events), choices, depth)
