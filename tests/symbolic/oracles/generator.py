"""Seeded random programs, as the plain data of a rule file, and random calls to make on their engines.

Values come from small ranges, so that patterns often match, and stored values wrap around, so that derivation ends.
The first letter of a slot or variable gives its kind.
"""

import random
from copy import deepcopy

from tests.symbolic.oracles.plain_rules import head_of, variables_in, walk

KINDS = {"i": "int", "x": "float", "s": "str", "b": "bool", "n": "int", "l": ["int"]}  # n may be null; f is a fact
VALUES = {
    "i": [0, 1, 2],
    "x": [0.0, 1.0, 0.5, 2.0, 0.1],
    "s": ["a", "b", 'q"\\'],
    "b": [True, False],
    "n": [None, 0, 1],
    "l": [[], [1], [0, 2], [1, 1], [2, 0]],
}
CONDITIONS = {"pattern": 30, "test": 8, "let": 3, "guarded": 3, "not": 8, "exists": 4, "any": 4, "forall": 3}
OWN_CONDITIONS = {"each": 2, "aggregate": 7, "best": 3, "held": 3, "recently": 3}  # CLIPS has none of these
CALLS = {"add": 30, "remove": 13, "change": 16, "run": 22, "focus": 2, "read": 5}
OWN_CALLS = {"advance": 14, "expire": 2, "query": 3, "reload": 2, "save": 1, "restore": 2, "reset": 0.5, "agenda": 2}
MODULES = ["main", "one", "two"]


def generate(seed, *, for_clips=False):
    """{"program": ..., "calls": ...}. `for_clips` keeps to what CLIPS does in the same way."""
    return _Generator(seed, for_clips).case()


def supporting_types(rules):
    """The types that deriving rules read.

    CLIPS must not modify their facts. It loses a modified fact, and can crash, when the fact before it in its list
    loses its logical support in the same step.
    """
    deriving = [rule for rule in rules if any("derive" in action for action in rule["then"])]
    return {head_of(condition) for rule in deriving for condition, _ in walk(rule["when"])}


