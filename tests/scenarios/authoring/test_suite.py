import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
import yaml

ROOT = Path(__file__).parents[3]
LAMP = """
    types: {dark: {}, asleep: {}, away: {}, lit: {}}
    rules:
      - name: light
        when:
          - any: [dark, away]
          - not: asleep
        then: [add: {lit: {}}]
      - name: idle
        when: [away, asleep]
        then: [halt]
    tests:
      - name: lights up
        given: [dark]
        expect: [lit]
"""


def lamp(*more):
    return LAMP + "".join(f"      - {test}\n" for test in more)


@pytest.mark.parametrize("targets", [["agent/rules", "scenarios/builtin"], ["docs/examples/survey"]])
def test_shipped_rules_have_no_findings_and_full_coverage(exgate, targets):
    paths = [ROOT / target for target in targets]
    checked, tested = exgate("rules", "check", *paths), exgate("rules", "test", *paths, "--full-coverage", "--fresh")
    assert (checked.status, tested.status) == (0, 0), checked.out + tested.out


def test_the_example_mission_meets_its_expectations(exgate, survey):
    assert exgate("run", ".").status == 0


def test_gaps_name_rules_alternatives_and_guards(exgate, write):
    write("lamp.yaml", lamp())
    assert exgate("rules", "test").out.splitlines() == [
        "lamp.yaml:5:21: no test reaches `away: {}` in light",
        "lamp.yaml:6:14: no test reaches `asleep: {}` in light",
        "lamp.yaml:8:11: no test reaches the rule idle",
        "lamp.yaml:9:12: no test reaches `away: {}` in idle",
        "Reached 1 of 2 rules and 3 of 7 conditions.",
        "1 passed.",
    ]
    assert exgate("rules", "test", "--full-coverage").status == 1
    write("more.yaml", "include: [lamp.yaml]\ntests: [{name: rests, given: [away, asleep], forbid: [lit]}]")
    assert exgate("rules", "test", "--full-coverage").status == 0


def test_rules_that_no_test_includes_still_count(exgate, write):
    write("lamp.yaml", lamp())
    write("other.yaml", "rules: [{name: stop, then: [halt]}]")
    assert "other.yaml:1:16: no test reaches the rule stop" in exgate("rules", "test").out


@pytest.mark.parametrize(
    ("test", "words"),
    [
        (
            "given: [dark, asleep], expect: [fired: light]",
            ["expected a firing of light, but there was none", "blocked by"],
        ),
        ("given: [dark], forbid: [lit]", ["lit: {} is forbidden, but it came in tick 1", "added by light"]),
        ("events: [{at: 2, add: dark}], expect: [{lit: {}, at: 1}]", ["in tick 1, but it came in tick 2", "no dark"]),
        ("given: [dark], ticks: 3, expect: [{fired: light, times: 3}]", ["3 times, but it came 1 time"]),
        ("given: [dark]", ["this test checks nothing"]),
        ("ticks: 2, expect: [{lit: {}, at: 3}]", ["no tick 3. Raise `ticks`"]),
        ("see: [{label: fire}], expect: [lit]", ["only an agent sees percepts"]),
        ("expect: [fire: light]", ["Did you mean 'fired'"]),
    ],
)
def test_a_failure_says_what_differed_and_why(exgate, write, test, words):
    write("lamp.yaml", lamp(f"{{name: second, {test}}}"))
    outcome = exgate("rules", "test")
    assert outcome.status == 1
    assert [word for word in words if word not in outcome.out] == [], outcome.out


def test_one_test_leaves_nothing_to_the_next(exgate, write):
    write(
        "lamp.yaml",
        lamp("{name: dim, forbid: [lit, dark, fired: light]}", "{name: again, given: [dark], expect: [lit]}"),
    )
    assert exgate("rules", "test").out.endswith("3 passed.\n")


