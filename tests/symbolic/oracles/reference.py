"""The rule language as docs/rules.md states it, with nothing incremental and nothing imported from the engine.

It reads rules as plain data, tries every fact against every pattern from top to bottom, and derives every derived fact
anew each time memory settles.
"""

import ast
import math
import re
import statistics
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from typing import NamedTuple

MOST_FACTS = 70
MOST_STEPS = 150_000
KEYWORDS = ("test", "let", "each", "not", "exists", "any", "forall", "count", "best", "held", "recently")
FOLDS = {
    "sum": lambda values: (math.fsum if float in map(type, values) else sum)(values),
    "min": min,
    "max": max,
    "mean": lambda values: float(statistics.mean(values)),
    "collect": lambda values: tuple(sorted(values)),
}
NAMES = {
    **{function.__name__: function for function in (abs, min, max, round, int, float, str, len, sum)},
    **{function.__name__: function for function in (math.floor, math.ceil, math.sqrt, str.upper, str.startswith)},
    "sorted": FOLDS["collect"],
    "true": True,
    "false": False,
    "null": None,
}
FAILURES = (ArithmeticError, LookupError, TypeError, ValueError)


class UndecidedError(Exception):
    """The case has outgrown this matcher, or a condition fails, which an engine may notice at any time."""


@dataclass(eq=False)
class Fact:
    type: str
    values: dict
    age: tuple
    added: bool = False
    derived: bool = False
    expiry: tuple | None = None
    edits: dict = field(default_factory=dict)  # how often each slot has changed


class Match(NamedTuple):
    bindings: dict
    identity: tuple = ()  # a match is new when this differs
    facts: tuple = ()

    @property
    def ages(self):
        return [fact.age for fact in self.facts]


class _Dialect(ast.NodeTransformer):
    def visit_List(self, node):
        return ast.Tuple(self.generic_visit(node).elts, ast.Load())

    def visit_Attribute(self, node):
        return ast.parse(f"{node.value.id}.values[{node.attr!r}]", mode="eval").body


@cache
def _compiled(text):
    tree = _Dialect().visit(ast.parse(text.replace("$", ""), mode="eval"))
    return compile(ast.fix_missing_locations(tree), "<reference>", "eval")


def value_of(written, bindings, is_text=False):
    if isinstance(written, list):
        return tuple(value_of(item, bindings) for item in written)
    if not isinstance(written, str) or (is_text and "$" not in written):
        return written
    return eval(_compiled(written), NAMES, bindings)


def listed(conditions):
    return conditions if isinstance(conditions, list) else [conditions]


def head_of(condition):
    return next(iter(condition))


def inside(condition):
    """The lists of conditions directly inside one."""
    head = head_of(condition)
    if head == "any":
        return [listed(branch) for branch in condition["any"]]
    keys = ("not", "exists", "forall", "holds", "count", "over", "best", "held", "recently")
    return [listed(condition[key]) for key in keys if key in condition]


def variables_in(data):
    return re.findall(r"\$(\w+)", str(data))


def bound_by(conditions):
    """The variables that have a value after these conditions, apart from those of `held` and `recently`."""
    names = set()
    for condition in conditions:
        head = head_of(condition)
        if head == "any":
            names |= set.intersection(*map(bound_by, inside(condition)))
        elif head == "best":
            names |= bound_by(*inside(condition))
        elif head in ("let", "each"):
            names.update(variables_in(list(condition["let"]) if head == "let" else condition["each"]))
        elif head not in KEYWORDS and head not in FOLDS:
            names.update(value[1:] for value in condition[head].values() if re.fullmatch(r"\$\w+", str(value)))
        names.update(variables_in(condition.get("as")))
    return names


def walk(conditions, negated=False):
    """Each condition at any depth, and whether it is under a negation or an aggregate."""
    for condition in conditions:
        yield condition, negated
        for branch in inside(condition):
            yield from walk(branch, negated or head_of(condition) not in ("exists", "any", "held"))


class Rule:
    """A rule or query, and what the engine must remember about it."""

    def __init__(self, data):
        self.data = data
        self.name = data["name"]
        self.when = data.get("when", [])
        self.derives = [action["derive"] for action in data.get("then", []) if "derive" in action]
        self.actions, changes = [], {}
        for action in data.get("then", []):
            if "change" in action:
                ((fact, slots),) = action["change"].items()
                if fact not in changes:
                    self.actions.append({"change": {fact: changes.setdefault(fact, {})}})
                changes[fact].update(slots)
            elif "derive" not in action:
                self.actions.append(action)
        self.slots_read = set(re.findall(r"\$(\w+)\.(\w+)", str(data)))
        self.fired = set()
        self.timers = [Timer(part, data) for part, _ in walk(self.when) if head_of(part) in ("held", "recently")]


class Timer:
    def __init__(self, condition, rule):
        self.condition = condition
        (self.conditions,) = inside(condition)
        everywhere = variables_in(rule) + list(rule.get("given", ()))
        own = variables_in(self.conditions)
        self.shared = sorted({name for name in own if everywhere.count(name) > own.count(name)})
        self.moments = []  # (clock, values): they held at the end of that tick, or a new match appeared in it
        self.seen = set()


def _length(duration, bindings):
    """Which hand of the clock, and how much of it."""
    if isinstance(duration, str) and duration.endswith("s"):
        return 1, float(duration[:-1])
    if (ticks := value_of(duration, bindings)) <= 0:
        raise ValueError("a duration must be above zero")
    return 0, ticks


