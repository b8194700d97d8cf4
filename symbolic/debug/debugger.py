"""Moves through a run. Going back plays it again from the start, with the author's edits in their places."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, Protocol

from exgate.errors import ExgateError, InputError
from exgate.symbolic.debug.pausing import PausingEngine, Point
from exgate.symbolic.engine.engine import Engine
from exgate.symbolic.engine.events import DERIVED, Changed, Event
from exgate.symbolic.explain.explainer import Explainer
from exgate.symbolic.explain.history import History, has_values
from exgate.symbolic.explain.questions import Shape
from exgate.symbolic.language import program as ir

LONGEST_WAIT = 1000  # ticks that `resume` runs for without meeting a breakpoint


class Subject(Protocol):
    """Something that drives an engine in the same way each time."""

    last_tick: int | None
    """Where to stop, if `play` goes on past the part that matters."""

    def load(self) -> ir.Program:
        """Read the files again."""

    def begin(self) -> None:
        """From now on, play what `load` last read."""

    def play(self, engine: Engine) -> None: ...

    def explainer(self, program: ir.Program, history: History) -> Explainer: ...


class Stop(NamedTuple):
    """Where the run waits. `events` are those since the stop before, and `cause` is a breakpoint or an ending."""

    tick: int
    point: Point
    firings: int
    """In this tick, so far."""
    events: tuple[Event, ...] = ()
    cause: str = ""


class _Unwind(BaseException):
    """Leaves the subject's `play`."""


