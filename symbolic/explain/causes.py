"""Why a fact was in memory, or a rule held: the tree of what it rested on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Protocol

from exgate.symbolic.engine.events import DERIVED, FIRED, Fired
from exgate.symbolic.engine.facts import Fact
from exgate.symbolic.explain.history import History
from exgate.symbolic.explain.matching import Ground, Match, Search, known_slots, value_of, wanted_for
from exgate.symbolic.explain.reasons import Reason
from exgate.symbolic.explain.wording import say_condition, say_fact, say_value, say_variables
from exgate.symbolic.language import program as ir
from exgate.symbolic.language.spelling import counted
from exgate.symbolic.language.terms import show_term

DEPTH = 12
DEEPEST = 100
MOST_LISTED = 5  # matches of an aggregate
MOST_SUPPORTS = 200  # tried for one derived fact


class Intake(Protocol):
    def __call__(self, causes: Causes, reason: Reason, position: int, depth: int) -> Reason:
        """Says more of a fact that came from outside the rules at this position."""


class Causes:
    """Builds one tree, in which each fact is explained once."""

    def __init__(self, program: ir.Program, history: History, intake: Intake | None = None) -> None:
        self.program = program
        self.history = history
        self.rules = {rule.name: rule for rule in program.rules}
        self._intake = intake
        self._search = Search(history.memory(history.position))
        self._makers: dict[str, list[tuple[ir.Rule, ir.Add | ir.Derive | ir.Change]]] = {}
        self._shown: set[Fact] = set()
        self._changes_shown: set[tuple[int, str]] = set()
        self._founded: dict[tuple[Fact, int], tuple[ir.Rule, Match]] = {}
        self._unfounded: set[Fact] = set()

    def search(self, position: int) -> Search:
        self.history.memory(position)
        return self._search

    def makers(self, kind: str) -> list[tuple[ir.Rule, ir.Add | ir.Derive | ir.Change]]:
        if kind not in self._makers:
            self._makers[kind] = [
                (rule, action)
                for rule in self.program.rules
                for action in rule.then
                if isinstance(action, ir.Add | ir.Derive | ir.Change) and action.type == kind
            ]
        return self._makers[kind]

    def fact(self, fact: Fact, position: int, depth: int) -> Reason:
        """`depth` is how many more facts deep the tree may go."""
        reason = Reason(say_fact(fact, self.program), fact=fact)
        if fact in self._shown:
            return replace(reason, text=f"{reason.text} (as above)")
        if depth > 0:
            self._shown.add(fact)
        born, change = self.history.origin(fact, position) or (-1, None)
        tick = self.history.tick_at(born + 1) if change else None
        if change is None or change.cause == DERIVED:
            for moment in (max(self.history.settled_before(position), born + 1), born + 1):
                if support := self._support(fact, moment):
                    rule, match = support
                    note = f"derived by {rule.name}" + (f", since tick {tick}" if change else "")
                    return self._made(reason, note, rule.name, match, moment, depth, tick)
        if change is None:
            return replace(reason, note="older than the history that is kept")
        verb = (
            f"changed ({_changes(change.old, fact)})"
            if change.old
            else "derived"
            if change.cause == DERIVED
            else "added"
        )
        if change.cause == FIRED and (firing := self.history.firing_before(born)):
            moment, fired = firing
            note = f"{verb} by {fired.rule} in tick {tick}"
            if change.old and (fact._id, fired.rule) in self._changes_shown:  # a counter's past would fill the tree
                return replace(reason, note=f"{note}, in the same way as above", rule=fired.rule, tick=tick)
            self._changes_shown.add((fact._id, fired.rule))
            return self._made(reason, note, fired.rule, self.match_of(fired, moment), moment, depth, tick)
        if change.cause == DERIVED:
            return replace(reason, note=f"derived in tick {tick}, by rules that have since been replaced", tick=tick)
        for initial in self.program.facts if tick == 0 else ():
            if (initial.type, initial.slots) == (fact._type, fact._asdict()):
                return replace(reason, note="an initial fact", where=initial.where, tick=tick)
        reason = Reason(reason.text, f"{verb} from outside the rules in tick {tick}", fact=fact, tick=tick)
        return self._intake(self, reason, born + 1, depth) if self._intake else reason

    def _made(
        self, reason: Reason, note: str, name: str, match: Match, position: int, depth: int, tick: int | None
    ) -> Reason:
        where = self.rules[name].where if name in self.rules else None
        return Reason(reason.text, note, self.grounds(match, position, depth - 1), where, reason.fact, name, tick)

    def match_of(self, fired: Fired, position: int) -> Match:
        """The match behind a firing. If its rule has been edited since, only the facts that it matched."""
        if fired.rule in self.rules:
            for match in self.search(position).matches(self.rules[fired.rule].when, {}, fired.bindings):
                if tuple(match.facts) == fired.facts:
                    return match
        return Match(fired.bindings, tuple(Ground(ir.Pattern(fact._type, {}), fact) for fact in fired.facts))

    def _supports(self, fact: Fact, position: int) -> list[tuple[ir.Rule, Match]]:
        values, found = fact._asdict(), []
        for rule, action in self.makers(fact._type):
            if isinstance(action, ir.Derive) and (wanted := wanted_for(action.slots, values)) is not None:
                matches = self.search(position).matches(rule.when, {}, wanted)
                exact = (match for match in matches if known_slots(action.slots, match.bindings) == values)
                found += [(rule, match) for match in islice(exact, MOST_SUPPORTS)]
        if len(found) < 2:
            return found
        return sorted(found, key=lambda support: max((one._id for one in support[1].all_facts()), default=0))

    def _support(self, fact: Fact, position: int, path: tuple[Fact, ...] = ()) -> tuple[ir.Rule, Match] | None:
        """A derivation that leads back to added facts, and not to the fact itself."""
        if not path:
            self._unfounded.clear()
        if (fact, position) not in self._founded and fact not in self._unfounded:
            supports, path = self._supports(fact, position), (*path, fact)
            if len(supports) == len(path) == 1:  # nothing to choose; not noted, since it has not been followed back
                return supports[0]
            for rule, match in supports:
                if len(path) > DEEPEST or all(self._is_founded(one, position, path) for one in match.all_facts()):
                    self._founded[fact, position] = rule, match
                    self._unfounded.clear()  # one of them may rest on this fact
                    break
            else:
                self._unfounded.add(fact)
        return self._founded.get((fact, position))

    def _is_founded(self, fact: Fact, position: int, path: tuple[Fact, ...]) -> bool:
        if fact in path:
            return False
        origin = self.history.origin(fact, position)
        if origin and origin[1].cause != DERIVED:
            return True
        return self._support(fact, position, path) is not None or not self._supports(fact, position)

    def grounds(self, match: Match, position: int, depth: int) -> tuple[Reason, ...]:
        if depth < 0:
            return ()
        if depth == 0:
            return (Reason("... (ask for more depth)"),) if match.grounds else ()
        return tuple(reason for ground in match.grounds for reason in self._ground(ground, match, position, depth))

    def _ground(self, ground: Ground, match: Match, position: int, depth: int) -> Iterator[Reason]:
        condition, bindings = ground.condition, match.bindings
        if ground.fact:
            if ground.fact._type in self.program.types:
                yield self.fact(ground.fact, position, depth)
            return
        text, inner = say_condition(condition, bindings), ground.inner
        match condition:
            case ir.Test():
                values = say_variables(condition.term, bindings)
                text += f" ({values})" if values else ""
            case ir.Let() | ir.Each() | ir.Aggregate():
                text += f" gives ${condition.variable.name} = {say_value(value_of(condition.variable, bindings))}"
            case ir.Best():
                text = f"best by: {', '.join(map(show_term, condition.by))}"
            case ir.Exists() | ir.AnyOf():
                yield from self.grounds(inner[0], position, depth)
                return
            case ir.Temporal():
                shared = {variable.name: bindings[variable.name] for variable in condition.variables}
                inner = list(islice(self.search(position).matches(condition.conditions, {}, shared), 1))
        because = [reason for found in inner[:MOST_LISTED] for reason in self.grounds(found, position, depth)]
        if len(inner) > MOST_LISTED:
            because.append(Reason(f"and {counted(len(inner) - MOST_LISTED, 'other')}"))
        yield Reason(text, because=tuple(because))


def _changes(old: Fact, new: Fact) -> str:
    now = new._asdict()
    return ", ".join([f"{slot} was {say_value(value)}" for slot, value in old._asdict().items() if now[slot] != value])