class _Generator:
    def __init__(self, seed, for_clips):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.for_clips = for_clips
        self.count = 0
        # Each program leaves some features out, so that the others meet more often.
        self.weights = self.thinned(CONDITIONS | ({} if for_clips else OWN_CONDITIONS), keep=["pattern"])
        # The engine fires some plain rules in batches.
        self.is_plain = self.chance(0.2)
        if self.is_plain:
            self.weights = {"pattern": 30, "test": 4, "not": 10} | ({} if for_clips else {"aggregate": 5})
        kinds = "iiii" + "".join(kind for kind in "xsbnl" if self.chance(0.4))
        self.types = {f"t{number}": self.slots(kinds) for number in range(self.random.randint(2, 4))}
        # Types of one level may derive each other. Only lower levels can be negated or aggregated.
        self.levels = {
            name: number if for_clips else self.random.randint(0, 2) for number, name in enumerate(self.types)
        }
        self.modules = MODULES if self.chance(0.25) else []
        self.deriving = (
            0
            if (for_clips and self.modules) or (self.is_plain and self.chance(0.6))
            else self.pick([0, 0.4, 0.6, 0.6, 0.8])
        )
        self.derived = [name for name in list(self.types)[1:] if self.chance(0.6)] or ["t1"]
        self.derived *= bool(self.deriving)
        if not for_clips and self.chance(0.5):  # everything derived may then be recursive, and negate the rest
            self.levels = {name: int(name in self.derived) for name in self.types}
        self.added = [name for name in self.types if not for_clips or name not in self.derived]

    def chance(self, probability):
        return self.random.random() < probability

    def thinned(self, weights, keep):
        return {name: weight for name, weight in weights.items() if name in keep or self.chance(0.7)}

    def weighted(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def some(self, low, high):
        return range(self.random.randint(low, high))

    def slots(self, kinds):
        slots = {}
        for number in range(self.pick([0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 3])):
            kind = self.pick(kinds)
            slots[f"{kind}{number}"] = {"type": KINDS[kind]}
            if kind == "n" or (kind != "l" and self.chance(0.2)):
                slots[f"{kind}{number}"]["default"] = VALUES[kind][0]
        return slots

    def fact(self):
        name = self.pick(self.added)
        return {name: {slot: self.pick(VALUES[slot[0]]) for slot in self.types[name]}}

    def case(self):
        rules = [self.rule(f"r{number}") for number in self.some(3, 6)]
        modules = {rule.get("module", "main") for rule in rules}
        for rule in rules:
            if self.modules and self.chance(0.4) and any("derive" not in action for action in rule["then"]):
                rule["then"].append({"focus": [self.pick(sorted(modules)) for _ in self.some(1, 2)]})
        for rule in rules if self.for_clips else ():
            unsafe = [part.get("as") for part in rule["when"] if head_of(part) in supporting_types(rules)]
            for place, action in enumerate(rule["then"]):
                if "change" in action and head_of(action["change"]) in unsafe:
                    rule["then"][place] = {"remove": head_of(action["change"])}
        program = {"types": self.types, "facts": [self.fact() for _ in self.some(4, 12)], "rules": rules}
        if not self.for_clips and self.chance(0.3):
            scope = {"$i0": None}
            program["queries"] = [{"name": "q", "given": {"i0": "int"}, "when": self.conditions(scope, timed=False)}]
        weights = self.thinned(CALLS | ({} if self.for_clips else OWN_CALLS), keep=["add", "run", "advance"])
        if self.is_plain and not self.for_clips:
            weights["expire"] = 15
        if not self.modules:
            weights.pop("focus", None)
        if "queries" not in program:
            weights.pop("query", None)
        calls = [self.call(self.weighted(weights), program, sorted(modules)) for _ in self.some(12, 30)]
        return {"program": program, "calls": [*calls, ["run", 8]]}

    def call(self, name, program, modules):
        """A fact is given as a number, which counts round the added facts of the moment."""
        which = self.random.randrange(1000)
        match name:
            case "add":
                return [name, self.fact()]
            case "remove" | "restore":
                return [name, which]
            case "change":
                return [name, which, self.random.randrange(1000), self.random.randrange(1000)]
            case "expire":
                return [name, which, *self.pick([("ticks", 1), ("ticks", 2), ("seconds", 1.5)])]
            case "run":
                return [name, self.pick([1, 1, 2, 4, 8] + [12, 12] * self.is_plain)]
            case "advance":
                return [name, self.pick([0.0, 0.5, 1.0, 1.0])]
            case "focus":
                return [name, *(self.pick(modules) for _ in self.some(1, 2))]
            case "query":
                return [name, {"i0": self.pick(VALUES["i"])}]
            case "reload":
                return [name, self.edited(program["rules"])]
        return [name]

    def edited(self, rules):
        rules = deepcopy(rules)
        rule = self.pick(rules)
        if self.chance(0.3):
            self.random.shuffle(rules)
        if self.chance(0.3):
            rule["priority"] = 2
        if self.chance(0.5) and "module" not in rule:
            rules[rules.index(rule)] = self.rule(rule["name"])
        return rules

    # Rules. A scope maps each variable that has a value to the type of its fact, or to None.

    def rule(self, name):
        derived = self.pick(self.derived) if self.derived and self.chance(self.deriving) else None
        fires = not derived or self.chance(0.15)
        top = self.levels[derived] if derived else 9
        scope = {}
        self.fires = fires
        when = self.conditions(scope, below=(top + (not self.for_clips), top), most=self.pick([2, 3, 4]))
        if self.chance(0.02):
            when, scope = [], {}
        then = [self.action(scope) for _ in range(self.pick([1, 1, 1, 2, 2, 3]) * fires)]
        if not derived and "add" in then[0] and self.chance(0.25):  # add it unless one like it is there
            ((added, slots),) = then[0]["add"].items()
            alike = {slot: value for slot, value in slots.items() if value in list(scope) and self.chance(0.7)}
            when.append({"not": {added: alike}})
        if derived:
            peers = [name for name in self.derived if self.levels[name] >= top]
            types = [derived, *[self.pick(peers)] * self.chance(0.15)]
            then += [{"derive": {name: self.values(name, scope, risky=False)}} for name in types]
        rule = {"name": name, "when": when, "then": then}
        if self.chance(0.3):
            rule["priority"] = self.pick([-1, 1, 1, 2.5])
        if self.modules and self.chance(0.5):
            rule["module"] = self.pick(self.modules)
        return rule

    def action(self, scope):
        facts = [name for name, owner in scope.items() if owner in self.added]
        if facts and self.chance(0.7):
            fact = self.pick(facts)
            if self.for_clips:  # it cannot modify a fact that the same firing has retracted or merged
                scope.update({name: "spent" for name in facts if scope[name] == scope[fact] and name != fact})
            values = self.values(scope[fact], scope, whole=False)
            if self.for_clips:
                scope[fact] = "spent"
            return {"change": {fact: values}} if values and self.chance(0.6) else {"remove": fact}
        if self.chance(0.04):
            return "halt"
        name = self.pick(self.added)
        action = {"add": {name: self.values(name, scope)}}
        if not self.for_clips and self.chance(0.25):
            action["for"] = self.pick([1, 2, 3, "1.5s", f"{self.expression('i', scope)} % 2 + 1"])
        return action

    def values(self, name, scope, *, whole=True, risky=True):
        """`risky` values may fail or read the clock."""
        values = {}
        for slot, declared in self.types[name].items():
            kind = slot[0]
            if (not whole or "default" in declared) and self.chance(0.3):
                continue
            plain = self.variables({"x": "xi", "n": "ni"}.get(kind, kind), scope)
            if plain and self.chance(0.65):
                values[slot] = self.pick(plain)
            elif not plain or self.chance(0.3):
                values[slot] = self.pick(VALUES[kind])
            elif kind == "i" and risky and not self.for_clips and self.chance(0.3):
                values[slot] = self.pick(
                    [f"2 // ({self.pick(plain)} + 0 * now())", "now() % 3", *self.variables("n", scope)]
                )
            else:
                values[slot] = self.bounded(kind, scope)
        return values

    def bounded(self, kind, scope):
        """An expression with few possible values."""
        if kind == "s":
            names = self.variables("s", scope)
            return f"('a' if {self.pick(names)} == 'b' else 'b')" if names else "a"
        if kind == "l":
            return f"[{self.bounded('i', scope)}]" if self.for_clips else f"sorted({self.expression('l', scope)})[:2]"
        if kind == "b":
            return self.expression("b", scope, 1)
        return f"{self.expression('i', scope, 1)} % 3" + " / 2" * (kind == "x")

    # Conditions. `below` bounds the levels of the types that may be matched, and of those that may be negated.

    def conditions(self, scope, below=(9, 9), depth=0, most=3, timed=True):
        conditions = []
        for place in self.some(1, max(1, most - depth)):
            name = "pattern" if place == 0 and self.chance(0.7) else self.weighted(self.weights)
            nests = name not in ("pattern", "test", "let", "guarded", "each")
            negates = nests and name not in ("exists", "any", "held")
            if (
                (nests and depth > 2)
                or (negates and not self.usable(below[1]))
                or (name in ("held", "recently") and not timed)
            ):
                name = "pattern"
            conditions += self.condition(name, scope, below, depth, timed)
        return conditions

    def usable(self, below):
        return [name for name, level in self.levels.items() if level < below]

    def fresh(self, kind, scope, owner=None):
        self.count += 1
        scope[name := f"${kind}{self.count}"] = owner
        return name

    def condition(self, name, scope, below, depth, timed):
        inner, negated = dict(scope), (below[1], below[1])
        match name:
            case "test":
                return [{"test": self.expression("b", scope, 2)}]
            case "let":
                kind = self.pick("iiixb")
                written = self.bounded(kind, scope)
                return [{"let": {self.fresh(kind, scope): written}}]
            case "guarded":
                return self.guarded(scope, below, depth)
            case "each":
                items = self.expression("l", scope, 1)
                return [{"each": self.fresh("i", scope), "in": items}]
            case "not" | "exists":
                return [{name: self.conditions(inner, negated if name == "not" else below, depth + 1, timed=timed)}]
            case "forall":
                first, second = (self.conditions(inner, negated, depth + 1, timed=timed) for _ in range(2))
                return [{"forall": first, "holds": second}]
            case "any":
                return [{"any": self.alternatives(scope, below, depth, timed)}]
            case "aggregate":
                return [self.aggregate(scope, self.conditions(inner, negated, depth + 1, timed=timed), inner)]
            case "best":
                return [self.best(scope, negated, depth)]
            case "held" | "recently":
                return [self.timer(name, scope, below if name == "held" else negated, depth)]
        return [self.pattern(scope, below, depth)]

    def pattern(self, scope, below, depth, outer=()):
        """`outer` variables are bound here once more, as `any` and the timers need."""
        name, slots = self.pick(self.usable(below[0])), {}
        for slot in self.types[name]:
            kind, roll = slot[0], self.random.random()
            same = self.variables({"i": "iiixn", "x": "xxi", "n": "nni"}.get(kind, kind), scope)
            if self.for_clips:
                same = [variable for variable in same if not (kind == "n" and variable[1] == "x")]
            if again := [variable for variable in outer if variable[1] == kind and variable not in scope]:
                slots[slot] = again[0]
                scope[again[0]] = None
            elif roll < 0.35 and same:
                slots[slot] = self.pick(same)
            elif roll < 0.44 and same and kind in "ix":
                step = f"{self.expression('i', scope)} {self.pick('+-')} 1"
                slots[slot] = self.pick([self.bounded(kind, scope), step])
            elif roll < 0.84:
                slots[slot] = self.fresh(kind, scope)
            elif roll < 0.9:
                slots[slot] = self.pick(VALUES[kind])
        if self.chance(0.1 * (not self.for_clips) if depth else 0.5):
            slots = {slot: value for slot, value in slots.items() if value is not None}  # or $f.slot is a constant null
            return {name: slots, "as": self.fresh("f", scope, name)}
        return {name: slots}

    def guarded(self, scope, below, depth):
        """Something that can fail, below what keeps it from failing."""
        numbers, nullable, lists = ([name for name in scope if name[1] == kind] for kind in "inl")
        if nullable and self.chance(0.7):
            guard, risk = f"{(name := self.pick(nullable))} != null", f"({name} + 1) % 3"
        elif lists and not self.for_clips:
            guard, risk = f"len({(name := self.pick(lists))}) > 0", f"{name}[0]"
        elif numbers:
            guard, risk = f"{(name := self.pick(numbers))} != 0", f"2 // {name}"
        else:
            return [self.pattern(scope, below, depth)]
        guards = [{"test": guard}]
        if not self.for_clips and self.chance(0.3):
            guards = self.pick([[{"not": {"test": f"not {guard}"}}], [{"any": guards}], [{"exists": guards}]])
        between = [self.pattern(scope, below, depth) for _ in self.some(0, 1)]
        owner = self.pick(self.usable(below[0]))
        slots = [slot for slot in self.types[owner] if slot[0] == "i"]
        if slots and name[1] == "i" and not self.for_clips and self.chance(0.4):  # a part that could stand alone
            return [*guards, *between, {"exists": [{owner: {self.pick(slots): name}}, {"test": f"{risk} > 1"}]}]
        if slots and self.chance(0.4):
            return [*guards, *between, {owner: {self.pick(slots): risk}}]
        if self.chance(0.5):
            return [*guards, *between, {"let": {self.fresh("i", scope): risk}}]
        return [*guards, *between, {"test": f"{risk} >= {self.expression('i', scope)}"}]

    def alternatives(self, scope, below, depth, timed):
        binds = self.chance(0.5) and not (self.for_clips and (self.fires or depth))
        shared = [self.fresh("i", {})] * binds
        branches = []
        for _ in self.some(2, 3):
            inner = dict(scope)
            branch = [self.pattern(inner, below, depth + 1, shared)] if binds else []
            if binds and shared[0] not in inner:
                if self.for_clips:
                    return self.alternatives(scope, below, depth, timed)
                branch.append({"let": {shared[0]: self.bounded("i", inner)}})
                inner[shared[0]] = None
            if not branch or self.chance(0.4):
                branch += self.conditions(inner, below, depth + 1, timed=timed)
            branches.append(branch)
        scope.update(dict.fromkeys(shared))
        return branches

    def aggregate(self, scope, conditions, inner):
        function = self.pick(["count"] * (12 if self.is_plain else 2) + ["sum", "min", "max", "mean", "collect"])
        if function == "count":
            return {"count": conditions, "as": self.fresh("i", scope)}
        kind = "x" if function != "collect" and self.variables("x", inner) and self.chance(0.6) else "i"
        own = [name for name in self.variables(kind, inner) if name not in scope]
        term = self.pick(own) if own and self.chance(0.7) else self.expression(kind, inner, 1)
        result = {"mean": "x", "collect": "l"}.get(function, kind)
        return {function: term, "over": conditions, "as": self.fresh(result, scope)}

    def best(self, scope, below, depth):
        """Only patterns may bind, since the docs break ties by the age of facts."""
        conditions = [self.pattern(scope, below, 0) for _ in range(self.pick([1, 1, 2]))]
        if self.chance(0.4):
            name = self.pick(["test", "test", "not", "aggregate", "let"])
            conditions += self.condition(name, scope, below, depth + 2, timed=False)
        terms = [self.pick(["", "-"]) + self.expression(self.pick("iix"), scope) for _ in self.some(1, 2)]
        return {"best": conditions, "by": terms if len(terms) > 1 else terms[0]}

    def timer(self, name, scope, below, depth):
        inner = {}
        outer = [variable for variable in scope if variable[1] != "f" and self.chance(0.6)]
        conditions = [self.pattern(inner, below, depth + 1, outer)]
        shared = [variable for variable in inner if variable[1] != "f"]
        if self.chance(0.4):
            conditions += self.conditions(inner, below, depth + 2, most=4, timed=self.chance(0.2))
        nested = [part for part, _ in walk(conditions) if head_of(part) in ("held", "recently")]
        scope.update({name: None for name in shared if name[1:] not in variables_in(nested)})
        if name == "held":
            return {"held": conditions, "for": self.pick([1, 1, 2, "1s"])}
        return {"recently": conditions, "times": self.pick([1, 1, 2]), "within": self.pick([1, 2, 3, 4, "1.5s"])}

    # Expressions that cannot fail

    def variables(self, kinds, scope):
        names = [name for kind in kinds for name in scope if name[1] == kind]
        for name, owner in scope.items():
            names += [f"{name}.{slot}" for slot in self.types.get(owner, ()) if slot[0] in kinds and self.chance(0.3)]
        return names

    def expression(self, kind, scope, depth=0):
        names = self.variables(kind, scope)
        if kind != "b" and (depth <= 0 or self.chance(0.3)):
            if names and self.chance(0.85):
                return self.pick(names)
            return repr(self.pick(VALUES[kind][kind == "l" :])).replace("None", "null")
        if kind == "b" and names and self.chance(0.4):
            return self.pick(names)
        forms = {
            "i": ["(I + I)", "(I - I)", "(I * I)", "(I + 1)", "(I // 2)", "max(I, I)", "abs(-I)", "floor(X)", "len(L)"],
            "x": ["(X + I)", "(X * X)", "(I / 2)", "min(X, I)", "(X - X)", "sqrt(abs(X))"],
            "b": ["(I < I)", "(I != I)", "(I <= I)", "(I == I)", "(I > I)", "(I >= X)", "(X == I)", "(I in L)"],
            "s": ["(S + S)", "str(I)"],
            "n": ["N"],
            "l": ["[I, I]", "(L + [I])", "L"],
        }[kind]
        if kind == "b":
            forms += ["(S < S)", "(S != S)"] * bool(self.variables("s", scope))
            forms += ["(N == I)", "(N != N)"] * bool(self.variables("n", scope))
            forms += ["(B and B)", "(B or B)", "(not B)", "(I < I <= I)"] * (depth > 1)
            facts = [name for name in scope if name[1] == "f"]
            forms += [f"({self.pick(facts)} != {facts[-1]})"] * 6 if len(facts) > 1 else []
        elif kind == "i":
            forms += ["(I if B else I)", "ceil(X)", "int(X)"] + ["round(X)", "sum(L)"] * (not self.for_clips)
        parts = [
            self.expression(part.lower(), scope, depth - 1) if part.isupper() else part for part in self.pick(forms)
        ]
        return "".join(parts).replace("(null != null)", "false").replace("--", "- -")
