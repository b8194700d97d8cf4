"""No rule file can reach Python, or take time or memory without bound. Each stated limit can be reached."""

import json

import pytest

from exgate.errors import InputError, RunError
from exgate.symbolic import Document, Engine, RuleError, load_rules
from exgate.symbolic.engine import matchers

TYPES = {"a": {"i": "int", "x": "float", "s": "str", "l": ["int"]}, "number": {"n": "int"}, "text": {"s": "str"}}
FACT = {"a": {"i": 9, "x": 1e300, "s": "ab", "l": [1, 2]}}
PATTERN = {"a": {"i": "$i", "x": "$x", "s": "$s", "l": "$l"}, "as": "$a"}
NUMBERS = [{"number": {"n": n}} for n in range(10)]


def run(*when, then="halt", facts=(), **limits):
    program = {"types": TYPES, "facts": [FACT, *facts], "rules": [{"name": "r", "when": list(when), "then": [then]}]}
    return Engine(load_rules(program), **limits).run()


def chain(first, step, length):
    """A `let` in which each variable is made from the one before, which `step` calls V."""
    return {"let": {"$v0": first} | {f"$v{n + 1}": step.replace("V", f"$v{n}") for n in range(length)}}


@pytest.mark.parametrize(
    "expression",
    [
        "__import__('os')", "eval('1')", "open('rules.yaml')", "getattr($s, 'upper')", "type($s)", "globals()",
        "__builtins__", "$s.__class__", "$a.__class__", "$a._row", "().__class__.__bases__", "$s.format($a)",
        "'{0.__class__}'.format($s)", "f'{$s.__class__}'", "(lambda: 1)()", "[$i for $i in $l]", "{1: 2}", "{1}",
        "($i := 1)", "max(*$l)", "max($l, key=abs)", "abs", "abs.__self__", "await $i", "(yield)", "1; import os",
        "\uff45val('1')", "$i << $i", "$s * $i", "$l * $i", "'%999999999d' % $i", "9**9**9", "9.0**9**9", "1e999",
    ],
)  # fmt: skip
def test_an_expression_that_reaches_too_far_is_refused_at_load(expression):
    with pytest.raises(InputError, match="<data>:"):
        run(PATTERN, {"let": {"$result": f"[{expression}]"}})


def test_yaml_tags_make_no_objects(tmp_path):
    text = f"types: {{a: {{s: str}}}}\nfacts: [a: {{s: !!python/object/apply:os.mkdir ['{tmp_path / 'made'}']}}]"
    with pytest.raises(InputError):
        load_rules(Document(text, "rules.yaml"))
    assert list(tmp_path.iterdir()) == []


def test_text_that_looks_like_code_stays_text():
    text = "'\"\"\"'''); raise SystemExit # {0} {f} %s \\\n"
    rule = {"name": text, "when": [{"text": {"s": text}}], "then": [{"add": {"text": {"s": text + "!"}}}]}
    engine = Engine(load_rules({"types": TYPES, "facts": [{"text": {"s": text}}], "rules": [rule]}))
    engine.run()
    assert [fact.s for fact in engine.facts("text")] == [text, text + "!"]


@pytest.mark.parametrize(
    ("condition", "reason"),
    [
        ({"test": "$i ** $i ** $i > 0"}, "does not fit in 64 bits"),
        ({"test": "$x ** $i > 0"}, "range"),
        ({"test": "floor($x * $x) > 0"}, "infinity"),
        ({"let": {"$y": "float('n' + 'an' + $s[:0])"}}, "finite"),
        (chain("$i", "V * V", 60), "64 bits"),
        (chain("$s", "V + V", 60), "limit of 10,000"),
        (chain("$l", "V + V", 60), "limit of 10,000"),
        (chain("$s", "join([V, V], V)", 60), "limit of 100,000"),
        (chain("$l", f"[{'V, ' * 60}]", 8), "limit of 100,000 items"),
    ],
)
def test_a_value_that_outgrows_its_limit_stops_the_run(condition, reason):
    with pytest.raises(RuleError, match=reason):
        run(PATTERN, condition)


def test_a_rule_that_lengthens_a_text_for_ever_is_stopped():
    with pytest.raises(RuleError, match="limit of 10,000"):
        run({"text": {"s": "$s"}}, then={"derive": {"text": {"s": "$s + 'and again'"}}}, facts=[{"text": {"s": "a"}}])


def test_a_sum_past_64_bits_names_its_rule():
    with pytest.raises(RunError, match="a `sum` in the rule 'r' is over the limit of 64 bits"):
        run({"sum": "$n", "over": {"number": {"n": "$n"}}, "as": "$t"}, facts=[*NUMBERS, {"number": {"n": 2**63 - 1}}])


