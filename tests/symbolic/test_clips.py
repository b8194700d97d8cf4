"""The export to CLIPS. What exported programs do is compared at length in test_differential.py."""

import json
import subprocess
import sys

import pytest

from exgate.errors import InputError, InputErrors
from exgate.symbolic import Engine, load_rules
from exgate.symbolic.clips import clips_name, export_clips

TYPES = {"a": {"n": "int"}, "b": {"n": "int"}}
RUN_IN_CLIPS = """
import json, os, sys, clips
environment = clips.Environment()
environment.load(sys.argv[1])
environment.reset()
environment.run()
print(json.dumps([[fact.template.name, *dict(fact).values()] for fact in environment.facts()]), flush=True)
os._exit(0)
"""


def assert_same_end(data, tmp_path):
    """CLIPS runs in a process of its own, since it prints from C when it is destroyed."""
    engine = Engine(load_rules(data))
    (tmp_path / "rules.clp").write_text(export_clips(engine.program), encoding="utf-8")
    theirs = json.loads(subprocess.check_output([sys.executable, "-c", RUN_IN_CLIPS, tmp_path / "rules.clp"]))
    assert engine.run().firings > 0
    ours = [[clips_name(fact._type), *fact._asdict().values()] for fact in engine.facts()]
    assert sorted(theirs, key=repr) == sorted(ours, key=repr)


def test_names_and_text_that_look_like_clips_stay_names_and_text(tmp_path):
    text = 'é\\") (assert (injected)) ; ?x $?y\n'
    rule = {
        "name": "9 => (halt) MAIN::é",
        "doc": text,
        "when": [{"object": {"größe": "$_é"}}],
        "then": [{"add": {"logical": {"or": "$_é + '\"'"}}}],
    }
    types = {"object": {"größe": "str"}, "logical": {"or": "str"}}
    assert_same_end({"types": types, "facts": [{"object": {"größe": text}}], "rules": [rule]}, tmp_path)


def test_arithmetic_rounds_as_it_does_here(tmp_path):
    results = ["$a // $b", "$a % $b", "floor($a / $b)", "ceil($a / $b)", "int($a / $b)", "int(2.0 ** $b * 8)"]
    slots = {"a": "$a", "b": "$b"} | {f"r{number}": text for number, text in enumerate(results)}
    rule = {"name": "r", "when": [{"a": {"n": "$a"}}, {"b": {"n": "$b"}}], "then": [{"add": {"result": slots}}]}
    facts = [{"a": {"n": n}} for n in (-7, -6, 0, 7)] + [{"b": {"n": n}} for n in (-3, 2)]
    types = TYPES | {"result": dict.fromkeys(slots, "int")}
    assert_same_end({"types": types, "facts": facts, "rules": [rule]}, tmp_path)


def test_halt_and_priority_end_the_run_at_the_same_place(tmp_path):
    count = {"name": "count", "when": [{"a": {"n": "$n"}, "as": "$a"}], "then": [{"change": {"$a": {"n": "$n + 1"}}}]}
    stop = {"name": "stop", "priority": 0.5, "when": [{"a": {"n": 3}}], "then": ["halt", {"add": {"b": {"n": 1}}}]}
    assert_same_end({"types": TYPES, "facts": [{"a": {"n": 0}}], "rules": [count, stop]}, tmp_path)


@pytest.mark.parametrize(
    ("condition", "action", "named"),
    [
        ({"count": "a", "as": "$count"}, "halt", "an aggregate"),
        ({"each": "$item", "in": "[1, 2]"}, "halt", "`each`"),
        ({"held": "b", "for": 2}, "halt", "`held`"),
        ({"any": [{"a": {"n": "$m"}}, {"b": {"n": "$m"}}]}, "halt", "an `any` that binds"),
        ({"test": "round($n / 2) > 0"}, "halt", r"round\(\$n / 2\)"),
        ({"test": "str($n) == '\\x1b'"}, "halt", "a control character"),
        ("b", {"add": {"b": {"n": "now()"}}}, r"now\(\)"),
        ("b", {"add": {"b": {"n": 1}}, "for": 3}, "a lifetime"),
        ({"let": {"$v0": "$n"} | {f"$v{k + 1}": f"$v{k} + $v{k}" for k in range(60)}}, "halt", "too long"),
    ],
)
def test_what_clips_cannot_express_is_refused_with_its_place(condition, action, named):
    rule = {"name": "r", "when": [{"a": {"n": "$n"}}, condition], "then": [action]}
    with pytest.raises(InputError, match=rf"<data>:\d+:\d+: CLIPS has no equivalent of .*{named}"):
        export_clips(load_rules({"types": TYPES, "rules": [rule]}))


def test_every_rule_that_cannot_be_exported_is_listed():
    rules = [{"name": name, "when": [{"count": "a", "as": "$n"}], "then": ["halt"]} for name in "xyz"]
    with pytest.raises(InputErrors) as refusal:
        export_clips(load_rules({"types": TYPES, "rules": json.loads(json.dumps(rules))}))
    assert len(refusal.value.errors) == 3


def test_the_command_prints_the_export(exgate, tmp_path):
    (path := tmp_path / "rules.yaml").write_text("types: {a: {n: int}}\nfacts: [a: {n: 1}]")
    text = export_clips(load_rules(path))
    assert "(a (n 1))" in text
    assert exgate("rules", "export", path).out == text
    assert json.loads(exgate("rules", "export", path, "--json").out) == {"clips": text}


def test_a_rule_may_start_with_a_negation_that_starts_with_a_test(tmp_path):
    when = [{"any": [{"test": "0 > 1"}, {"a": {}}]}]
    rule = {"name": "r", "when": when, "then": [{"add": {"b": {"n": 1}}}]}
    assert_same_end({"types": TYPES, "rules": [rule, {"name": "always", "then": [{"add": {"b": {"n": 0}}}]}]}, tmp_path)
