"""Shortens the events of a tick that broke in a loop, which may have gone round a million times."""

from collections.abc import Sequence

from exgate.symbolic import Changed, Event, Fired
from exgate.symbolic.engine.events import FIRED

KEPT = 1000


def shortened(events: Sequence[Event], start: int) -> list[Event]:
    """Keeps `KEPT` events from `start` on. Of the rest, only each fact's net change stays, behind its last firing."""
    head, fired = start + KEPT, None
    net: dict[int, tuple[Fired | None, Changed]] = {}
    for event in events[head:]:
        if isinstance(event, Fired):
            fired = event
        elif isinstance(event, Changed) and (fact := event.new or event.old):
            old = net.pop(fact._id)[1].old if fact._id in net else event.old
            if old != event.new:
                net[fact._id] = (
                    fired if event.cause == FIRED else None,
                    Changed(old, event.new, event.cause, event.rule),
                )
    return [*events[:head], *(event for pair in net.values() for event in pair if event)]
