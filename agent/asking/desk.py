"""Hands the `describe` and `ask` facts to a consultant with the right frames, and turns the replies into facts."""

from __future__ import annotations

from collections import OrderedDict, deque
from collections.abc import Iterator
from copy import copy
from typing import Any, NamedTuple

from exgate.agent.asking import REPLY_TYPES
from exgate.agent.asking.consultants import Consultant
from exgate.agent.asking.messages import Reply, Request
from exgate.agent.seeing.eyes import View
from exgate.errors import InputError
from exgate.symbolic import Engine, Fact

KEPT_FRAMES = 16  # of the latest, and as many of those that were asked about
MOST_UNDER_WAY = 8
MOST_REPLIES = 1000


class Shot(NamedTuple):
    frame: Any
    tick: int
    place: str
    view: View


class Desk:
    """`numbers` go on from one desk to the next, so that a reply to a request from before a reset is dropped."""

    def __init__(self, engine: Engine, consultant: Consultant, numbers: Iterator[int]) -> None:
        self._engine, self._consultant, self._numbers = engine, consultant, numbers
        self._latest: deque[Shot] = deque(maxlen=KEPT_FRAMES)
        self._asked_about: OrderedDict[int, Shot] = OrderedDict()
        self._taken: set[Fact] = set()
        self._under_way: dict[int, tuple[Fact, str | None]] = {}
        self._lost: list[Reply] = []
        self._replies: deque[Fact] = deque()

    def keep(self, frame: Any, place: str, view: View) -> None:
        """A copy, since a camera may fill the same buffer again."""
        own = frame.detach().clone() if hasattr(frame, "detach") else copy(frame)
        self._latest.append(Shot(own, self._engine.tick, place, view))

    def send(self) -> list[Request]:
        """By priority and then by age. A request waits while there is no frame for it."""
        waiting = [fact for kind in REPLY_TYPES for fact in self._engine.facts(kind)]
        self._taken.intersection_update(waiting)
        requests = []
        for fact in sorted(waiting, key=lambda fact: (-fact.priority, fact._id)):
            if len(self._under_way) >= MOST_UNDER_WAY:
                break
            if fact not in self._taken and (request := self._take_up(fact)):
                requests.append(request)
        return requests

    def receive(self) -> list[Reply]:
        """An added request is removed when its reply comes. A derived one is answered once while it holds."""
        arrived = {reply.request.number: reply for reply in [*self._lost, *self._consultant.collect(self._engine.tick)]}
        replies, self._lost = [reply for number, reply in arrived.items() if number in self._under_way], []
        for reply in replies:
            fact, place = self._under_way.pop(reply.request.number)
            if self._engine.is_added(fact) and fact in self._engine.facts(fact._type):
                self._engine.remove(fact)
            self._remember(fact, place, reply)
        return replies

    def _take_up(self, fact: Fact) -> Request | None:
        if len(fact.region) not in (0, 4):
            raise InputError(f"the region of `{fact._type}` is [left, top, right, bottom], not {list(fact.region)}.")
        shot = self._shot_for(fact)
        if shot is None and (fact.tick is None or fact.tick > self._engine.tick):
            return None
        box = shot.view.in_frame(fact.region) if shot and fact.region else ()
        question = fact.question if fact._type == "ask" else None
        request = Request(next(self._numbers), question, shot.tick if shot else fact.tick, box, fact.cue)
        self._taken.add(fact)
        self._under_way[request.number] = fact, shot.place if shot else fact.place
        if shot is None:
            self._lost.append(Reply(request, "failed", reason=f"no frame of tick {fact.tick} is kept"))
            return request
        self._asked_about[shot.tick] = shot
        self._asked_about.move_to_end(shot.tick)
        if len(self._asked_about) > KEPT_FRAMES:
            self._asked_about.popitem(last=False)
        self._consultant.submit(request, shot.frame, self._engine.tick)
        return request

    def _shot_for(self, fact: Fact) -> Shot | None:
        shots = sorted([*self._asked_about.values(), *self._latest], key=lambda shot: -shot.tick)
        if fact.tick is None and fact.place is not None:
            return next((shot for shot in shots if shot.place == fact.place), None)
        tick = self._engine.tick if fact.tick is None else fact.tick
        return next((shot for shot in shots if shot.tick == tick), None)

    def _remember(self, asked: Fact, place: str | None, reply: Reply) -> None:
        """The reply has each slot of the request that its own type declares, a user's own among them."""
        kind = REPLY_TYPES[asked._type]
        declared = self._engine.program.types[kind].slots
        told = {slot: getattr(reply, slot) for slot in ("status", "text", "guess", "confidence", "reason", "model")}
        slots = asked._asdict() | told | {"place": place or "", "tick": reply.request.tick}
        self._replies.append(self._engine.add(kind, **{slot: slots[slot] for slot in declared if slot in slots}))
        if len(self._replies) > MOST_REPLIES and self._engine.is_added(oldest := self._replies.popleft()):
            self._engine.remove(oldest)
