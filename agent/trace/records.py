"""Makes the records of a trace. They hold nothing that differs between two runs of one seed."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from inspect import signature
from typing import Any, TypeAlias

from exgate.agent.acting.actions import Action, Deed
from exgate.agent.seeing.eyes import Call, fingerprint
from exgate.agent.tick import SKILLS, Agent, Tick
from exgate.agent.trace.loops import shortened
from exgate.symbolic import Changed, Event, Fact, Program
from exgate.symbolic.engine.events import OUTSIDE

FORMAT = "exgate-trace"
VERSION = 1
FILE_NAME = "trace.jsonl"
PART_NAME = "trace-{:06}.jsonl"  # the earlier parts of a long trace
MOST_EVENTS_WHEN_BROKEN = 10_000

Record: TypeAlias = dict[str, Any]


def header_record(agent: Agent, memory: Iterable[Fact] = (), **about: Any) -> Record:
    """Make it before the first step. A later part of a trace starts from the `memory` that the last tick left."""
    return {
        "format": FORMAT,
        "version": VERSION,
        "kind": "header",
        **about,
        "agent": asdict(agent.settings),
        "skills": {name: "built-in" if skill is SKILLS.get(name) else "own" for name, skill in agent.skills.items()},
        "gates": _gates(agent.eyes),
        "memory": [Changed(None, fact, OUTSIDE).to_json() for fact in memory],
        "program": agent.engine.program.archive(),
    }


def rules_record(program: Program) -> Record:
    """Goes between two ticks, once the engine has reloaded its rules."""
    return {"kind": "rules", "program": program.archive()}


def tick_record(tick: Tick, frame: Any = None, **about: Any) -> Record:
    """`frame` is the picture that was passed to this step. The agent must have been made with `record=True`.

    For a step that raised, pass `broken=True` or the `error`.
    """
    events: Sequence[Event] = tick.events
    if is_broken(about) and len(events) > MOST_EVENTS_WHEN_BROKEN:
        events = shortened(
            events, max((mark for mark in (tick.looked_at, tick.acted_at) if mark < len(events)), default=0)
        )
    return {
        "kind": "tick",
        "tick": tick.count,
        "goal": tick.goal,
        "cues": [{"id": cue._id, "category": cue.category} for cue in tick.cues],
        "percepts": [{"id": percept._id, **percept._asdict()} for percept in tick.percepts],
        "deeds": [deed_record(deed) for deed in tick.deeds],
        "halted": tick.halted,
        **about,
        "given": {key: value for key, value in tick.given._asdict().items() if value},
        "calls": [_call(call) for call in tick.look.calls] if tick.look else [],
        **({"requests": [asdict(request) for request in tick.requests]} if tick.requests else {}),
        **({"replies": [asdict(reply) for reply in tick.replies]} if tick.replies else {}),
        "frame": None if frame is None else _frame(frame, tick.look.fingerprint if tick.look else fingerprint(frame)),
        "looked_at": min(tick.looked_at, len(events)),
        "acted_at": min(tick.acted_at, len(events)),
        "events": [event.to_json() for event in events],
    }


def is_broken(record: Record) -> bool:
    return bool(record.get("broken") or record.get("error"))


def end_record(**about: Any) -> Record:
    return {"kind": "end", **about}


def as_line(record: Record) -> str:
    return json.dumps(record, separators=(",", ":"), default=_plain) + "\n"


def _plain(value: Any) -> Any:
    """Odometry and detectors give NumPy numbers, and facts may be any mapping."""
    return value.tolist() if hasattr(value, "tolist") else dict(value)


def deed_record(deed: Deed) -> Record:
    outcome = deed.outcome
    if isinstance(outcome, Action):
        result = {"action": {"name": outcome.name, **outcome.arguments}}
    else:
        result = {"ended": {"status": outcome.status, "reason": outcome.reason}}
    return {"id": deed.act._id, "name": deed.act.name, **result}


def _gates(eyes: Any) -> Record | None:
    """A model may hold gates that it does not apply, because they did not help in validation or were switched off."""
    if not hasattr(eyes, "gains"):
        return None
    applied = eyes.gains()
    gains = applied or (eyes.gains(gates=True) if "gates" in signature(eyes.gains).parameters else {})
    rounded = {cue: [round(gain, 2) for gain in row.tolist()] for cue, row in gains.items()}
    return {"applied": bool(applied), "gains": rounded}


def _call(call: Call) -> Record:
    record = {"cue": call.cue, "options": call.options, "percepts": [vars(percept) for percept in call.percepts]}
    if call.search is None:
        return record
    from exgate.agent.trace.attention import search_record

    return record | {"search": search_record(call.search)}


def _frame(frame: Any, pixels: int | None) -> Record:
    from exgate.agent.trace.thumbnails import encode_thumbnail
    from exgate.perception.data.pictures import read_picture  # it needs NumPy, and reading a trace does not

    picture = read_picture(frame)
    return {"fingerprint": pixels, "size": [*picture.shape[1::-1]], "thumbnail": encode_thumbnail(picture)}
