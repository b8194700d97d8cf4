"""Finds the first tick in which two runs differ and the first in which they choose differently, and says why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from pathlib import Path

from exgate.agent.trace.reading import naming_damage, read_trace, trace_path
from exgate.agent.trace.records import Record
from exgate.agent.trace.stretch import Step, Walk
from exgate.errors import InputError
from exgate.scenarios.replay.aspects import ASPECTS, CHOICES, Aspect, Item, lacking
from exgate.scenarios.replay.forks import explain_difference
from exgate.scenarios.replay.setups import RuleFile, Setting, differing_rules, differing_settings
from exgate.symbolic.explain.reasons import Reason
from exgate.symbolic.language.loader import Plugins

DEPTH = 3
CHOSEN = {aspect.name for aspect in CHOICES}


@dataclass(frozen=True)
class Difference:
    tick: int
    aspect: str
    """The name of one of `ASPECTS`, or `length` when only one run has this tick."""
    words: str
    a: tuple[str, ...]
    """What only the first run has."""
    b: tuple[str, ...]
    why: dict[str, list[Reason]] = field(default_factory=dict)
    """For `a` and `b`: why what one run has came about there, and why it did not in the other."""


@dataclass(frozen=True)
class Comparison:
    settings: list[Setting]
    rules: list[RuleFile]
    ticks: int
    """How many were compared. The comparison ends where the runs part."""
    first: Difference | None
    """Of any kind."""
    parting: Difference | None
    """The first in what they cued or did, or in when they ended."""


def compare(
    a: str | Path, b: str | Path, functions: Plugins = (), depth: int = DEPTH, most: int | None = None
) -> Comparison:
    """Compares two traces from the first tick that both have, for at `most` so many ticks."""
    paths, functions = (a, b), list(functions)
    if same := _same_throughout(a, b, most):
        return same
    (walk_a, steps_a), (walk_b, steps_b) = (_open(path, functions) for path in paths)

    def differ(aspects: Sequence[Aspect], one: Step, other: Step) -> Difference | None:
        for aspect in aspects if one.record != other.record else ():
            mine, theirs = aspect.items(one, other), aspect.items(other, one)
            if any(only := (lacking(mine, theirs), lacking(theirs, mine))):
                why = explain_difference(paths, (one, other), only, functions, depth) if aspect.is_own else {}
                return Difference(one.record["tick"], aspect.name, aspect.words, *_words(*only), why)
        return None

    ticks, first, parting = 0, None, None
    with naming_damage(f"{trace_path(a)} or {trace_path(b)}"):
        for one, other in islice(_pairs(steps_a, steps_b), most):
            if one and other:
                ticks += 1
                first = first or differ(ASPECTS, one, other)
                parting = first if first and first.aspect in CHOSEN else first and differ(CHOICES, one, other)
            elif longer := one or other:
                sides = [
                    ("it goes on",) if step else (_ending(walk),) for step, walk in ((one, walk_a), (other, walk_b))
                ]
                parting = Difference(longer.record["tick"], "length", "only one has this tick", sides[0], sides[1])
            if parting:
                break
        return _comparison(walk_a.header, walk_b.header, ticks, first or parting, parting)


def _comparison(a: Record, b: Record, ticks: int, first: Difference | None, parting: Difference | None) -> Comparison:
    return Comparison(differing_settings(a, b), differing_rules(a, b), ticks, first, parting)


def _same_throughout(a: str | Path, b: str | Path, most: int | None) -> Comparison | None:
    """Where the records of all ticks are equal, neither the rules nor the events need be read."""
    traces = read_trace(a), read_trace(b)
    header_a, header_b = map(next, traces)
    ticks = 0
    for one, other in islice(zip_longest(*(filter(_is_tick, trace) for trace in traces)), most):
        if one != other:
            return None
        ticks += 1
    with naming_damage(f"{trace_path(a)} or {trace_path(b)}"):
        return _comparison(header_a, header_b, ticks, None, None)


def _is_tick(record: Record) -> bool:
    return bool(record["kind"] == "tick")


def _open(path: str | Path, functions: Plugins) -> tuple[Walk, Iterator[Step]]:
    def steps() -> Iterator[Step]:
        with naming_damage(trace_path(path)):
            yield from walk

    with naming_damage(trace_path(path)):
        walk = Walk(path, functions)
    return walk, steps()


def _pairs(a: Iterator[Step], b: Iterator[Step]) -> Iterator[tuple[Step | None, Step | None]]:
    one, other = next(a, None), next(b, None)
    while one and other and (lead := one.record["tick"] - other.record["tick"]):
        one, other = (one, next(b, None)) if lead > 0 else (next(a, None), other)
        if not (one and other):
            raise InputError("these traces have no tick in common.")
    while one or other:
        yield one, other
        one, other = next(a, None), next(b, None)


def _ending(walk: Walk) -> str:
    if walk.end is None:
        return "its trace is unfinished"
    return f"it broke: {walk.end['error']}" if "error" in walk.end else "it has ended"


def _words(a: Sequence[Item], b: Sequence[Item]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Numbers are rounded, unless the two sides would then read the same."""
    exactly = not {item.say() for item in a}.isdisjoint(item.say() for item in b)
    return tuple(item.say(exactly=exactly) for item in a), tuple(item.say(exactly=exactly) for item in b)
