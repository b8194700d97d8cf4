"""Writes a seeded project of another shape: 200 rules in 40 chains, and 120 tests in a folder of their own.

It has no agent. Its tests fire several rules over several ticks, and it uses the conditions that the first one lacks.
"""

import random
from itertools import chain as joined
from itertools import pairwise
from pathlib import Path

import yaml

AREAS = ("inbound", "storage", "packing", "outbound")
CHAINS = 10  # in each area
STAGES = ("new", "sorted", "weighed", "booked", "sent", "closed")
TYPES = {
    "bay": {"name": "str", "open": {"type": "bool", "default": True}, "room": {"type": "int", "default": 50}},
    "hold": {"bay": "str"},
    "log": {"what": "str", "count": "int"},
}


def guards(line: str, draw: random.Random) -> list[dict]:
    over = {line: {"order": "$order", "weight": "$w"}}
    choices = [
        [{"sum": "$w", "over": over, "as": "$total"}, {"test": f"$total < {draw.randint(20, 90)}"}],
        [{"max": "$w", "over": over, "as": "$heaviest"}, {"test": "$heaviest > 0"}],
        [{"collect": "$w", "over": over, "as": "$all"}, {"test": f"len($all) <= {draw.randint(3, 9)}"}],
        [{"forall": over, "holds": {"test": f"$w < {draw.randint(10, 30)}"}}],
        [{"bay": {"name": "$bay", "open": True, "room": "$r"}}, {"let": {"$left": "$r - 1"}}, {"test": "$left > 0"}],
        [{"not": {"hold": {"bay": "$bay"}}}],
        [{"recently": {line: {"order": "$order"}}, "times": 1, "within": draw.randint(4, 9)}],
    ]  # fmt: skip
    return [condition for choice in draw.sample(choices, draw.randint(0, 2)) for condition in choice]


def chain(name: str, draw: random.Random) -> tuple[dict, list[dict], list[dict]]:
    """Its types, rules and tests."""
    order, line = f"{name}_order", f"{name}_line"
    types = {
        order: {"id": "str", "bay": "str", "stage": {"one_of": list(STAGES), "default": "new"}},
        line: {"order": "str", "weight": "float"},
    }
    rules = []
    for stage, following in pairwise(STAGES):
        when = [{order: {"id": "$order", "bay": "$bay", "stage": stage}, "as": "$it"}, *guards(line, draw)]
        when += [{"exists": {"bay": {"name": "$bay"}}}] if stage == "new" else []
        note = {"add": {"log": {"what": f"$order + ' {following} at ' + $bay", "count": 1}}, "for": 2}
        rules.append(
            {"name": f"{name}-{following}", "when": when, "then": [{"change": {"$it": {"stage": following}}}, note]}
        )
    goods = [{order: {"id": "a", "bay": "b1"}}, *({line: {"order": "a", "weight": weight}} for weight in (2, 5))]
    bay, closed = {"bay": {"name": "b1"}}, {order: {"stage": "closed"}}
    tests = [
        {"name": f"{name} goes through", "given": [bay, *goods], "expect": [closed]},
        {"name": f"{name} needs a bay", "given": goods, "ticks": 2, "forbid": [{"fired": f"{name}-sorted"}]},
        {"name": f"{name} waits", "given": goods, "events": [{"at": 3, "add": bay}], "expect": [closed | {"at": 3}]},
    ]
    return types, rules, tests


class _Spelt(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def write_depot(folder: Path, seed: int = 0) -> None:
    def write(name: str, data: dict) -> None:
        (folder / name).write_text(yaml.dump(data, Dumper=_Spelt, sort_keys=False))

    draw = random.Random(seed)
    (folder / "tests").mkdir(exist_ok=True)
    write("depot.yaml", {"include": [f"{area}.yaml" for area in AREAS]})
    write("types.yaml", {"types": TYPES})
    for area in AREAS:
        types, rules, tests = zip(*(chain(f"{area}{number}", draw) for number in range(CHAINS)), strict=True)
        declared = {name: slots for some in types for name, slots in some.items()}
        write(f"{area}.yaml", {"include": ["types.yaml"], "types": declared, "rules": list(joined(*rules))})
        write(f"tests/{area}.yaml", {"include": ["../depot.yaml"], "tests": list(joined(*tests))})
