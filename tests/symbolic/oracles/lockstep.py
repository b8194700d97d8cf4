"""Makes the same calls on the engine and on the reference, and compares them before and after every firing."""

import json
from collections import Counter
from contextlib import suppress
from copy import deepcopy
from functools import partial

from exgate.symbolic import Changed, Engine, Fired, RuleError, load_rules
from tests.symbolic.oracles.generator import VALUES
from tests.symbolic.oracles.naive_matching import UndecidedError
from tests.symbolic.oracles.plain_rules import head_of, value_of
from tests.symbolic.oracles.reference import Reference


class DisagreementError(AssertionError):
    pass


def agree(what, ours, theirs):
    if ours != theirs:
        raise DisagreementError(f"{what}\n  engine: {ours}\n  oracle: {theirs}")


def plain(bindings):
    """The variables that hold values, not facts."""
    return {name: value for name, value in sorted(bindings.items()) if name[0] != "f"}


def new_values(slots, chosen, value):
    """What a `change` call sets: usually one slot, and sometimes all."""
    slots = list(slots)
    slots = slots if chosen % 5 == 0 or not slots else [slots[chosen % len(slots)]]
    return {slot: value_of(VALUES[slot[0]][value % len(VALUES[slot[0]])], {}, is_text=True) for slot in slots}


def _spelled(values):
    """Unlike ==, this tells 1 from 1.0 and from true."""
    return [(value, type(value)) for value in values.values()]


def compare_with_reference(case, quick_start=False):
    """Returns counts of what happened. Raises DisagreementError."""
    lockstep = _Lockstep(case["program"], quick_start)
    try:
        for name, *arguments in case["calls"]:
            getattr(lockstep, name)(*arguments)
            lockstep.counts["calls"] += 1
    except UndecidedError as error:
        lockstep.counts[f"cut short: {error}"] += 1
    return lockstep.counts


def events_of_two_lives(case, quick_start=False):
    """The events of the calls on a new engine, and of the same calls once it is reset."""
    lockstep, lives = _Lockstep(case["program"], quick_start), []
    calls = [call for call in case["calls"] if call[0] not in ("reload", "restore", "reset")]
    for _ in range(2):
        with suppress(UndecidedError):
            for name, *arguments in calls:
                getattr(lockstep, name)(*arguments)
        lives.append(lockstep.events)
        lockstep.events = []
        lockstep.reset()
    return lives


