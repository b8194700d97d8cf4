"""Puts facts from outside into working memory."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from exgate.errors import InputError
from exgate.symbolic import Engine

FactData: TypeAlias = Mapping[str, Mapping[str, Any]]
"""`{TYPE: {slot: value}}`, as in a rule file."""
Facts: TypeAlias = FactData | Iterable[FactData]

# A new fact of one of these types replaces the one that has the same values in these slots.
KEYS = {"tick": (), "pose": (), "place": ("id",), "cell": ("x", "y")}


def take_in(engine: Engine, facts: Facts) -> None:
    for fact in [facts] if isinstance(facts, Mapping) else facts:
        if not isinstance(fact, Mapping) or not all(isinstance(slots, Mapping) for slots in fact.values()):
            raise InputError(f"give a fact as {{TYPE: {{slot: value}}}}, such as {{'pose': {{'x': 1}}}}, not {fact!r}.")
        for kind, slots in fact.items():
            if kind in KEYS and all(slot in slots for slot in KEYS[kind]):
                _replace(engine, kind, slots)
            elif kind == "result":
                engine.expire(engine.add(kind, **slots), ticks=1)
            else:
                engine.add(kind, **slots)


def _replace(engine: Engine, kind: str, slots: Mapping[str, Any]) -> None:
    """The fact keeps its identity, so a rule fires again only if a slot that it mentions has changed."""
    same = engine.facts(kind, **{slot: slots[slot] for slot in KEYS[kind]})
    if old := next(filter(engine.is_added, same), None):
        declared = engine.program.types[kind].slots.values()
        defaults = {slot.name: slots.get(slot.copies or "", slot.default) for slot in declared if not slot.required}
        engine.change(old, **{**defaults, **slots})
    else:
        engine.add(kind, **slots)
