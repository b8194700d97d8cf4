"""Rewrites `held` and `recently` as ordinary conditions over facts that expire, and the rules that add those facts."""

from __future__ import annotations

from typing import NamedTuple
from zlib import crc32

from exgate.symbolic.language import program as ir
from exgate.symbolic.language.expressions import CLOCK
from exgate.symbolic.language.terms import Constant, Operation, Term, Variable
from exgate.symbolic.language.types import BOOL, FACT, HIDDEN, INT, FactType, Slot

AT_ONCE = f"{HIDDEN}at once"  # the module of rules that fire as part of settling
AT_TICK_END = f"{HIDDEN}at the end of a tick"


class Timer(NamedTuple):
    """`conditions` hold when the temporal condition does. `types` hold its record, which `rules` keep."""

    conditions: list[ir.Condition]
    types: list[FactType]
    rules: list[ir.Rule]


def timer_for(temporal: ir.Temporal) -> Timer:
    # Named by content, so that the record outlives a reload and rules with the same condition share it.
    name = f"{crc32(repr(temporal).encode()):08x}"
    return _recently(temporal, name) if temporal.times else _held(temporal, name)


def _record(name: str, variables: list[Variable]) -> tuple[FactType, dict[str, Term]]:
    slots = {variable.name: Slot(variable.name, variable.type) for variable in variables}
    return FactType(HIDDEN + name, slots), {variable.name: variable for variable in variables}


def _held(held: ir.Temporal, name: str) -> Timer:
    began, slots = _record(f"held {name}", held.variables)
    young, _ = _record(f"not yet held {name}", held.variables)
    where, fact = held.where, Variable(f"{HIDDEN}record", FACT)
    holds = ir.AnyOf([held.conditions], held.variables, where=where)
    has_begun = ir.Pattern(began.name, slots, where=where)
    start = ir.Rule(
        f"{began.name} starts",
        [holds, ir.Not([has_begun], where=where)],
        [ir.Add(began.name, slots), ir.Add(young.name, slots, held.duration)],
        module=AT_TICK_END,
    )
    stop = ir.Rule(
        f"{began.name} stops",
        [ir.Pattern(began.name, slots, fact, where=where), ir.Not(held.conditions, where=where)],
        [ir.Remove(fact, began.name)],
        module=AT_TICK_END,
    )
    is_young = ir.Pattern(young.name, slots, where=where)
    return Timer([holds, has_begun, ir.Not([is_young], where=where)], [began, young], [start, stop])


def _recently(recently: ir.Temporal, name: str) -> Timer:
    seen, slots = _record(f"recently {name}", [*recently.variables, Variable(CLOCK, INT)])
    where, count = recently.where, Variable(f"{HIDDEN}times", INT)
    any_tick = ir.Pattern(seen.name, {slot: term for slot, term in slots.items() if slot != CLOCK}, where=where)
    enough = Operation(">=", (count, Constant(recently.times, INT)), BOOL, "({0} >= {1})")
    note = ir.Rule(seen.name, recently.conditions, [ir.Add(seen.name, slots, recently.duration)], module=AT_ONCE)
    counted = ir.Aggregate("count", [any_tick], None, count, where=where)
    return Timer([any_tick, counted, ir.Test(enough, where=where)], [seen], [note])
