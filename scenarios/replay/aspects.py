"""What two ticks are compared by, in the order in which it happens. The ids of facts count for nothing."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from exgate.agent.trace.records import Record, as_line, is_broken
from exgate.agent.trace.stretch import Step
from exgate.symbolic import Changed, Event, Fact, Program
from exgate.symbolic.engine.events import as_tuples
from exgate.symbolic.explain.wording import say_fact, say_slots
from exgate.symbolic.language.types import HIDDEN


class Item(NamedTuple):
    """Something that happened in a tick. Its `source` is a fact, or the id of one, to ask about."""

    name: str
    values: Record
    source: Fact | int | None = None
    text: str | None = None

    @property
    def key(self) -> str:
        return self.name + as_line(dict(sorted(self.values.items())))

    def say(self, *, exactly: bool = False) -> str:
        values = {slot: as_tuples(value) for slot, value in self.values.items() if value not in (None, [], ())}
        if exactly:
            return f"{self.name}: {json.dumps(values)}"
        return self.text or (say_slots(self.name, values) if values else self.name)


def _facts(facts: Iterable[Record], verb: str = "") -> list[Item]:
    return [Item(verb + kind, slots) for fact in facts for kind, slots in fact.items()]


def _given(record: Record) -> list[Item]:
    given = record["given"]
    times = Item("time", {key: float(given.get(key, 0)) for key in ("seconds", "age")})
    return [*_facts(given.get("facts", ())), *_facts(given.get("withdraw", ()), "withdraw "), times]


def _frame(record: Record) -> list[Item]:
    return [Item("frame", {"fingerprint": record["frame"]["fingerprint"]}) if record["frame"] else Item("no frame", {})]


def _cues(record: Record) -> list[Item]:
    cues = [Item("cue", {"category": cue["category"]}, cue["id"]) for cue in record["cues"]]
    return cues + [Item("search", call["options"]) for call in record["calls"] if call["options"]]


def _answers(record: Record) -> list[Item]:
    percepts = [Item("percept", percept) for call in record["calls"] for percept in call["percepts"]]
    told = ("status", "text", "guess", "confidence")
    return percepts + [Item("reply", {key: reply[key] for key in told}) for reply in record.get("replies", ())]


def _acts(record: Record) -> list[Item]:
    items = []
    for deed in record["deeds"]:
        step = dict(deed.get("action") or deed["ended"])
        items.append(Item(step.pop("name", f"end of {deed['name']}"), step, deed["id"]))
    items += [Item("request", request | {"number": None}) for request in record.get("requests", ())]
    return items + [Item("halt", {})] * record["halted"]


def _error(record: Record) -> list[Item]:
    return [Item("error", {}, text=record.get("error"))] * is_broken(record)


def changes(events: Sequence[Event], own: Program, other: Program) -> list[Item]:
    """A slot that only one run's rules declare is left out."""
    items = []
    for event in events:
        for sign, fact in (("+", event.new), ("-", event.old)) if isinstance(event, Changed) else ():
            if fact and not fact._type.startswith(HIDDEN):
                shared = other.types[fact._type].slots if fact._type in other.types else fact._slots
                values = {slot: value for slot, value in fact._asdict().items() if slot in shared}
                items.append(Item(f"{sign} {fact._type}", values, fact, f"{sign} {say_fact(fact, own)}"))
    return sorted(items, key=lambda item: item.name[0])


class Aspect(NamedTuple):
    name: str
    words: str
    items: Callable[[Step, Step], list[Item]]
    """Of the first step, for comparison with the second."""
    is_own: bool = False
    """Whether the rules decide it, and so can explain it."""


def _of_record(items: Callable[[Record], list[Item]]) -> Callable[[Step, Step], list[Item]]:
    return lambda step, other: items(step.record)


def _memory(part: Callable[[int], slice]) -> Aspect:
    return Aspect(
        "memory",
        "working memory changed differently",
        lambda step, other: changes(step.events[part(step.record["looked_at"])], step.program, other.program),
        is_own=True,
    )


CUES = Aspect("cues", "they chose different cues", _of_record(_cues), is_own=True)
ACTS = Aspect("acts", "they acted differently", _of_record(_acts), is_own=True)
ERROR = Aspect("error", "only one broke", _of_record(_error))
CHOICE_KEYS = ("broken", "error", "deeds", "requests", "halted")
CHOICES = (ERROR, CUES, ACTS)
ASPECTS = (
    Aspect("given", "they were told different things", _of_record(_given)),
    Aspect("frame", "they were shown different frames", _of_record(_frame)),
    ERROR,
    _memory(lambda look: slice(look)),
    CUES,
    Aspect("answers", "their eyes answered differently", _of_record(_answers)),
    _memory(lambda look: slice(look, None)),
    ACTS,
    Aspect("world", "their worlds answered differently", _of_record(lambda record: _facts(record.get("world") or ()))),
)


def lacking(items: Sequence[Item], others: Sequence[Item]) -> list[Item]:
    """Those of the items that the others do not have, or not as often."""
    spare = Counter(other.key for other in others)
    found = []
    for item in items:
        spare[key := item.key] -= 1
        found += [item] * (spare[key] < 0)
    return found


def choose_alike(one: Record, other: Record) -> bool:
    if all(one.get(key) == other.get(key) for key in CHOICE_KEYS) and _cues(one) == _cues(other):
        return True
    return all(
        Counter(item.key for item in of(one)) == Counter(item.key for item in of(other))
        for of in (_error, _cues, _acts)
    )
