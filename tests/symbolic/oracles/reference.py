"""The rule language as docs/rules.md states it, with nothing incremental and nothing imported from the engine.

It derives every derived fact anew each time memory settles.
"""

from dataclasses import dataclass, field
from itertools import count

from tests.symbolic.oracles.naive_matching import NaiveMatcher, UndecidedError
from tests.symbolic.oracles.plain_rules import Rule, head_of, length_of, listed, value_of, walk

MOST_FACTS = 70
FAILURES = (ArithmeticError, LookupError, TypeError, ValueError)


@dataclass(eq=False)
class Fact:
    type: str
    values: dict
    age: tuple
    added: bool = False
    derived: bool = False
    expiry: tuple | None = None
    edits: dict = field(default_factory=dict)  # how often each slot has changed


class Reference(NaiveMatcher):
    """Two things that the docs leave open are taken from `engine`.

    `rank(type, values)` orders the facts derived in one step. `keeps(fact)` says whether a fact that is removed
    while its support may be changing stays, under its old age, until memory settles.
    """

    def __init__(self, program, engine):
        super().__init__(program["types"])
        self.engine = engine
        self.is_settled = False
        self.focus = []
        self.rules = []
        self.births = 0
        self.load(program)
        for fact in program.get("facts", []):
            self.add(head_of(fact), self.row(fact, {}))

    def load(self, program):
        old, self.is_settled = {rule.name: rule for rule in self.rules}, False
        self.rules = []
        for data in program["rules"]:
            rule = old.get(data["name"])
            if not rule or (rule.when, rule.data["then"]) != (data.get("when", []), data["then"]):
                rule = Rule(data)
            rule.data = data
            self.rules.append(rule)
        self.focus = [
            name
            for name in self.focus
            if any(r.get("module", "main") == name for r in program["rules"]) or name == "main"
        ]
        self.queries = {data["name"]: Rule(data) for data in program.get("queries", [])}
        self.levels = dict.fromkeys(self.types, 0)
        for _ in self.types:
            for rule in self.rules:
                needs = [self.levels[head_of(c)] + below for c, below in walk(rule.when) if head_of(c) in self.types]
                for name in map(head_of, rule.derives):
                    self.levels[name] = max([self.levels[name], *needs])

    # Memory

    def memory(self):
        return sorted((fact for facts in self.facts.values() for fact in facts), key=lambda fact: fact.age)

    def find(self, name, values):
        return next((fact for fact in self.facts[name] if fact.values == values), None)

    def stored(self, name, slots, bindings):
        values = {}
        for slot, written in slots.items():
            declared = self.types[name][slot]
            value = value_of(written, bindings, declared["type"] == "str")
            if value is None and declared.get("default", 0) is not None:
                raise ValueError("this slot cannot be null")
            values[slot] = float(value) if declared["type"] == "float" and value is not None else value
        return values

    def row(self, fact, bindings):
        name = head_of(fact)
        given = self.stored(name, fact[name], bindings)
        return {slot: given.get(slot, declared.get("default")) for slot, declared in self.types[name].items()}

    def add(self, name, values, lifetime=None):
        if not (fact := self.find(name, values)):
            self.births += 1
            self.facts[name].append(fact := Fact(name, values, (self.births, 0)))
        fact.added, self.is_settled = True, False
        self.expire(fact, lifetime)
        return fact

    def expire(self, fact, lifetime):
        fact.expiry = lifetime and (lifetime[0], self.clock[lifetime[0]] + lifetime[1])

    def remove(self, fact):
        if not fact.added:
            return
        is_derivable = any(head_of(written) == fact.type for rule in self.rules for written in rule.derives)
        if not (fact.derived if self.is_settled or not is_derivable else self.engine.keeps(fact)):
            self.facts[fact.type].remove(fact)
        fact.added, fact.expiry, self.is_settled = False, None, False

    def change(self, fact, slots):
        values = fact.values | slots
        if not fact.added or values == fact.values:
            return fact
        if equal := self.find(fact.type, values):
            equal.added, equal.expiry = True, equal.expiry if equal.added else fact.expiry
            self.remove(fact)
            return equal
        fact.derived = self.is_settled = False
        for slot, value in slots.items():
            fact.edits[slot] = fact.edits.get(slot, 0) + (value != fact.values[slot])
        fact.values = values
        return fact

    # Time

    def timers(self, keyword):
        return [(rule, timer) for rule in self.rules for timer in rule.timers if keyword in timer.condition]

    def advance(self, seconds):
        """Memory must have settled."""
        for rule, timer in self.timers("held"):
            timer.moments += [(self.clock, row) for row in self.holding(rule, timer).values()]
        self.tick_ends.append(self.clock)
        self.is_settled = False
        self.clock = (self.clock[0] + 1, self.clock[1] + seconds)
        for fact in self.memory():
            if fact.expiry and self.clock[fact.expiry[0]] >= fact.expiry[1]:
                self.remove(fact)

    # Settling and firing

    def settle(self):
        if self.is_settled:
            return
        before, self.births = self.facts, self.births + 1
        self.facts = {name: [fact for fact in facts if fact.added] for name, facts in before.items()}
        for facts in before.values():
            for fact in facts:
                fact.derived = False
        try:
            for level in count():
                self.note_new_matches(level)
                if level > max(self.levels.values()):
                    break
                while self.derive(level, before):
                    pass
            self.waiting = {rule: self.matches(rule, rule.when, {}) for rule in self.rules if rule.actions}
            for rule, timer in self.timers("held"):
                self.holding(rule, timer)
        except FAILURES as error:
            raise UndecidedError("a condition fails") from error
        for rule, found in self.waiting.items():
            rule.fired &= {match.identity for match in found}
        self.is_settled = True

    def note_new_matches(self, level):
        """For each `recently` whose types are complete below this level, inner ones first."""
        for rule, timer in reversed(self.timers("recently")):
            read = [head_of(condition) for condition, _ in walk(timer.conditions)]
            if level == 1 + max(self.levels[name] for name in read if name in self.types):
                holding = self.holding(rule, timer)
                timer.moments += [(self.clock, row) for identity, row in holding.items() if identity not in timer.seen]
                timer.seen = set(holding)

    def derive(self, level, before):
        """One round. Returns whether it found a new fact."""
        grew = False
        for rule in self.rules:
            wanted = [fact for fact in rule.derives if self.levels[head_of(fact)] == level]
            for match in self.matches(rule, rule.when, {}) if wanted else ():
                for written in wanted:
                    name, values = head_of(written), self.row(written, match.bindings)
                    if not (fact := self.find(name, values)):
                        old = [fact for fact in before[name] if fact.values == values]
                        fact = old[0] if old else Fact(name, values, (self.births, self.engine.rank(name, values)))
                        self.facts[name].append(fact)
                        grew = True
                    fact.derived = True
        if sum(map(len, self.facts.values())) > MOST_FACTS:
            raise UndecidedError("too large")
        return grew

    def agenda(self, module):
        """(rule, match) in firing order. Matches of one rule on the same facts may come in any order."""
        rules = [rule for rule in self.waiting if rule.data.get("module", "main") == module]
        return [
            (rule, match)
            for rule in sorted(rules, key=lambda rule: -rule.data.get("priority", 0))
            for match in sorted(self.waiting[rule], key=lambda match: match.ages)
            if match.identity not in rule.fired
        ]

    def candidates(self):
        """The matches that may fire next."""
        while self.focus and not self.agenda(self.focus[-1]):
            self.focus.pop()
        agenda = self.agenda(self.focus[-1] if self.focus else "main")
        return [(rule, match) for rule, match in agenda if (rule, match.ages) == (agenda[0][0], agenda[0][1].ages)]

    def fire(self, rule, match):
        """Returns `fired`, `halted`, or `failed` when an action cannot be carried out."""
        rule.fired.add(match.identity)
        bindings = match.bindings | {"now": lambda: self.clock[0]}
        try:
            steps = [self.prepare(action, bindings) for action in rule.actions if action != "halt"]
        except FAILURES:
            return "failed"
        for step, *arguments in steps:
            step(*arguments)
        return "halted" if "halt" in rule.actions else "fired"

    def prepare(self, action, bindings):
        if "add" in action:
            lifetime = length_of(action["for"], bindings) if "for" in action else None
            return self.add, head_of(action["add"]), self.row(action["add"], bindings), lifetime
        if "focus" in action:
            return self.focus.extend, reversed(listed(action["focus"]))
        name = action.get("remove") or head_of(action["change"])
        if not (fact := bindings[name[1:]]).added:
            raise ValueError("the fact is only derived")
        if "remove" in action:
            return self.remove, fact
        return self.change, fact, self.stored(fact.type, action["change"][name], bindings)

    def query(self, name, given):
        try:
            return [match.bindings for match in self.matches(self.queries[name], self.queries[name].when, given)]
        except FAILURES as error:
            raise UndecidedError("a condition fails") from error
