"""Makes the same calls on the engine and on real CLIPS, and compares memory and agenda after every firing.

Within one rule CLIPS breaks ties in another way, so it is made to fire the match that the engine chose.
"""

import re
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import clips

from exgate.symbolic import Engine, load_rules
from exgate.symbolic.clips import MAX_SALIENCE, export_clips
from tests.symbolic.oracles.generator import supporting_types
from tests.symbolic.oracles.lockstep import agree, new_values
from tests.symbolic.oracles.plain_rules import head_of
from tests.symbolic.oracles.reference import MOST_FACTS

SYMBOLS = {"nil": None, "TRUE": True, "FALSE": False}
MOST_DERIVATIONS = 10_000  # CLIPS fires once for every support, and a cross product has very many


class _TooLargeError(Exception):
    pass


def load_clips(program):
    """An environment that holds the exported program, and has been reset."""
    environment = clips.Environment()
    with TemporaryDirectory() as folder:
        (path := Path(folder, "rules.clp")).write_text(export_clips(program), encoding="utf-8")
        environment.load(str(path))
    environment.reset()
    return environment


def _from_clips(value):
    if isinstance(value, tuple):
        return tuple(map(_from_clips, value))
    return SYMBOLS[str(value)] if isinstance(value, clips.Symbol) else value


def _to_clips(values):
    symbols = {id(value): clips.Symbol(name) for name, value in SYMBOLS.items()}
    return {slot: symbols.get(id(value), value) for slot, value in values.items()}


def _module(name):
    return "MAIN" if name == "main" else name


def _row(name, values):
    """Unlike ==, repr tells 1 from 1.0. Zero has no sign in CLIPS."""
    return name, repr([value + 0 if type(value) is float else value for value in values])


def clips_memory(environment):
    """Each fact by its type and values."""
    return {_row(fact.template.name, [_from_clips(value) for _, value in fact]): fact for fact in environment.facts()}


def engine_row(fact):
    return _row(fact._type, fact._asdict().values())


def compare_with_clips(case, quick_start=False):
    """Returns counts of what happened. Raises DisagreementError."""
    lockstep = _Lockstep(case["program"], quick_start)
    try:
        lockstep.read()
        for name, *arguments in case["calls"]:
            if len(lockstep.memory) > MOST_FACTS:
                raise _TooLargeError
            getattr(lockstep, name)(*arguments)
            if name != "run":
                lockstep.read()
            lockstep.counts["calls"] += 1
    except _TooLargeError:
        lockstep.counts["cut short: too large"] += 1
    return lockstep.counts


class _Lockstep:
    def __init__(self, data, quick_start):
        self.data = data
        program = load_rules(data)
        self.engine = Engine(program, record=True, quick_start=quick_start)
        self.clips = load_clips(program)
        self.deriving = {f"{rule['name']}/derive" for rule in data["rules"]}
        self.deriving |= {rule["name"] for rule in data["rules"] if all("derive" in part for part in rule["then"])}
        self.derived = {head_of(part["derive"]) for rule in data["rules"] for part in rule["then"] if "derive" in part}
        self.supporting = supporting_types(data["rules"])
        self.memory = {}
        self.first_indices = {}  # of the facts that were changed by retracting and asserting
        self.fired = set()
        self.derivations = 0
        self.counts = Counter()

    def enter(self, module):
        self.clips.current_module = self.clips.find_module(module)

    def read(self):
        self.enter("MAIN")
        while (first := next(self.clips.activations(), None)) and first.name in self.deriving:
            self.clips.run(1)
            self.derivations += 1
            if self.derivations > MOST_DERIVATIONS:
                raise _TooLargeError
        self.memory = clips_memory(self.clips)
        agree("memory", sorted(map(engine_row, self.engine.facts())), sorted(self.memory))
        for event in self.engine.take_events():
            if getattr(event, "cause", None) == "derived":
                self.counts["derived" if event.new else "lapsed"] += 1
        self.counts["comparisons"] += 1

    def chosen(self, which):
        added = [fact for fact in self.engine.facts() if fact._type not in self.derived]
        return added[which % len(added)] if added else None

    def add(self, written):
        name = head_of(written)
        fact = self.engine.add(name, **written[name])
        self.clips.find_template(name).assert_fact(**_to_clips(fact._asdict()))

    def remove(self, which):
        if fact := self.chosen(which):
            self.memory[engine_row(fact)].retract()
            self.engine.remove(fact)

    def change(self, which, slot, value):
        if fact := self.chosen(which):
            slots = new_values(fact._asdict(), slot, value)
            theirs, changed = self.memory[engine_row(fact)], self.engine.change(fact, **slots)
            if fact._type not in self.supporting:
                theirs.modify_slots(**_to_clips(slots))
            elif changed != fact:
                first_index = self.first_indices.get(theirs.index, theirs.index)
                theirs.retract()
                theirs = self.clips.find_template(fact._type).assert_fact(**_to_clips(changed._asdict()))
                if changed._id == fact._id:
                    self.first_indices[theirs.index] = first_index

    def focus(self, *modules):
        self.engine.focus(*modules)
        self.clips.call("focus", *(clips.Symbol(_module(name)) for name in modules))

    def run(self, most):
        for _ in range(most):
            if not self.fire_one():
                break

    def waiting_in(self, module, ours):
        """CLIPS's agenda, less the matches that have fired and that only CLIPS takes for new."""
        self.enter(module)
        rows = {fact.index: row for row, fact in self.memory.items()}
        waiting = []
        for activation in list(self.clips.activations()):
            indices = [int(index) for index in re.findall(r"f-(\d+)", str(activation))]
            match = (activation.name, [rows[index] for index in indices])
            facts = [rows[i] if rows[i][0] in self.derived else self.first_indices.get(i, i) for i in indices]
            identity = (activation.name, *facts)
            if match not in ours and identity in self.fired:
                activation.delete()
                self.counts["repeats dropped"] += 1
            else:
                waiting.append((match, identity, activation))
        return waiting

    def fire_one(self):
        ours = [(match.rule, [*map(engine_row, match.facts)]) for match in self.engine.agenda()]
        modules = dict.fromkeys(self.focused())
        theirs = [entry for module in modules for entry in self.waiting_in(module, ours)]
        agree("the agenda", sorted(ours), sorted(match for match, _, _ in theirs))
        agree("the order of rules", [rule for rule, _ in ours], [match[0] for match, _, _ in theirs])
        if ours:
            _, identity, activation = next(entry for entry in theirs if entry[0] == ours[0])
            self.fired.add(identity)
            module = next(rule.get("module", "main") for rule in self.data["rules"] if rule["name"] == ours[0][0])
            self.enter(_module(module))
            activation.salience = MAX_SALIENCE
            self.clips.reorder()
        result = self.engine.run(1)
        agree("firings", result.firings, self.clips.run(1))
        self.counts["firings"] += result.firings
        if any("module" in rule for rule in self.data["rules"]):
            self.align_focus()
        self.read()
        return result.firings and not result.halted

    def focused(self):
        return [_module(name) for name in self.engine.modules]

    def align_focus(self):
        """CLIPS leaves an empty module at once, and the engine when it next looks for a match."""
        ours, theirs = self.focused(), [str(name) for name in self.clips.call("get-focus-stack")]
        left = ours[: len(ours) - len(theirs)]
        agree("the focus", ours, left + theirs)
        for module in reversed(left):
            self.clips.call("focus", clips.Symbol(module))
            agree("a module that CLIPS has left", [], list(self.clips.activations()))
