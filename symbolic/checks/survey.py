"""What is known of a whole program, and of what surrounds it, for the checks of each rule to look up."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from exgate.errors import Location
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.terms import Constant, Term, Variable, unconverted

SlotName = tuple[str, str]  # a type, and one of its slots


class Vocabulary(NamedTuple):
    """The only values that mean something in a slot. `lacks` starts a message, as in "the model has no class"."""

    lacks: str
    names: Collection[str]
    hints: Mapping[str, str] = {}
    """What to say of some wrong values."""


class Surroundings(NamedTuple):
    """What lies outside the rules. Unless `is_closed`, facts of any type may come from there."""

    is_closed: bool = False
    supplied: Collection[str] = ()
    """The types of which any fact may come."""
    single: Collection[str] = ()
    """The types that have one fact at a time."""
    facts: Sequence[ir.InitialFact] = ()
    ranges: Mapping[SlotName, tuple[float, float]] = {}
    vocabularies: Mapping[SlotName, Vocabulary] = {}


class Maker(NamedTuple):
    """Something that puts facts in memory, and the constants among their slots."""

    where: Location
    constants: dict[str, Any]
    places: Mapping[str, Location]
    action: ir.Add | ir.Derive | ir.Change | None = None


def constants_of(slots: Mapping[str, Term]) -> dict[str, Any]:
    return {slot: term.value for slot, term in slots.items() if isinstance(term, Constant)}


def variables_in(slots: Mapping[str, Term]) -> Iterator[tuple[str, Variable]]:
    """The slots that hold a variable and nothing more."""
    return ((slot, core) for slot, term in slots.items() if isinstance(core := unconverted(term), Variable))


class Survey:
    """`samples` are the facts that tests give, which show what may come from outside."""

    def __init__(
        self, program: ir.Program, around: Surroundings, samples: Sequence[ir.InitialFact], is_whole: bool
    ) -> None:
        self.program = program
        self.around = around
        self.is_whole = is_whole
        self.patterns = {id(rule): ir.patterns_among(ir.walk(rule.when)) for rule in program.rules}
        self.makers: defaultdict[str, list[Maker]] = defaultdict(list)
        self.keys: set[SlotName] = set()
        """The slots by which some rule joins two patterns."""
        self.spellings: Counter[tuple[str, str, Any]] = Counter()
        self.focused: set[str] = {ir.MAIN}
        for fact in (*program.facts, *around.facts, *(() if around.is_closed else samples)):
            self.makers[fact.type].append(Maker(fact.where, fact.slots, {}))
        for rule in program.rules:
            self._note(rule)
        self.spellings.update(
            (kind, *entry)
            for kind, makers in self.makers.items()
            for maker in makers
            for entry in maker.constants.items()
        )

    def _note(self, rule: ir.Rule) -> None:
        for action in rule.then:
            if isinstance(action, ir.Add | ir.Derive | ir.Change):
                places = {slot: term.where for slot, term in action.slots.items() if term.where.file}
                self.makers[action.type].append(Maker(action.where, constants_of(action.slots), places, action))
            elif isinstance(action, ir.Focus):
                self.focused.update(action.modules)
        uses = defaultdict(list)
        for pattern in self.patterns[id(rule)]:
            self.spellings.update((pattern.type, *entry) for entry in constants_of(pattern.slots).items())
            for slot, variable in variables_in(pattern.slots):
                uses[variable.name].append((pattern.type, slot))
        self.keys.update(slot for slots in uses.values() if len(slots) > 1 for slot in slots)
