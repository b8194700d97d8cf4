"""Runs one test, and says what differed from its expectations and why."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from exgate.symbolic.explain.history import History, Span
from exgate.symbolic.explain.matching import Search
from exgate.symbolic.explain.questions import Question, Shape
from exgate.symbolic.explain.wording import say_ticks
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.spelling import counted
from exgate.symbolic.testing.bench import Bench
from exgate.symbolic.testing.cases import Case, Expectation
from exgate.symbolic.testing.results import Failure

DEPTH = 3

Sightings = list[tuple[int, Any]]  # a tick, and what tells one sighting in it from another


def judge(case: Case, bench: Bench) -> tuple[list[Failure], History]:
    """Raises what reading the test's percepts, or running the rules, raises."""
    seen: list[Sightings] = [[] for _ in case.expectations]
    for tick in bench.play(case):
        for sightings, (subject, *_) in zip(seen, case.expectations, strict=True):
            if not isinstance(subject, str):
                moment = tick if bench.is_momentary(subject.type) else 0
                sightings += [(tick, (moment, fact._id)) for fact in bench.observe(subject.type, subject.slots)]
    history, failures = History(bench.events), []
    for sightings, expectation in zip(seen, case.expectations, strict=True):
        subject, question = expectation.subject, _question(expectation, bench.engine.program)
        if isinstance(question, ir.Rule):
            sightings = _firings(question, history)
        for message, tick_asked in _differences(expectation, sightings):
            span = history.span(tick_asked) if tick_asked else Span(history.span(1).start, len(history.events))
            reason = bench.explainer(history, DEPTH).answer(question, span)
            what = f"a firing of {subject}" if isinstance(subject, str) else question
            failures.append(Failure(message.replace("{}", str(what), 1), expectation.where, reason))
    return failures, history


def _question(expectation: Expectation, program: ir.Program) -> Question:
    subject = expectation.subject
    if isinstance(subject, str):
        return next(rule for rule in program.rules if rule.name == subject)
    return Shape(subject.type, subject.slots)


def _firings(rule: ir.Rule, history: History) -> Sightings:
    """A rule that only derives never fires, so for it a tick counts if it held then."""
    if not rule.only_derives:
        return [(history.tick_at(at), at) for at, _ in history.firings(rule.name, history.span())]
    search = Search(history.memory(0))
    ticks = {
        history.tick_at(moment)
        for moment in history.moments(history.span())
        if history.memory(moment) and next(search.matches(rule.when, {}), None)
    }
    return [(tick, tick) for tick in ticks - {0}]


def _differences(expectation: Expectation, sightings: Sightings) -> Iterator[tuple[str, int | None]]:
    """The first difference, with `{}` for the subject, and the tick to ask about."""
    ticks = Counter(tick for tick, _ in sightings)
    for tick in expectation.ticks or [None]:
        count = ticks[tick] if tick else len({key for _, key in sightings})
        when = f" in tick {tick}" if tick else ""
        if expectation.is_forbidden:
            if count:
                yield f"{{}} is forbidden{when}, but it came in {say_ticks(ticks)}.", tick or min(ticks)
                return
        elif not count:
            yield f"expected {{}}{when}, but {f'it came in {say_ticks(ticks)}' if ticks else 'there was none'}.", tick
            return
        elif expectation.times not in (None, count):
            times = counted(expectation.times or 0, "time")
            yield f"expected {{}} {times}{when}, but it came {counted(count, 'time')}, in {say_ticks(ticks)}.", tick
            return