def test_a_scripted_answer_needs_its_cue_and_an_act_must_win_its_channel(exgate, write):
    write("r.yaml", """
        include: [agent]
        tests:
          - name: cues
            given: [cue: {category: animal, priority: 1}, cue: {category: person}]
            see: [{cue: person, label: lying_person}, {label: fire, at: 2}]
            expect: [percept: {status: absent, cue: animal}, {percept: {label: fire, cue: null}, at: 2}]
            forbid: [cue: {category: person}, percept: {label: lying_person}, {percept: {label: fire}, at: 1}]
          - name: acts
            given: [act: {name: wait}, act: {name: go_to, priority: 2}]
            expect: [{act: {name: wait}, at: 1}]
    """)  # fmt: skip
    outcome = exgate("rules", "test")
    assert "it lost on the channel 'moving' in tick 1 to one with priority 2, against 0" in outcome.out
    assert outcome.out.endswith("1 passed, 1 failed.\n")


def test_a_loop_fails_its_test_and_the_others_run(exgate, write):
    write("r.yaml", """
        types: {a: {n: int}}
        rules: [{name: up, when: [a: {n: $n}], then: [add: {a: {n: $n + 1}}]}]
        tests:
          - {name: loops, given: [a: {n: 0}], expect: [a]}
          - {name: rests, forbid: [a]}
    """)  # fmt: skip
    outcome = exgate("rules", "test", "--max-firings", 300)
    assert "These keep firing: 'up'" in outcome.out
    assert outcome.out.endswith("1 passed, 1 error.\n")


