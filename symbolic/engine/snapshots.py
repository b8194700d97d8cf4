"""Working memory as plain data: facts, lifetimes, the clock, the focus, and what each rule has already fired on."""

from __future__ import annotations

import json
from heapq import heapify
from pathlib import Path
from typing import Any

from exgate.errors import InputError, Location
from exgate.symbolic.engine.derivation import DerivedTable
from exgate.symbolic.engine.events import DERIVED, OUTSIDE, as_tuples
from exgate.symbolic.engine.facts import Row
from exgate.symbolic.engine.firing import ActingRule
from exgate.symbolic.engine.network import Network
from exgate.symbolic.engine.tables import Cause, Table
from exgate.symbolic.language.types import HIDDEN

FORMAT, VERSION = "exgate memory", 1

Snapshot = dict[str, Any]


def _fingerprint(rule: ActingRule) -> str:
    from hashlib import sha256  # it takes 4 ms to load

    return sha256(repr((rule.rule.name, rule.rule.when, rule.rule.then)).encode()).hexdigest()[:16]


def _match_key(rule: ActingRule, match: Any) -> list[Any]:
    described = rule.describe(match)
    return [[fact._id for fact in described.facts], *(value for _, value in sorted(described.bindings.items()))]


def take_snapshot(network: Network) -> Snapshot:
    fired = {}
    if not network.overflowed:
        network.settle_strata()
        for rule in network.rules:
            if done := sorted(set(rule.all_matches()) - set(rule.waiting)):
                fired[_fingerprint(rule)] = [_match_key(rule, match) for match in done]
    facts = []
    for table in network.tables.values():
        for identity, row in table.by_id.items() if table.is_logged else ():
            fact = {"id": identity, "type": table.type.name, "slots": dict(zip(table.type.slots, row[1:], strict=True))}
            if deadline := table.deadlines.get(identity):
                fact["expires"] = {deadline[2]: deadline[0]}
            if table.is_added(identity):
                facts.append(fact)
            elif not network.overflowed:
                facts.append(fact | {"derived": True})
    clock = network.clock
    return {
        "format": FORMAT,
        "version": VERSION,
        "clock": {"tick": clock.tick, "seconds": clock.seconds, "last_id": clock.last_id},
        "focus": network.modules[1:],
        "facts": sorted(facts, key=lambda fact: fact["id"]),
        "fired": fired,
    }


def save_snapshot(snapshot: Snapshot, path: Path | str) -> None:
    from exgate.atomic import replacing

    text = json.dumps(snapshot)
    if Path(path).exists():
        with Path(path).open("rb") as file:
            if FORMAT.encode() not in file.read(100):
                raise InputError("this file exists and is not saved memory. Choose another.", Location(str(path)))
    with replacing(path, "w") as file:
        file.write(text)


def log_differences(old: Network, new: Network) -> None:
    """Write the events that lead from one memory to the other."""
    log = new.journal.log
    if (new.clock.tick, new.clock.seconds) != (old.clock.tick, old.clock.seconds):
        log((new.clock, new.clock.tick, new.clock.seconds, None))
    for table, row, cause in _missing_from(new, old):
        log((table, row, None, cause))
    for table, row, cause in _missing_from(old, new):
        log((table, None, row, cause))


def _missing_from(network: Network, other: Network) -> list[tuple[Table, Row, Cause]]:
    """The table, row and cause of each fact of the other network that this one lacks."""
    return [
        (table, row, (OUTSIDE if table.is_added(identity) else DERIVED, None))
        for name, table in other.tables.items()
        if table.is_logged
        for identity, row in table.by_id.items()
        if name not in network.tables or network.tables[name].by_id.get(identity) != row
    ]


def apply_snapshot(network: Network, snapshot: Snapshot) -> None:
    """Fill an empty network. Raises InputError if the data is not saved memory, or an added fact does not fit."""
    if not isinstance(snapshot, dict) or snapshot.get("format") != FORMAT:
        raise InputError("this is not working memory that exgate saved.")
    if snapshot.get("version") != VERSION:
        raise InputError(f"this exgate reads version {VERSION} of saved memory, not {snapshot.get('version')!r}.")
    try:
        clock, saved = network.clock, snapshot["clock"]
        clock.tick, clock.seconds, clock.last_id = int(saved["tick"]), float(saved["seconds"]), int(saved["last_id"])
        network.focus([module for module in reversed(snapshot["focus"]) if module in network.agendas])
        for fact in snapshot["facts"]:
            _restore_fact(network, fact)
        # The rule behind a `recently` fires while memory settles, so it must learn what is old before its turn.
        for rule in sorted(network.rules, key=lambda rule: network.timer_ranks.get(rule.rule.name, network.strata_end)):
            network.settle_strata(network.timer_ranks.get(rule.rule.name, 0))
            if done := {json.dumps(key) for key in snapshot["fired"].get(_fingerprint(rule), ())}:
                rule.sweep()
                rule.waiting[:] = [match for match in rule.waiting if json.dumps(_match_key(rule, match)) not in done]
                heapify(rule.waiting)
        network.settle_strata()
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"the saved memory is damaged: {type(error).__name__}: {error}.") from None
    network.derived = 0


def _restore_fact(network: Network, fact: dict[str, Any]) -> None:
    name, identity, is_derived = fact["type"], int(fact["id"]), fact.get("derived", False)
    table = network.tables.get(name)
    try:
        if table is None:
            raise ValueError(f"there is no type '{name}'.")
        values = table.type.accept(as_slots := {slot: as_tuples(value) for slot, value in fact["slots"].items()})
    except ValueError as error:
        if is_derived or name.startswith(HIDDEN):  # only the rules that made it had a use for it
            return
        raise InputError(f"a fact in memory does not fit these rules: {error} Nothing was changed.") from None
    if (is_derived and not isinstance(table, DerivedTable)) or values in table.by_values:
        return
    if identity in table.by_id or identity > network.clock.last_id:
        raise ValueError(f"{name} {as_slots} has a wrong id")
    row = (identity, *values)
    table.store([values], [row])
    table.announce([row])
    if isinstance(table, DerivedTable):
        if is_derived:
            table.reconsider(values)
        else:
            table.mark_added(row)
    for unit, moment in fact.get("expires", {}).items():
        network.clock.expire_at(table, identity, unit, moment + 0)