class Debugger:
    """`run` calls `pause` at each stop. That may look and edit, and then calls one move and returns."""

    def __init__(self, subject: Subject, pause: Callable[[Stop], None]) -> None:
        self.subject = subject
        self.breakpoints: list[str | Shape] = []
        self._pause = pause
        self._edits: dict[int, list[Callable[[Engine], object]]] = {}  # by the number of their stop
        self._reloaded: tuple[int, ir.Program] | None = None
        self._replay_to: int | None = None
        self._is_over = self._is_interrupted = False
        self.restart()

    def run(self) -> None:
        while not self._is_over:
            self.engine = PausingEngine(self._program, self._arrive)
            self._stops: list[Stop] = []
            self._shown = self._checked = 0
            self._must_unwind = False
            with suppress(_Unwind):
                self._play()

    def _play(self) -> None:
        try:
            self.subject.play(self.engine)
            ending = "the run has ended"
        except ExgateError as error:
            if not self._stops:
                raise
            ending = f"the run broke: {error}"
        self._arrive("end", ending)
        while True:
            self._wait(ending)

    def _arrive(self, point: Point, ending: str = "") -> None:
        tick, before = self.engine.tick, self._stops[-1] if self._stops else None
        firings = (before.firings if before and before.tick == tick else 0) + (point == "firing")
        self._stops.append(stop := Stop(tick, point, firings))
        number = len(self._stops) - 1
        for edit in self._edits.get(number, ()):
            edit(self.engine)
        if self._replay_to is not None and not ending:
            self._checked = len(self.engine.log())
            self._shown = self._checked if number else 0
            if number == self._replay_to:
                self._wait("")
        elif (cause := ending or self._breakpoint(stop)) or self._is_there(stop):
            self._wait(cause)

    def _wait(self, cause: str) -> None:
        self._replay_to, self._is_interrupted = None, False
        self._pause(self._stops[-1]._replace(events=self.new_events(), cause=cause))
        if self._must_unwind:
            raise _Unwind

    def new_events(self) -> tuple[Event, ...]:
        """Those that have not been handed out yet."""
        log = self.engine.log()
        start, self._shown, self._checked = self._shown, len(log), len(log)
        return tuple(log[start:])

    def _breakpoint(self, stop: Stop) -> str:
        if self._is_interrupted:
            return "interrupted"
        log = self.engine.log()
        changes = [event for event in log[self._checked :] if isinstance(event, Changed)]
        self._checked = len(log)
        for number, target in enumerate(self.breakpoints, 1):
            if isinstance(target, Shape):
                facts = (fact for change in changes for fact in (change.old, change.new) if fact)
                is_hit = any(fact._type == target.type and has_values(fact, target.slots) for fact in facts)
            else:
                is_next = stop.point != "end" and any(match.rule == target for match in self.engine.agenda()[:1])
                is_hit = is_next or any(change.cause == DERIVED and change.rule == target for change in changes)
            if is_hit:
                return f"breakpoint {number}, {target}"
        return ""

    def interrupt(self) -> None:
        """Stop at the next chance. Safe to call from a signal handler."""
        self._is_interrupted = True

    def step(self, count: int = 1) -> None:
        """On by that many firings. The end of a tick counts as one."""
        steps = iter(range(count - 1, -1, -1))
        self._is_there: Callable[[Stop], bool] = lambda stop: stop.point != "intake" and not next(steps)

    def tick(self, count: int = 1) -> None:
        """On to the end of this tick, or of a later one."""
        now = self._stops[-1]
        self.go_to(now.tick + count - (now.point != "end"))

    def resume(self) -> None:
        now, last = self._stops[-1], self.subject.last_tick
        is_before_last = last is not None and (now.tick, now.point == "end") < (last, True)
        self.go_to(last if last and is_before_last else now.tick + LONGEST_WAIT)

    def go_to(self, tick: int) -> None:
        """To the end of a tick, in either direction. Tick 0 is the start."""
        ends = [number for number, stop in enumerate(self._stops) if (stop.tick, stop.point) == (tick, "end")]
        if ends or tick <= 0:
            self._rewind(ends[0] if ends else 0)
        else:
            self._is_there = lambda stop: stop.point == "end" and stop.tick >= tick

    def back(self, count: int = 1) -> None:
        """Undo that many steps. Undoing a firing leads to just before it, where it is next on the agenda."""
        last = len(self._stops) - 1
        steps = [number for number, stop in enumerate(self._stops) if stop.point != "intake" or number == last]
        number = max(steps[-count] - 1, 0) if count <= len(steps) else 0
        while number and self._stops[number].point == "intake" and self._stops[number + 1].point != "firing":
            number -= 1  # nothing was about to fire there
        self._rewind(number)

    def back_ticks(self, count: int = 1) -> None:
        self.go_to(self._stops[-1].tick - count)

    def _rewind(self, number: int) -> None:
        """Later edits of memory are forgotten. The latest rules are not: they now come in at this stop."""
        self._edits = {at: edits for at, edits in self._edits.items() if at <= number}
        if self._reloaded and self._reloaded[0] > number:
            program = self._reloaded[1]
            self._reloaded = number, program
            self._edits.setdefault(number, []).append(lambda engine: engine.reload(program))
        self._replay_to = number
        self._must_unwind = True

    def restart(self) -> None:
        """From the start, with the files as they are now."""
        self._program = self.subject.load()
        self.subject.begin()
        self._edits, self._reloaded = {}, None
        self._rewind(0)

    def quit(self) -> None:
        self._is_over = self._must_unwind = True

    def _edit(self, edit: Callable[[Engine], object]) -> None:
        def settled(engine: Engine) -> None:
            edit(engine)
            with suppress(ExgateError):  # playing on must find memory as it is now, even where a rule breaks
                engine.agenda()

        edit(self.engine)
        self._edits.setdefault(len(self._stops) - 1, []).append(settled)
        self.engine.agenda()

    def add(self, fact: Shape) -> None:
        self._edit(lambda engine: engine.add(fact.type, **fact.slots))

    def remove(self, shape: Shape) -> None:
        if not self.engine.facts(shape.type, **shape.slots):
            raise InputError(f"there is no {shape} in memory.")
        self._edit(lambda engine: [engine.remove(fact) for fact in engine.facts(shape.type, **shape.slots)])

    def reload(self) -> None:
        """Swap in the rules as they are now, and keep memory."""
        program = self.subject.load()
        self._edit(lambda engine: engine.reload(program))
        self._reloaded = len(self._stops) - 1, program

    def explainer(self) -> Explainer:
        return self.subject.explainer(self.engine.program, History(list(self.engine.log())))
