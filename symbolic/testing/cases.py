"""Reads one entry of `tests:`."""

from __future__ import annotations

from typing import NamedTuple

from exgate.errors import InputError, InputErrors, Location, suggest
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.document import Node
from exgate.symbolic.language.gathering import gathering
from exgate.symbolic.language.types import FLOAT, sentence

TEST_KEYS = ("name", "doc", "given", "events", "see", "ticks", "seconds_per_tick", "expect", "forbid")
_LISTS = ("given", "events", "see", "expect", "forbid")
EVENT_KEYS = ("at", "add", "remove")
BESIDE = ("at", "times")
FIRED = "fired"
MAX_TICKS = 100_000
_OTHER_WORDS = {"facts": "given", "percepts": "see", "then": "expect", "never": "forbid", "not": "forbid"}


class Happening(NamedTuple):
    """A fact that is added, or a pattern whose facts are removed, at the start of a tick."""

    at: int
    fact: ir.InitialFact
    removes: bool = False


class Expectation(NamedTuple):
    """`subject` is a pattern of constants, or a rule's name. With no `ticks`, any tick will do."""

    subject: ir.InitialFact | str
    is_forbidden: bool
    ticks: tuple[int, ...]
    times: int | None
    where: Location


class Case(NamedTuple):
    """`see` is left for the agent to read."""

    name: str
    where: Location
    happenings: list[Happening]
    see: list[Node]
    ticks: int
    seconds_per_tick: float
    expectations: list[Expectation]


def case_name(node: Node) -> str:
    name = node.value.get("name") if node.is_mapping else None
    return str(name.value) if name and name.is_scalar and not name.is_null else f"line {node.line + 1}"


def case_place(node: Node) -> Location:
    named: Node = node.value.get("name", node) if node.is_mapping else node
    return named.where


def repeated_names(tests: list[Node]) -> list[InputError]:
    firsts = {case_name(node): node for node in reversed(tests)}
    return [
        InputError(f"a test '{name}' is also on line {firsts[name].line + 1}. Rename one.", case_place(node))
        for node in tests
        if firsts[name := case_name(node)].line != node.line
    ]


def refuse_percepts(see: list[Node]) -> None:
    if see:
        raise see[0].error("only an agent sees percepts. Add `include: [agent]`, or use `given`.")


def read_tick(node: Node, last: int = MAX_TICKS) -> int:
    if not 1 <= (tick := node.integer("a tick")) <= last:
        fix = " Raise `ticks`." if last < tick <= MAX_TICKS else ""
        raise node.error(f"this test's ticks count from 1 to {last:,}, so it has no tick {tick}.{fix}")
    return tick


def read_case(node: Node, program: ir.Program) -> Case:
    """Raises one error that lists every problem of the test."""
    keys = node.mapping("a test")
    errors = [
        InputError(f"a test has no key '{key}'.{suggest(_OTHER_WORDS.get(key, key), TEST_KEYS)}", value.key_where)
        for key, value in keys.items()
        if key not in TEST_KEYS
    ]
    items = {key: keys[key].items() if key in keys else [] for key in _LISTS}
    if not errors and not items["expect"] and not items["forbid"]:
        errors.append(node.error("this test checks nothing. Give it `expect` or `forbid`."))
    last, seconds = MAX_TICKS, 1.0
    with gathering(errors):
        last = read_tick(keys["ticks"]) if "ticks" in keys else last
        seconds = _seconds(keys["seconds_per_tick"]) if "seconds_per_tick" in keys else seconds
    happenings, expectations, mentioned = [], [], [1]
    for item in items["given"]:
        with gathering(errors):
            happenings.append(Happening(1, program.read_fact(item)))
    for item in items["events"]:
        with gathering(errors):
            happenings += _read_event(item, program, last)
    for key in ("expect", "forbid"):
        for item in items[key]:
            with gathering(errors):
                expectations.append(_read_expectation(item, program, last, is_forbidden=key == "forbid"))
    for item in items["see"]:
        with gathering(errors):
            mentioned += read_ticks(item.mapping("a percept"), last)
    if errors:
        raise InputErrors(errors)
    mentioned += [happening.at for happening in happenings] + [tick for one in expectations for tick in one.ticks]
    ticks = last if "ticks" in keys else max(mentioned)
    return Case(case_name(node), case_place(node), happenings, items["see"], ticks, seconds, expectations)


def read_ticks(keys: dict[str, Node], last: int = MAX_TICKS) -> tuple[int, ...]:
    """The tick, or the list of them, under `at`."""
    return tuple(read_tick(item, last) for item in keys["at"].items() or [keys["at"]]) if "at" in keys else ()


def _seconds(node: Node) -> float:
    try:
        seconds: float = FLOAT.accept(node.data())
    except ValueError as error:
        raise node.error(sentence("`seconds_per_tick`", error)) from None
    if seconds <= 0:
        raise node.error("`seconds_per_tick` must be above zero.")
    return seconds


def _read_event(node: Node, program: ir.Program, last: int) -> list[Happening]:
    if errors := node.unknown_keys("an event", EVENT_KEYS):
        raise InputErrors(errors)
    keys = node.mapping("an event")
    if "at" not in keys or len(keys) == 1:
        raise node.error("write an event as {at: TICK, add: FACT} or {at: TICK, remove: FACT}.")
    return [
        Happening(tick, program.read_fact(item, whole=key == "add"), key == "remove")
        for tick in read_ticks(keys, last)
        for key in ("remove", "add")
        for item in (keys[key].items() if key in keys else ())
    ]


def _read_expectation(node: Node, program: ir.Program, last: int, *, is_forbidden: bool) -> Expectation:
    if node.is_scalar and node.value in program.types:
        return Expectation(ir.InitialFact(node.value, {}), is_forbidden, (), None, node.where)
    if not node.is_mapping or len(heads := [key for key in node.value if key not in BESIDE]) != 1:
        raise node.error("write `TYPE: {slot: value}` or `fired: RULE`, with only `at` and `times` beside it.")
    keys: dict[str, Node] = node.value
    head, value = heads[0], keys[heads[0]]
    subject: ir.InitialFact | str
    if head == FIRED and value.is_scalar:
        subject = value.text("a rule's name")
        if subject not in (names := [rule.name for rule in program.rules]):
            raise value.error(f"there is no rule '{subject}'.{suggest(subject, names)}")
    elif value.is_scalar and not value.is_null and head not in program.types:
        raise InputError(f"there is no type '{head}'.{suggest(head, [FIRED, *program.types])}", value.key_where)
    else:
        subject = program.read_fact(Node(node.document, {head: value}, node.line, node.column), whole=False)
    times = keys["times"].integer("`times`") if "times" in keys else None
    if times is not None and (is_forbidden or times < 1):
        raise keys["times"].error("`times` is an exact count above zero, under `expect`. For none, use `forbid`.")
    return Expectation(subject, is_forbidden, read_ticks(keys, last), times, value.key_where)