def test_a_product_of_many_small_tables_is_stopped(monkeypatch):
    product = [{"number": {}}] * 12
    with pytest.raises(RunError, match="'r' has over 5,000 matches"):
        run(*product, facts=NUMBERS, max_facts=5000)
    monkeypatch.setattr(matchers, "MOST_SCANNED", 50_000)
    with pytest.raises(RunError, match="'r' tries over 50,000 facts"):
        run(*product, then={"derive": {"text": {"s": "many"}}}, facts=NUMBERS)


def test_slots_read_from_slots_cannot_double_an_expression():
    links = [{"number": {"n": f"$f{n}.n + $f{n}.n"}, "as": f"$f{n + 1}"} for n in range(40)]
    with pytest.raises(InputError, match="too long to repeat"):
        run({"number": {}, "as": "$f0"}, *links)


def test_a_rule_can_join_80_patterns_and_no_more():
    def program(count):
        facts = [{f"t{k}": {"n": k}} for k in range(count)]
        when = [{f"t{k}": {"n": f"$n{k}"}} for k in range(count)]
        rule = {"name": "r", "when": [*when, {"test": "$n0 / $n79 == 0"}], "then": ["halt"]}
        return {"types": {f"t{k}": {"n": "int"} for k in range(count)}, "facts": facts, "rules": [rule]}

    assert Engine(load_rules(program(80))).run().firings == 1
    with pytest.raises(InputError, match="join at most 80"):
        load_rules(program(81))


def nested(depth):
    return {"a": {}} if depth == 1 else {"exists": nested(depth - 1)}


@pytest.mark.parametrize(
    ("conditions", "limit", "message"),
    [
        (lambda n: [PATTERN, *({"test": f"$i > -{k}"} for k in range(n - 1))], 200, "at most 200 conditions"),
        (lambda n: [PATTERN, chain("$i", "V + 1", n - 2)], 200, "at most 200 conditions"),
        (lambda n: [nested(n)], 20, "nested 20 deep"),
        (lambda n: [PATTERN, {"test": "$i" + ">0".rjust(n - 2)}], 2000, "2,000 characters"),
        (lambda n: [PATTERN, {"let": {"$v": "abs(" * (n - 1) + "$i" + ")" * (n - 1)}}], 40, "more than 40 deep"),
        (lambda n: [PATTERN, chain("$i", "[V]", n)], 10, "at most 10 deep"),
    ],
)
def test_a_rule_at_a_limit_fires_and_one_past_it_is_refused(conditions, limit, message):
    assert run(*conditions(limit)).firings == 1
    with pytest.raises(InputError, match=message):
        run(*conditions(limit + 1))


@pytest.mark.parametrize(
    ("slot", "largest", "too_large"),
    [
        ("i", 2**63 - 1, 2**63),
        ("x", 1.7e308, float("inf")),
        ("s", "x" * 100_000, "x" * 100_001),
        ("l", (0,) * 100_000, (0,) * 100_001),
    ],
    ids=["int", "float", "text", "list"],
)
def test_the_largest_value_is_saved_and_restored_and_a_larger_one_is_refused(slot, largest, too_large):
    engine = Engine(load_rules({"types": TYPES}))
    engine.add("a", **FACT["a"] | {slot: largest})
    with pytest.raises(InputError, match=f"a.{slot} "):
        engine.add("a", **FACT["a"] | {slot: too_large})
    engine.restore(json.loads(json.dumps(engine.snapshot())))
    assert [fact[slot] for fact in engine.facts()] == [largest]


def test_memory_is_limited():
    engine = Engine(load_rules({"types": TYPES, "facts": NUMBERS}), max_facts=10)
    with pytest.raises(RunError, match="over 10 facts of type number"):
        engine.add("number", n=10)


def test_a_file_cannot_include_itself_for_ever(tmp_path):
    (tmp_path / "rules.yaml").write_text("parameters: {n: 0}\ninclude: [rules.yaml: {n: $n + 1}]")
    with pytest.raises(InputError, match="includes"):
        load_rules(tmp_path / "rules.yaml")


def test_includes_are_limited(tmp_path):
    (tmp_path / "part.yaml").write_text("parameters: {n: 0}")
    (tmp_path / "rules.yaml").write_text(json.dumps({"include": [{"part.yaml": {"n": n}} for n in range(1001)]}))
    with pytest.raises(InputError, match="1,000"):
        load_rules(tmp_path / "rules.yaml")
