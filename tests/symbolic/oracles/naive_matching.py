"""Tries every fact against every pattern, from top to bottom."""

from functools import cache
from typing import NamedTuple

from tests.symbolic.oracles.plain_rules import FOLDS, bound_by, head_of, inside, length_of, value_of, variables_in

MOST_STEPS = 150_000
_variables = cache(variables_in)


class UndecidedError(Exception):
    """The case has outgrown this matcher, or a condition fails, which an engine may notice at any time."""


class Match(NamedTuple):
    bindings: dict
    identity: tuple = ()  # a match is new when this differs
    facts: tuple = ()

    @property
    def ages(self):
        return [fact.age for fact in self.facts]


class NaiveMatcher:
    def __init__(self, types):
        self.types = types
        self.facts = {name: [] for name in types}
        self.clock = (0, 0.0)
        self.tick_ends = []
        self.steps = 0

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

    def holding(self, rule, timer):
        """The values of the shared variables, for each match inside a `held` or `recently`."""
        found = self.matches(rule, timer.conditions, {})
        return {match.identity: tuple(match.bindings[name] for name in timer.shared) for match in found}

    def timed(self, rule, timer, bindings):
        hand, length = length_of(timer.condition.get("for") or timer.condition["within"], {})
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