class _Lockstep:
    def __init__(self, program, quick_start):
        self.new_engine = partial(Engine, record=True, quick_start=quick_start)
        self.data = program
        self.program = load_rules(program)
        self.engine = self.new_engine(self.program)
        self.reference = Reference(program, self)
        self.mirror = {}  # the engine's memory by id, kept from its events so that looking does not make it settle
        self.ids = {}  # the engine's id for each age
        self.saved = None
        self.events = []
        self.counts = Counter()

    def replay(self, events):
        self.events += events
        for event in events:
            if isinstance(event, Changed) and (fact := event.new or event.old)._type in self.reference.types:
                agree("the fact that an event replaces", event.old, self.mirror.pop(fact._id, None))
                if event.new:
                    self.mirror[fact._id] = fact
                self.counts["derived" if event.new else "lapsed"] += event.cause == "derived"
                self.counts["expired"] += event.cause == "expired"

    def attempt(self, call, *arguments, **keywords):
        """A call that settles. An error in a condition must be one that the reference meets too."""
        try:
            return call(*arguments, **keywords)
        except RuleError as error:
            self.reference.settle()
            raise DisagreementError(f"only the engine fails: {error}") from error

    def rank(self, name, values):
        found = (key for key, fact in self.mirror.items() if fact._type == name and fact._asdict() == values)
        return next(found, hash(str(values)))

    def keeps(self, fact):
        return self.ids.get(fact.age, self.rank(fact.type, fact.values)) in self.mirror

    def settled(self):
        self.reference.settle()
        ours, theirs = [self.mirror[key] for key in sorted(self.mirror)], self.reference.memory()
        agree(
            "memory", [(f._type, _spelled(f._asdict())) for f in ours], [(f.type, _spelled(f.values)) for f in theirs]
        )
        agree(
            "ids",
            [fact._id for fact in ours],
            [self.ids.setdefault(b.age, a._id) for a, b in zip(ours, theirs, strict=True)],
        )
        self.counts["comparisons"] += 1

    def read(self):
        facts = self.attempt(self.engine.facts)
        self.replay(self.engine.take_events())
        self.settled()
        agree("facts() and the events", facts, [self.mirror[key] for key in sorted(self.mirror)])
        agree("added", [self.engine.is_added(fact) for fact in facts], [fact.added for fact in self.reference.memory()])

    def chosen(self, which):
        """An added fact, as the engine and the reference know it."""
        self.replay(self.engine.take_events())
        if not (added := [fact for fact in self.reference.memory() if fact.added]):
            return None, None
        fact = added[which % len(added)]
        return self.mirror.get(self.rank(fact.type, fact.values)), fact

    def add(self, written):
        name, values = head_of(written), self.reference.row(written, {})
        agree("add", self.engine.add(name, **values)._asdict(), self.reference.add(name, values).values)

    def remove(self, which):
        ours, theirs = self.chosen(which)
        if theirs:
            agree("remove", self.engine.remove(ours), True)
            self.replay(self.engine.take_events())
            self.reference.remove(theirs)

    def change(self, which, slot, value):
        ours, theirs = self.chosen(which)
        if theirs:
            slots = new_values(theirs.values, slot, value)
            changed = self.engine.change(ours, **slots)
            self.replay(self.engine.take_events())
            agree("change", changed._asdict(), self.reference.change(theirs, slots).values)

    def expire(self, which, unit, amount):
        ours, theirs = self.chosen(which)
        if theirs:
            self.engine.expire(ours, **{unit: amount})
            self.reference.expire(theirs, (int(unit == "seconds"), amount))

    def focus(self, *modules):
        if set(modules) <= {rule.get("module", "main") for rule in self.data["rules"]}:
            self.engine.focus(*modules)
            self.reference.focus += reversed(modules)

    def advance(self, seconds):
        self.attempt(self.engine.advance, seconds)
        events = self.engine.take_events()
        end = next(place for place, event in enumerate(events) if not isinstance(event, Changed))
        self.replay(events[:end])
        self.settled()
        self.replay(events[end:])
        self.reference.advance(seconds)

    def run(self, most):
        result = failure = None
        try:
            result = self.engine.run(most)
        except RuleError as error:
            failure = error
        outcomes = []
        events = self.engine.take_events()
        while events:
            if isinstance(event := events.pop(0), Fired):
                self.settled()
                while events and getattr(events[0], "cause", None) == "fired":
                    self.replay([events.pop(0)])
                outcomes.append(self.fire(event.rule, event.bindings, event.facts))
            self.replay([event])
        if failure:
            self.settled()
            agree(f"the outcome of {failure}", "failed", self.fire(failure.rule, failure.bindings))
            self.counts["failed actions"] += 1
        self.counts["firings"] += len(outcomes)
        halted = bool(result and result.halted)
        agree("outcomes", ["fired"] * (len(outcomes) - halted) + ["halted"] * halted, outcomes)
        self.read()
        if result:
            agree("firings", result.firings, len(outcomes))
            if not halted and len(outcomes) < most:
                agree("what is left to fire", [], self.shown(self.reference.candidates()))

    def fire(self, name, bindings, facts=None):
        candidates = self.reference.candidates()
        ours = (name, facts and [fact._id for fact in facts], plain(bindings))
        for (rule, match), theirs in zip(candidates, self.shown(candidates), strict=True):
            if ours == theirs or (not facts and ours[::2] == theirs[::2]):
                return self.reference.fire(rule, match)
        raise DisagreementError(f"the next firing\n  engine: {ours}\n  oracle: {self.shown(candidates)}")

    def shown(self, matches):
        return [(rule.name, [self.ids[age] for age in match.ages], plain(match.bindings)) for rule, match in matches]

    def agenda(self):
        waiting = self.attempt(self.engine.agenda)
        self.read()
        ours = [(match.rule, [fact._id for fact in match.facts], plain(match.bindings)) for match in waiting]
        modules = dict.fromkeys([*reversed(self.reference.focus), "main"])
        theirs = self.shown([match for module in modules for match in self.reference.agenda(module)])
        agree("the agenda's order", [match[:2] for match in ours], [match[:2] for match in theirs])
        agree("the agenda", [], [match for match in theirs if match not in ours])

    def query(self, given):
        self.read()
        theirs = self.reference.query("q", given)
        ours = self.attempt(self.engine.query, "q", **given)
        agree("the query", *(Counter(frozenset(plain(row).items()) for row in rows) for rows in (ours, theirs)))
        self.counts["query answers"] += len(ours)

    def reload(self, rules):
        self.read()
        self.data = self.data | {"rules": rules}
        self.program = load_rules(self.data)
        self.reference.load(self.data)
        self.attempt(self.engine.reload, self.program)
        self.read()

    def save(self):
        self.read()
        self.saved = json.dumps(self.engine.snapshot()), self.copied(self.reference), dict(self.ids)

    def copied(self, reference):
        return deepcopy(reference, {id(self): self})

    def restore(self, which):
        """Into a new engine or the same one, from this moment or an earlier one."""
        if not self.saved or which % 3:
            self.save()
        text, reference, ids = self.saved
        self.reference, self.ids = self.copied(reference), dict(ids)
        self.reference.load(self.data)
        if which % 2:
            self.engine, self.mirror = self.new_engine(self.program), {}
        self.attempt(self.engine.restore, json.loads(text))
        self.read()

    def reset(self):
        self.engine.reset()
        self.reference, self.mirror, self.ids = Reference(self.data, self), {}, {}