def test_junit_holds_each_result_and_keeps_text_as_text(exgate, write):
    write("lamp.yaml", lamp('{name: "<b> & \\e", expect: [lit]}', "{name: broken, expect: [lamp]}"))
    assert exgate("rules", "test", "--junit", "out/r.xml").status == 1
    suite = ElementTree.parse("out/r.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [(case.get("name"), [part.tag for part in case]) for case in suite][1] == ("<b> & \\x1b", ["failure"])
    assert exgate("rules", "test", "--junit", "lamp.yaml").status == 2
    assert "lights up" in Path("lamp.yaml").read_text()


def test_a_pass_is_remembered_until_anything_it_rests_on_changes(exgate, write):
    write("lamp.yaml", LAMP.partition("    tests:")[0])
    write("t.yaml", "include: [lamp.yaml]\ntests: [{name: t, given: [dark], expect: [lit]}]")
    first, second = (json.loads(exgate("rules", "test", "--json").out) for _ in range(2))
    assert first == second
    assert "1 unchanged" in exgate("rules", "test").out
    assert "unchanged" not in exgate("rules", "test", "--fresh").out
    for name, old, new in ("lamp.yaml", "dark, away", "away, away"), ("t.yaml", "[dark]", "[asleep]"):
        text = Path(name).read_text()
        Path(name).write_text(text.replace(old, new))
        assert [exgate("rules", "test").status for _ in range(2)] == [1, 1]
        Path(name).write_text(text)
    Path("__pycache__/t.yaml.passed.json").write_text('{"files": ')
    assert exgate("rules", "test").out.endswith("\n1 passed.\n")


def test_a_folder_leaves_out_other_yaml_and_tells_each_broken_file(exgate, write):
    write("ci.yaml", "stages: [a]\ninclude: [x]\nbuild: {}\nlint: {}")
    write(".hidden/r.yaml", "rules: 3")
    write("main.yaml", "include: [a.yaml, b.yaml]")
    write("a.yaml", "rules: [")
    write("b.yaml", "types: {a: {")
    findings = json.loads(exgate("rules", "check", "--json").out)["findings"]
    assert [finding["file"] for finding in findings] == ["a.yaml", "b.yaml"]
    assert exgate("rules", "test").out.endswith("0 passed, 2 errors.\n")


def test_a_misspelt_key_does_not_hide_a_file_in_a_folder(exgate, write):
    write("r.yaml", "types: {a: {}}\nrule: []")
    assert "Did you mean 'rules'" in exgate("rules", "check").out


@pytest.mark.parametrize("command", ["check", "test"])
@pytest.mark.parametrize(("target", "words"), [("lmap.yaml", "Did you mean 'lamp.yaml'"), ("nowhere", "no such file")])
def test_a_missing_file_is_unusable_input(exgate, write, command, target, words):
    write("lamp.yaml", lamp())
    outcome = exgate("rules", command, target)
    assert (outcome.status, words in outcome.err) == (2, True)


@pytest.mark.parametrize("command", ["check", "test", "debug"])
def test_a_pipe_is_refused_and_not_passed_unread(exgate, command):
    reading, writing = os.pipe()
    os.write(writing, b"rules: [oops")
    os.close(writing)
    outcome = exgate("rules", command, f"/dev/fd/{reading}")
    os.close(reading)
    assert outcome.status == 2
    assert "Save the rules in a file" in outcome.err


def test_an_include_that_no_file_can_be_named_is_a_finding(exgate, write):
    write("r.yaml", r'include: ["a\0.yaml"]')
    assert "r.yaml:1:12: a file's name cannot hold a NUL" in exgate("rules", "check", "r.yaml").out


def test_ctrl_c_ends_the_tests_without_a_traceback(exgate, write):
    write("stop.py", "def stop(n: int) -> bool:\n    raise KeyboardInterrupt\n")
    write("r.yaml", "rules: [{name: r, when: [test: stop(1)], then: [halt]}]\ntests: [expect: [fired: r]]")
    outcome = exgate("rules", "test", "--plugin", "stop.py")
    assert (outcome.status, outcome.err) == (130, "")


def test_new_writes_a_project_that_passes_and_overwrites_nothing(exgate, write):
    assert exgate("new", "my: robot").status == 0
    for command in ["rules", "check"], ["rules", "test", "--full-coverage"], ["run"]:
        assert exgate(*command, "my: robot").status == 0
    for name in "rules", "scenario":
        text = Path("my: robot", f"{name}.yaml").read_text()
        schema = json.loads(Path("my: robot", text.splitlines()[0].partition("$schema=")[2]).read_text())
        jsonschema.validate(yaml.safe_load(text), schema)
    assert exgate("new", "my: robot").status == 2


def test_watch_runs_again_after_a_save(write):
    write("lamp.yaml", lamp())
    command = [sys.executable, "-m", "exgate", "rules", "test", "--watch"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            assert "1 passed.\n" in list(iter(process.stdout.readline, "Watching for changes. Press Ctrl-C to stop.\n"))
            write("lamp.yaml", lamp("{name: second, expect: [lit]}"))
            assert any(line == "1 passed, 1 failed.\n" for line in process.stdout)
        finally:
            process.terminate()


def test_pytest_collects_rule_tests_and_leaves_other_yaml_alone(write):
    write("lamp.yaml", lamp("{name: second, expect: [lit]}"))
    write("alerts.yaml", "rule_files: [a]\ntests:\n  - expect: 3")
    command = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload", "-p", "exgate.pytest_plugin"]
    out = subprocess.run(command, capture_output=True, text=True).stdout
    assert "FAILED lamp.yaml::second" in out
    assert "it stops at dark: {}" in out
    assert "1 failed, 1 passed" in out


def test_check_and_test_load_no_heavy_library(survey):
    script = (
        "import contextlib, sys; from exgate.cli import main\n"
        "for command in 'check', 'test':\n"
        "    with contextlib.suppress(SystemExit): main(['rules', command])\n"
        "print(sorted({'numpy', 'pydantic', 'onnxruntime', 'torch', 'PIL', 'gymnasium'} & set(sys.modules)))"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.splitlines()
    assert (out[0], out[-2:]) == ("No problems in 30 rules (5 files).", ["15 passed.", "[]"])
