"""Gives a new agent what a recorded one was given, tick by tick. It needs no world and no model."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from exgate.agent import Agent, Settings
from exgate.agent.tick import SKILLS
from exgate.agent.trace.reading import naming_damage, trace_path
from exgate.agent.trace.records import Record, end_record, is_broken, rules_record, tick_record
from exgate.agent.trace.stretch import Step, Walk
from exgate.errors import ExgateError, InputError, Location
from exgate.scenarios.replay.aspects import choose_alike
from exgate.scenarios.replay.playback import Frame, Playback
from exgate.symbolic import Changed, Engine, Fact, Program, Ticked
from exgate.symbolic.engine.events import OUTSIDE
from exgate.symbolic.language.loader import Plugins

SPARE_FIRINGS = 50_000  # in a tick, beyond ten for each recorded event: an edit that loops is named in seconds
CARRIED = ("frame", "faults", "time")
"""What a tick's record tells of its inputs, which are the same in a replay."""


@dataclass(frozen=True)
class Replayed:
    ticks: int
    parted_at: int | None
    """The first tick in which the agent cued or acted otherwise. What it was given later was meant for the other."""
    parted_ticks: int
    unanswered_ticks: int
    """Those in which it asked its eyes or skills for something that the record does not hold."""


def replay(
    trace: str | Path,
    observe: Callable[[Record], None] = lambda record: None,
    *,
    program: Program | None = None,
    functions: Plugins = (),
    keep_going: bool = False,
) -> Replayed:
    """Runs the recorded rules, or `program` in their place. `observe` is given each record of the new trace.

    It stops where the agent first chooses otherwise, unless told to `keep_going` on the recorded inputs.
    """
    with naming_damage(trace_path(trace)):
        walk, playback = Walk(trace, functions), Playback()
        header, rules = walk.header, walk.program
        if header["memory"]:
            message = "a replay starts from a run's first tick, and the part of this trace that held it is not here."
            raise InputError(f"{message} Give the folder with all its parts.", Location(str(trace)))
        skills = {
            name: SKILLS[name] if kind == "built-in" else playback.skill for name, kind in header["skills"].items()
        }
        agent = Agent(
            program or rules, playback, Settings(**header["agent"]), skills=skills, record=True, consultant=playback
        )
        observe(header | {"replay": True, "program": agent.engine.program.archive()})

        ticks, unanswered, parted = 0, 0, []
        for step in walk:
            if step.program is rules:
                _repeat_direct_changes(agent.engine, step, is_first=not ticks)
            elif not program:
                agent.reload(step.program)
                observe(rules_record(step.program))
            if program:
                agent.engine.max_firings = SPARE_FIRINGS + 10 * len(step.events)
            record, rules = _run_tick(agent, playback, step.record), step.program
            ticks, unanswered = ticks + 1, unanswered + playback.has_unanswered
            if not choose_alike(record, step.record):
                parted.append(record["tick"])
            # The world's facts follow from the recorded acts, and say nothing of others.
            observe(record | ({"world": [] if parted else step.record["world"]} if "world" in step.record else {}))
            if parted and (not keep_going or record["halted"] or (is_broken(record) and not header.get("live"))):
                break
        if parted or program:
            observe(end_record(stopped=f"parted from the record in tick {parted[0]}" if parted else "other rules"))
        elif walk.end:
            observe(walk.end)
    return Replayed(ticks, next(iter(parted), None), len(parted), unanswered)


def _run_tick(agent: Agent, playback: Playback, recorded: Record) -> Record:
    playback.load(recorded)
    failure = {}
    try:
        agent.step(recorded["frame"] and Frame(recorded["frame"]["fingerprint"]), **recorded["given"])
    except ExgateError as error:
        failure = {"error": str(error)}
    assert agent.last is not None
    record = tick_record(agent.last, **failure) | {key: recorded[key] for key in CARRIED if key in recorded}
    searched = zip(record["calls"], playback.searches, strict=False)
    calls = [call | {"search": search} if search else call for call, search in searched]
    return record | {"calls": calls if recorded["calls"] else []}  # an agent may take frames and have no eyes


def _repeat_direct_changes(engine: Engine, step: Step, *, is_first: bool) -> None:
    """Those that the run's owner made through `agent.engine`, between two steps."""
    initial = [(fact.type, fact.slots) for fact in step.program.facts] if is_first else []

    def values(fact: Fact) -> Record:
        return {slot: value for slot, value in fact._asdict().items() if slot in engine.program.types[fact._type].slots}

    for event in takewhile(lambda event: not isinstance(event, Ticked), step.events):
        if not isinstance(event, Changed) or event.cause != OUTSIDE:
            continue
        old, new = (fact if fact and fact._type in engine.program.types else None for fact in (event.old, event.new))
        present = next(filter(engine.is_added, engine.facts(old._type, **values(old))), None) if old else None
        if present and new:
            engine.change(present, **values(new))
        elif present:
            engine.remove(present)
        elif new and (new._type, new._asdict()) not in initial:
            engine.add(new._type, **values(new))
