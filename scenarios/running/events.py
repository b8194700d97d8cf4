"""Says which of a scenario's events happen in each tick."""

from collections import defaultdict

from exgate.scenarios.files.conditions import Condition, Moment
from exgate.scenarios.files.script import Event, Script
from exgate.scenarios.running.watching import Watch


class Edge:
    """Notices a condition becoming true."""

    def __init__(self, condition: Condition) -> None:
        self._condition = condition
        self._held = False

    def rises(self, now: Moment) -> bool:
        """Call once in every tick."""
        before, self._held = self._held, self._condition.holds(now)
        return self._held and not before


class Timetable:
    def __init__(self, script: Script) -> None:
        self._due: defaultdict[int, list[Event]] = defaultdict(list)
        self._waiting = [(event, Edge(event.when)) for event in script.events if event.when]
        for event in [*(Event(1, add=fact) for fact in script.facts), *script.events]:
            if event.at is not None:
                self._due[max(1, event.at + event.delay)].append(event)

    def take(self, tick: int) -> list[Event]:
        return self._due.pop(tick, [])

    def watch(self, now: Watch) -> None:
        """Call at the end of each tick."""
        waiting, self._waiting = self._waiting, []
        for event, edge in waiting:
            if rises := edge.rises(now):
                self._due[now.tick + 1 + event.delay].append(event)
            if event.repeat or not rises:
                self._waiting.append((event, edge))