class Reference:
    """Two things that the docs leave open are taken from `engine`.

    `rank(type, values)` orders the facts derived in one step. `keeps(fact)` says whether a fact that is removed
    while its support may be changing stays, under its old age, until memory settles.
    """

    def __init__(self, program, engine):
        self.engine = engine
        self.is_settled = False
        self.types = program["types"]
        self.facts = {name: [] for name in self.types}
        self.clock = (0, 0.0)
        self.tick_ends = []
        self.focus = []
        self.rules = []
        self.steps = 0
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

    # Matching

    def matches(self, rule, conditions, bindings):
        found = [Match(bindings)]
        for condition in conditions:
            found = [
                Match(match.bindings | more.bindings, match.identity + more.identity, match.facts + more.facts)
                for match in found
                for more in self.extensions(rule, condition, match.bindings)
            ]
        return found

    def extensions(self, rule, condition, bindings):
        """The ways in which one condition holds."""
        head = head_of(condition)
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise UndecidedError("too large")
        if head in self.types:
            return self.pattern(rule, head, condition, bindings)
        body, named = condition[head], condition.get("as", "$")[1:]
        if head == "test":
            return [Match({})] * value_of(body, bindings)
        if head == "let":
            return [Match({name[1:]: value_of(written, bindings) for name, written in body.items()})]
        if head == "each":
            return [Match({body[1:]: item}, (item,)) for item in dict.fromkeys(value_of(condition["in"], bindings))]
        if head in ("held", "recently"):
            return self.timed(rule, next(timer for timer in rule.timers if timer.condition is condition), bindings)
        branches = inside(condition)
        if head == "any":
            names = sorted(set.intersection(*map(bound_by, branches)) - set(bindings))
            found = [match for branch in branches for match in self.matches(rule, branch, bindings)]
            rows = {tuple(match.bindings[name] for name in names) for match in found}
            return [Match(dict(zip(names, row, strict=True)), (row,)) for row in rows]
        found = self.matches(rule, branches[0], bindings)
        if head in ("not", "exists"):
            return [Match({})] * (bool(found) == (head == "exists"))
        if head == "forall":
            return [Match({})] * (0 not in [len(self.matches(rule, branches[1], match.bindings)) for match in found])
        if head == "best":
            found.sort(key=lambda match: match.ages)
            winners = found and [max(found, key=lambda match: value_of(condition["by"], match.bindings))]
            return [Match(match.bindings, (self.spelled(rule, match.bindings, bindings),)) for match in winners]
        if not found and head in ("min", "max", "mean"):
            return []
        value = len(found) if head == "count" else FOLDS[head]([value_of(body, match.bindings) for match in found])
        return [Match({named: value}, (value,))]

    @staticmethod
    def spelled(rule, bindings, outer):
        """The value of a `best`: that of each variable that it binds, and of each slot that is read from one."""
        own = {name: value for name, value in bindings.items() if name not in outer}
        slots = [own[name].values[slot] for name, slot in sorted(rule.slots_read) if name in own]
        return (*(getattr(own[name], "age", own[name]) for name in sorted(own)), *slots)

    def pattern(self, rule, name, condition, bindings):
        binds, known, late = {}, {}, {}
        for slot, written in condition[name].items():
            used = _variables(written) if isinstance(written, str) else ()
            if all(variable in bindings for variable in used):
                known[slot] = value_of(written, bindings, self.types[name][slot]["type"] == "str")
            elif written == f"${used[0]}" and used[0] not in binds:
                binds[used[0]] = slot
            else:
                late[slot] = written
        named = condition.get("as", "$")[1:]
        mentioned = [*condition[name], *sorted(slot for owner, slot in rule.slots_read if owner == named)]
        found = []
        self.steps += len(self.facts[name])
        for fact in self.facts[name]:
            if not known.items() <= fact.values.items():
                continue
            more = {variable: fact.values[slot] for variable, slot in binds.items()}
            if all(fact.values[slot] == value_of(written, bindings | more) for slot, written in late.items()):
                identity = (fact.age, *[fact.edits.get(slot, 0) for slot in mentioned])
                found.append(Match(more | {named: fact} if named else more, (identity,), (fact,)))
        return found

    # Time

    def holding(self, rule, timer):
        """The values of the shared variables, for each match inside a `held` or `recently`."""
        found = self.matches(rule, timer.conditions, {})
        return {match.identity: tuple(match.bindings[name] for name in timer.shared) for match in found}

    def timed(self, rule, timer, bindings):
        hand, length = _length(timer.condition.get("for") or timer.condition["within"], {})
        if "held" in timer.condition:
            starts = [clock for clock in self.tick_ends if self.clock[hand] - clock[hand] >= length]
            needed = [clock for clock in self.tick_ends if starts and clock >= starts[-1]]
            rows = set(self.holding(rule, timer).values())
            rows = [row for row in rows if needed and all((clock, row) in timer.moments for clock in needed)]
        else:
            recent = [row for clock, row in set(timer.moments) if self.clock[hand] - clock[hand] < length]
            rows = [row for row in set(recent) if recent.count(row) >= timer.condition["times"]]
        found = [Match(dict(zip(timer.shared, row, strict=True)), (row,)) for row in rows]
        return [m for m in found if all(bindings.get(name, value) == value for name, value in m.bindings.items())]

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
            lifetime = _length(action["for"], bindings) if "for" in action else None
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


_variables = cache(variables_in)
