"""What the agent made of its `cue` and `act` facts in one tick."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from exgate.agent.trace.records import Record, deed_record

if TYPE_CHECKING:
    from exgate.agent.tick import Tick


class Choices(NamedTuple):
    cues: tuple[int, ...]
    """The ids of the cues that won."""
    deeds: Mapping[int, Mapping[str, Any]]
    """The trace's record of each act that was carried out, by the act's id."""
    picture: str | None = None

    @classmethod
    def of_tick(cls, tick: Tick) -> Choices:
        return cls(tuple(cue._id for cue in tick.cues), {deed.act._id: deed_record(deed) for deed in tick.deeds})

    @classmethod
    def of_record(cls, record: Record) -> Choices:
        cues, deeds = tuple(cue["id"] for cue in record["cues"]), {deed["id"]: deed for deed in record["deeds"]}
        return cls(cues, deeds, record["frame"] and record["frame"]["thumbnail"])
