"""What the page shows of one run, as JSON data."""

from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

from exgate.agent.explain.choices import Choices
from exgate.agent.explain.explainer import AgentExplainer, Proposal
from exgate.agent.explain.ledger import Entry, Ledger
from exgate.agent.trace.reading import naming_damage, trace_path
from exgate.agent.trace.records import Record
from exgate.agent.trace.stretch import Stretch, read_stretch
from exgate.errors import InputError, Location
from exgate.scenarios.progress import Progress, no_progress
from exgate.scenarios.report.frames import MOST_BYTES, kept_frames
from exgate.scenarios.report.reasons import Reasons
from exgate.symbolic import Program
from exgate.symbolic.explain.wording import say_slots
from exgate.symbolic.language.loader import Plugins

MOST_TICKS = 20_000
MOST_FIRINGS = 100  # listed for one tick
DRAWN = {"goal", "active", "pursued", "percept", "belief", "pose", "place", "cell", "track", "caption", "answer"}
"""The types whose values the page reads. Of other facts it needs only the words."""


def run_data(
    path: Path,
    functions: Plugins = (),
    ticks: range | None = None,
    progress: Progress = no_progress,
    frame_bytes: int = MOST_BYTES,
) -> Record:
    """By default, of the latest `MOST_TICKS`."""
    if ticks is not None and not 0 < len(ticks) <= MOST_TICKS:
        raise InputError(f"a page holds from 1 to {MOST_TICKS:,} ticks, and that range has {len(ticks):,}.")
    with naming_damage(trace_path(path)):
        last, most = (ticks[-1], len(ticks)) if ticks else (None, MOST_TICKS)
        stretch = read_stretch(path, functions, last, most, first=ticks[0] if ticks else None)
        if not stretch.ticks:
            asked = f" from {ticks[0]} to {ticks[-1]}" if ticks else ""
            error = f" The run broke: {stretch.end['error']}" if stretch.end and "error" in stretch.end else ""
            raise InputError(f"this trace has no tick{asked} to show.{error}", Location(str(trace_path(path))))
        return _about(stretch) | _course(stretch, progress, frame_bytes)


def _about(stretch: Stretch) -> Record:
    header, end = stretch.header, stretch.end or {}
    settings, gates = header.get("settings") or {}, header["gates"] or {}
    eyes, outcome = settings.get("perception") or {}, end.get("outcome")
    for verdict in outcome["expectations"] if outcome else ():
        verdict["where"] = PurePath(verdict["where"]).name  # a page is passed around, and its maker's folders are not
    return {
        "kind": "run",
        "title": str(header.get("scenario") or "run"),
        "description": settings.get("description"),
        "seed": None if header.get("seed") is None else str(header["seed"]),
        "model": PurePath(str(eyes.get("model") or header.get("model") or "")).name,
        "attention": eyes.get("attention"),
        "standIn": bool(eyes.get("stand_in")),
        "isReplay": "replay" in header,
        "world": header.get("world") or {},
        "gates": list(gates.get("gains", {}).items()),
        "appliesGates": gates.get("applied", False),
        "outcome": outcome,
        "error": end.get("error"),
        "stopped": end.get("stopped"),
        "hasEnded": stretch.end is not None,
        "isCut": stretch.is_cut,
    }


def _course(stretch: Stretch, progress: Progress, frame_bytes: int) -> Record:
    history, reasons, ledger = stretch.history, Reasons(), Ledger(stretch.history)
    choices = {record["tick"]: Choices.of_record(record) for record in stretch.ticks}
    frames = kept_frames(stretch.ticks, frame_bytes)
    ticks: list[Record] = []

    def proposal(one: Proposal, record: Record, program: Program) -> Record:
        entry = ledger.find(one.fact, one.position)
        assert entry is not None
        fate = [reasons.node(reason, program) for reason in one.fate]
        about = {"fact": entry.number, "at": one.position, "won": one.won, "fate": fate}
        if one.fact._type == "cue":
            return about | {"category": one.fact.category}
        deed = choices[record["tick"]].deeds.get(one.fact._id, {})
        step = dict(deed.get("action") or deed.get("ended") or {})
        name = step.pop("name", one.fact.name)
        where = {slot: value for slot in ("place", "x", "y") if (value := one.fact[slot]) is not None}
        return about | {"name": name, "did": say_slots(name, step) if deed else None, **where}

    explainers = {program: AgentExplainer(program, history, choices) for program in set(stretch.programs)}
    for record, program in zip(stretch.ticks, stretch.programs, strict=True):
        count, explainer = record["tick"], explainers[program]
        firings = ledger.advance(explainer, count)
        proposals = list(explainer.proposals(count))
        tick = {
            "end": history.span(count).end,
            "goal": record["goal"],
            "cues": [proposal(one, record, program) for one in proposals if one.fact._type == "cue"],
            "acts": [proposal(one, record, program) for one in proposals if one.fact._type == "act"],
            "firings": len(firings),
            "fired": [reasons.node(reason, program) for reason in firings[:MOST_FIRINGS]],
            "frame": _frame(record, frames),
            "replies": [_reply(reply) for reply in record.get("replies", ())],
            **_world(record.get("world") or ()),
            **{key: record[key] for key in ("faults", "error", "broken", "halted", "time") if record.get(key)},
        }
        ticks.append(tick)
        progress("explaining", len(ticks), len(stretch.ticks))

    first = stretch.ticks[0]["tick"]

    def program_at(position: int) -> Program:
        return stretch.programs[max(0, history.tick_at(position) - first)]

    facts = [_fact(entry, reasons, program_at) for entry in ledger.entries]
    return {"first": first, "ticks": ticks, "facts": facts, "sources": reasons.sources, "frames": list(frames)}


def _fact(entry: Entry, reasons: Reasons, program_at: Callable[[int], Program]) -> Record:
    """The entry gives up its reasons, so that they are not held twice."""
    fact, explained, entry.reasons = entry.fact, entry.reasons, []
    return {
        "type": fact._type,
        "text": explained[0][1].text,
        "born": entry.born,
        "gone": entry.gone,
        **({"slots": fact._asdict()} if fact._type in DRAWN else {}),
        "why": [{"from": at, **reasons.below(reason, program_at(at))} for at, reason in explained],
    }


def _frame(record: Record, frames: dict[str, int]) -> Record | None:
    if not (frame := record["frame"]):
        return None
    searches = [call["search"] for call in record["calls"] if "search" in call]
    return {"picture": frames.get(frame["thumbnail"]), "size": frame["size"], "searches": searches}


def _reply(reply: Record) -> Record:
    from exgate.agent.trace.attention import attention_record  # it loads NumPy

    words = {key: reply[key] for key in ("status", "text", "guess", "confidence", "reason")}
    attention = attention_record(reply["attention"]) if reply["attention"] else None
    return {**words, **reply["request"], "attention": attention}


def _world(facts: Any) -> Record:
    """The truth of a tick: where the robot ended up, the verdicts on its reports, and the rest in words."""
    pairs = [(kind, slots) for fact in facts for kind, slots in fact.items()]
    return {
        "at": next((slots for kind, slots in pairs if kind == "world.at"), None),
        "reports": [slots for kind, slots in pairs if kind == "world.report"],
        "world": [say_slots(kind, slots) for kind, slots in pairs if kind != "world.at"],
    }
