"""Each finding, beside the sound rule that looks most like it."""

import pytest

from exgate.symbolic import Document, Engine, load_rules
from exgate.symbolic.checks.lint import lint
from exgate.symbolic.checks.survey import Surroundings

TYPES = """
types:
  a: {n: int, s: {type: str, default: x}}
  b: {n: int, s: {type: str, default: x}}
  f: {x: float}
  lamp: {lit: bool}
rules:
"""
ADD = "then: [add: {f: {x: 1}}]"


def program_of(rules):
    text = TYPES + "".join(f"  - {{name: r{number}, {rule}}}\n" for number, rule in enumerate(rules))
    return load_rules(Document(text, "r.yaml"))


def codes(*rules):
    return [finding.code for finding in lint(program_of(rules), ["r.yaml"], Surroundings())]


@pytest.mark.parametrize(
    ("code", "wrong", "right"),
    [
        ("unused-variable", "a: {n: $n}", "a: {n: $_n}"),
        ("unused-variable", "{a: {n: 1}, as: $a}", "{a: {n: 1}, as: $a}, test: $a.n > 0"),
        ("never-fires", "a: {n: $n}, test: 1 < $n < 2", "f: {x: $n}, test: 1 < $n < 2"),
        ("never-fires", "f: {x: $x}, test: $x > 1, test: $x <= 1", "f: {x: $x}, test: $x >= 1, test: $x <= 1"),
        ("never-fires", "a: {s: $s}, test: $s == 'p' and $s == 'q'", "a: {s: $s}, test: $s == 'p' or $s == 'q'"),
        ("never-fires", "a: {n: $n}, test: $n != $n", "a: {n: $n}, b: {n: $m}, test: $n != $m"),
        ("never-fires", "a: {n: $n}, not: {a: {n: $n}}", "a: {n: $n}, not: {a: {n: $n + 1}}"),
        ("never-fires", "{count: a, as: $k}, test: $k < 0", "{count: a, as: $k}, test: $k < 1"),
    ],
)
def test_conditions(code, wrong, right):
    assert codes(f"when: [{wrong}], {ADD}") == [code]
    assert codes(f"when: [{right}], {ADD}") == []


GROW = "when: [{a: {n: $n}, as: $a}MORE], then: [change: {$a: {n: $n + 1}}]"
ON = "when: [{lamp: {lit: false}, as: $l}MORE], then: [change: {$l: {lit: true}}]"
OFF = "when: [{lamp: {lit: true}, as: $l}MORE], then: [change: {$l: {lit: false}}]"
MAKE = "when: [not: {b: {n: 5}}MORE], then: [add: {b: {n: 5}}]"
DROP = "when: [{b: {n: 5}, as: $b}MORE], then: [remove: $b]"
REDO = "when: [{a: {n: 1}, as: $a}MORE], then: [remove: $a, add: {a: {n: 1}}]"


@pytest.mark.parametrize(
    ("rules", "guards"),
    [
        ([GROW], [", test: $n < 9"]),
        ([ON, OFF], [", a: {n: 1}", ", not: {a: {n: 1}}"]),
        ([MAKE, DROP], [", a: {n: 1}", ", a: {n: 2}"]),
        ([REDO], [", not: {a: {n: 2}}, b: {}"]),
    ],
)
def test_a_loop_is_found_exactly_where_the_engine_runs_on(rules, guards):
    for more, loops in ([""] * len(rules), True), (guards, False):
        written = [rule.replace("MORE", guard) for rule, guard in zip(rules, more, strict=True)]
        engine = Engine(program_of(written))
        engine.add("a", n=1)
        engine.add("lamp", lit=True)
        assert (engine.run(100).firings == 100) == loops == (codes(*written) == ["loop"])


def test_a_cross_product_needs_two_patterns_that_rules_join_elsewhere():
    joined = f"when: [a: {{n: $n}}, b: {{n: $n}}], {ADD}"
    apart = "when: [a: {n: $n}, b: {n: $m}], then: [add: {f: {x: $n + $m}}]"
    assert codes(joined, apart) == ["cross-product"]
    assert codes(joined, apart.replace("$m}]", "$m}, test: $n < $m]", 1)) == []
    assert codes(joined, "when: [a: {n: $n}, f: {x: $x}], then: [add: {b: {n: round($n + $x)}}]") == []


@pytest.mark.parametrize(("matched", "found"), [("serching", ["never-fires"]), ("idle", []), ("searching2", [])])
def test_without_a_scenario_only_a_near_miss_is_taken_for_a_slip(matched, found):
    assert codes("then: [add: {a: {n: 1, s: searching}}]", f"when: [a: {{s: {matched}}}], {ADD}") == found


def test_the_rarer_spelling_is_blamed():
    rules = ["then: [add: {a: {n: 1, s: serching}}]", *[f"when: [a: {{s: searching}}], {ADD}"] * 2]
    assert {finding.where.line for finding in lint(program_of(rules), ["r.yaml"], Surroundings())} == {8}


@pytest.mark.parametrize(("comment", "count"), [("allow: loop, unused-variable", 0), ("allow: loop", 1)])
def test_a_comment_allows_a_finding(comment, count):
    program = load_rules(Document(f"{TYPES}  - {{name: r, when: [a: {{n: $n}}], {ADD}}}  # {comment}", "r.yaml"))
    assert len(lint(program, ["r.yaml"], Surroundings())) == count
