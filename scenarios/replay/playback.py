"""Stands in for an agent's eyes, language models and own skills, with the answers that a trace holds."""

import json
from dataclasses import dataclass
from typing import Any

from exgate.agent import Action, Ended
from exgate.agent.asking.messages import Reply, Request
from exgate.agent.trace.records import Record, is_broken
from exgate.errors import RunError
from exgate.perception.percept import Percept
from exgate.symbolic import Engine, Fact
from exgate.symbolic.engine.events import as_tuples


@dataclass(frozen=True)
class Frame:
    """All that an agent itself reads of a frame is whether it has seen it before."""

    fingerprint: int | None


class Playback:
    """Answers from one tick's record. A question that the run did not ask gets no answer: none is made up."""

    def __init__(self) -> None:
        self.load({"deeds": []})
        self._under_way: list[Request] = []

    def load(self, record: Record) -> None:
        self._record = record
        self._deeds = list(record["deeds"])
        self.searches: list[Record | None] = []
        """For each call of the eyes in this tick, its recorded attention."""
        self.has_unanswered = False

    def see(self, frame: Frame, cue: str | list[str] | None = None, **options: Any) -> list[Percept]:
        record, options = self._record, json.loads(json.dumps(options))
        if is_broken(record) and not record["calls"] and record["looked_at"] == len(record["events"]):
            raise RunError(record.get("error") or "the eyes failed in the recorded run.")
        alike = [call for call in record["calls"] if call["options"] == options]
        same = next((call for call in alike if call["cue"] == cue), None)
        self.searches.append(same and same.get("search"))
        if same:
            return [_percept(one) for one in same["percepts"]]
        cues = [cue] if isinstance(cue, str) else cue or []
        known = [one for call in alike for one in call["percepts"] if one["cue"] in cues]
        self.has_unanswered |= bool(record["calls"]) and not (cues and set(cues) <= {one["cue"] for one in known})
        noticed = [one for call in alike for one in call["percepts"] if one["cue"] is None and one["status"] == "seen"]
        return [_percept(one) for one in known + noticed]

    def submit(self, request: Request, frame: Frame, tick: int) -> None:
        self._under_way.append(request)

    def collect(self, tick: int) -> list[Reply]:
        """Replies are matched by what was asked, since other rules may number their requests otherwise."""
        replies = []
        for reply in self._record.get("replies", ()):
            asked = reply["request"] | {"box": tuple(reply["request"]["box"])}
            for request in self._under_way:
                if vars(request) == asked | {"number": request.number}:
                    replies.append(Reply(**reply | {"request": request, "attention": as_tuples(reply["attention"])}))
                    self._under_way.remove(request)
                    break
        return replies

    def skill(self, act: Fact, engine: Engine) -> Action | Ended:
        """Takes the step that the run's own skill of this name took."""
        if not (deed := next((deed for deed in self._deeds if deed["name"] == act.name), None)):
            self.has_unanswered = True
            return Action(act.name)
        self._deeds.remove(deed)
        if "ended" in deed:
            return Ended(**deed["ended"])
        return Action(deed["action"]["name"], {key: value for key, value in deed["action"].items() if key != "name"})


def _percept(stored: Record) -> Percept:
    return Percept(**stored | {"box": as_tuples(stored["box"])})
