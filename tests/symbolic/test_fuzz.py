"""Damaged rules, expressions and saved memory give one of our errors or a working engine, and never a traceback."""

import json
import random
import re
from contextlib import suppress
from pathlib import Path

import pytest

from exgate.errors import ExgateError, InputError
from exgate.symbolic import Document, Engine, RuleError, load_rules
from exgate.symbolic.clips import export_clips
from tests.symbolic.oracles.generator import generate

MANUAL = (Path(__file__).parents[2] / "docs" / "rules.md").read_text(encoding="utf-8")
EXAMPLES = [text for text in re.findall(r"```yaml.*?\n(.*?)```", MANUAL, re.DOTALL) if "include" not in text]
SCRAPS = [*":-,[]{}$'\"#&*!|>?\n\t\0é", ": ", "- ", "<<: ", "&a ", "*a", "null", "as", "1e999", "9" * 40, "\n---\n"]
ODD_VALUES = [None, True, 0, -1, 0.5, 2**70, "", "$i1", "$f2", "$f2.i0", "t0", "1s", "halt", [], {}, [[]], [None]]
ATOMS = [
    "$i",
    "$x",
    "$s",
    "$b",
    "$n",
    "$l",
    "$t",
    "$f",
    "$f.i",
    "0",
    "1",
    "-1",
    "0.5",
    "''",
    "'a'",
    "null",
    "true",
    "[]",
]
FORMS = [
    *(f"(? {sign} ?)" for sign in ("+", "-", "*", "/", "//", "%", "**", "==", "!=", "<", "in", "not in", "and", "or")),
    *(f"{name}(?)" for name in ("abs", "min", "round", "ceil", "exp", "log", "int", "float", "str", "len", "upper")),
    *("sorted(?)", "sum(?)", "max(?, ?)", "round(?, ?)", "join(?, ?)", "startswith(?, ?)", "hypot(?, ?)", "now()"),
    *("(not ?)", "(-?)", "[?]", "[?, ?]", "?[?]", "?[?:]", "?[::?]", "(? if ? else ?)", "(? < ? < ?)"),
]
SLOTS = {"i": "int", "x": "float", "s": "str", "b": "bool", "n": {"type": "int", "default": None}}
SLOTS |= {"l": ["int"], "t": ["str"]}


def exercise(make, rng):
    with suppress(ExgateError):
        engine = Engine(program := load_rules(make(rng)), max_facts=200)
        with suppress(InputError):
            export_clips(program)
        engine.run(20)
        engine.advance(1.0)
        engine.run(20)
        return engine
    return None


def damaged(data, rng, odd=ODD_VALUES):
    """Plain data with one part replaced by an odd value or by another part, or one key replaced by another."""
    data, places = json.loads(json.dumps(data)), []
    waiting = [data]
    while waiting:
        part = waiting.pop()
        keys = list(part) if isinstance(part, dict) else range(len(part))
        places += [(part, key) for key in keys]
        waiting += [part[key] for key in keys if isinstance(part[key], dict | list)]
    (part, key), (other, other_key) = rng.choice(places), rng.choice(places)
    if isinstance(part, dict) and rng.random() < 0.3:
        part[str(other_key)] = part.pop(key)
    else:
        part[key] = json.loads(json.dumps(rng.choice([other[other_key], rng.choice(odd)])))
    return data


def damaged_text(rng):
    text = rng.choice(EXAMPLES)
    for _ in range(rng.randint(1, 2)):
        start = rng.randrange(len(text))
        text = text[:start] + rng.choice(SCRAPS) + text[start + rng.choice([0, 0, 1, 5]) :]
    return Document(text, "rules.yaml")


def damaged_rules(rng):
    return damaged(generate(rng.randrange(1000))["program"], rng)


def random_expression(rng):
    text = "?"
    for _ in range(rng.randint(1, 2)):
        text = text.replace("?", rng.choice(FORMS), 1)
    text = re.sub(r"\?", lambda _: rng.choice(ATOMS), text)
    slot = rng.choice(list(SLOTS))
    use = rng.choice([
        {"let": {"$v": text}}, {"let": {"$v": text}}, {"test": text}, {"each": "$v", "in": text}, {"a": {slot: text}},
        {rng.choice(["sum", "min", "mean", "collect"]): text, "over": "a", "as": "$v"}, {"best": "a", "by": text},
    ])  # fmt: skip
    then = rng.choice(["halt", {"change": {"$f": {slot: "$v" if "$v" in str(use) else text}}}])
    facts = [{"i": i, "x": i / 2, "s": "a" * i, "b": False, "l": [1] * i, "t": ["a"] * i} for i in (2, 0)]
    when = [{"a": {slot: f"${slot}" for slot in SLOTS}, "as": "$f"}, use]
    return {
        "types": {"a": SLOTS},
        "facts": [{"a": f} for f in facts],
        "rules": [{"name": "r", "when": when, "then": then}],
    }


@pytest.mark.parametrize(("make", "count"), [(damaged_text, 500), (damaged_rules, 100), (random_expression, 500)])
def test_any_rule_file_is_refused_or_runs_and_can_be_saved(make, count):
    ran = 0
    for seed in range(count):
        if engine := exercise(make, random.Random(seed)):
            ran += 1
            facts = engine.facts()
            engine.restore(json.loads(json.dumps(engine.snapshot())))
            assert engine.facts() == facts
    assert count / 50 < ran < count


def test_damaged_memory_is_refused_without_loss_or_runs():
    refused = 0
    for seed in range(150):
        if seed % 30 == 0:
            engine = Engine(load_rules(generate(seed)["program"]))
            with suppress(RuleError):
                engine.run(10)
            saved = engine.snapshot()
        engine.restore(saved)
        before = engine.facts()
        try:
            engine.restore(damaged(saved, random.Random(seed)))
        except InputError:
            refused += 1
            assert engine.facts() == before
        with suppress(RuleError):
            engine.advance(1.0)
            engine.run(5)
    assert 30 < refused < 150
