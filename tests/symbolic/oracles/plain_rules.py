"""Reads rules that are plain data, for the naive matcher and the generator. It imports nothing from the engine."""

import ast
import math
import re
import statistics
from functools import cache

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


def length_of(duration, bindings):
    """Which hand of the clock, and how much of it."""
    if isinstance(duration, str) and duration.endswith("s"):
        return 1, float(duration[:-1])
    if (ticks := value_of(duration, bindings)) <= 0:
        raise ValueError("a duration must be above zero")
    return 0, ticks
