import io
import os
import pty
import select
import subprocess
import sys
from pathlib import Path

import pytest

from exgate.perception.language import Captioner

COUNTER = """
    types: {level: {n: int}, bell: {}, double: {n: int}}
    facts: [level: {n: 0}]
    rules:
      - name: up
        when: [{level: {n: $n}, as: $level}, test: $n < 3]
        then: [change: {$level: {n: $n + 1}}]
      - name: ring
        priority: -1
        when: [level: {n: 3}]
        then: [{add: {bell: {}}, for: 4}]
      - name: twice
        when: [level: {n: $n}]
        then: [derive: {double: {n: 2 * $n}}]
    tests:
      - {name: counts on, events: [{at: 2, add: {level: {n: -1}}}], expect: [bell]}
"""


@pytest.fixture
def debug(exgate, write, monkeypatch):
    """What the debugger answers to each command."""
    write("r.yaml", COUNTER)

    def run(*commands, arguments=("r.yaml",)):
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(commands) + "\n"))
        outcome = exgate("rules", "debug", *arguments)
        assert outcome.status == 0, outcome.err
        return [part.partition("\n")[2] for part in outcome.out.split("(exgate) ")[1:-1]]

    return run


def test_going_back_gives_the_memory_and_agenda_of_then(debug):
    answers = debug("step", "facts", "agenda", "step 2", "back 2", "facts", "agenda", "tick 3", "back tick", "goto 0")
    assert answers[1:3] == answers[5:7] == ["level: {n: 1}\ndouble: {n: 2} (derived)\n", "    0 up ($n = 1)\n"]
    assert answers[8:] == ["[tick 2, at the end]\n", answers[9]]
    assert "[tick 1, after 0 firings]" in answers[9]


def test_breakpoints_stop_before_a_rule_and_after_a_fact(debug):
    answers = debug("break ring", "continue", "facts bell", "break bell", "c", "", "delete", "c")
    assert answers[1].endswith("[tick 1, after 3 firings] breakpoint 1, ring\nnext: ring\n")
    assert answers[2] == "no facts\n"
    assert "[tick 1, after 4 firings] breakpoint 2" in answers[4]
    assert "- bell: {} (expired)\n[tick 5, after 0 firings] breakpoint 2" in answers[5]
    assert answers[7].endswith("[tick 1005, at the end]\n")


def test_an_added_fact_outlives_going_back_to_after_it_but_not_before(debug):
    answers = debug("step", "add level: {n: 9}", "step 2", "back 2", "facts level", "back", "facts level")
    assert answers[4] == "level: {n: 1}\nlevel: {n: 9}\n"
    assert answers[6] == "level: {n: 0}\n"


def test_a_test_is_played_with_its_events(debug):
    (answer,) = debug("continue", arguments=("r.yaml", "--test", "counts"))
    assert "+ level: {n: -1}" in answer
    assert answer.endswith("[tick 2, at the end]\n")


def test_slips_at_the_prompt_get_a_message_and_change_nothing(debug):
    answers = debug(
        "stpe", "step x", "add level: {m: 1}", "remove double", "break rang", "delete 3", "why", "facts level"
    )
    words = [
        "'step'",
        "whole number",
        "no slot 'm'",
        "only derived",
        "'ring'",
        "no breakpoint 3",
        "no rule or",
        "{n: 0}",
    ]
    assert [word for word, answer in zip(words, answers, strict=True) if word not in answer] == []


def test_a_broken_run_can_be_looked_at_and_stepped_back_from(debug, write):
    write("r.yaml", COUNTER.replace("{n: 2 * $n}", "{n: 2 // (2 - $n)}"))
    answers = debug("continue", "step", "back", "facts level")
    assert all("the run broke: r.yaml:13" in answer for answer in answers[:2])
    assert answers[3] == "level: {n: 1}\n"


def test_a_scenario_goes_back_to_the_same_world(debug, exgate):
    exgate("new", "ruin")
    commands = ("break report-a-person", "c", "facts percept", "tick 2", "back tick 3", "c", "facts percept", "why cue")
    answers = debug(*commands, arguments=("ruin",))
    assert "status: seen" in answers[2]
    assert answers[2] == answers[6]
    assert "derived by cue-the-active-goal" in answers[7]


def test_a_cued_caption_attends_to_the_same_words_as_in_a_run(debug, exgate, write, monkeypatch):
    cues, decode = [], Captioner.decode
    monkeypatch.setattr(Captioner, "decode", lambda *given, cue: cues.append(cue) or decode(*given, cue=cue))
    write("words.yaml", "include: [agent/language]\nfacts: [describe: {cue: hazard}]")
    write("s.yaml", "{extends: rescue, rules: [words.yaml], max_ticks: 3, expect: []}")
    exgate("run", "s.yaml")
    debug("continue", arguments=("s.yaml",))
    in_the_run, in_the_debugger = cues
    assert "fire" in in_the_run
    assert in_the_debugger == in_the_run


def test_in_a_terminal_tab_completes_ctrl_c_stops_and_edited_rules_go_on(write):
    write("r.yaml", COUNTER)
    ours, theirs = pty.openpty()
    script = "import os, sys; os.login_tty(0); from exgate.cli import main; main(sys.argv[1:])"
    command = [sys.executable, "-c", script, "rules", "debug", "r.yaml"]
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "dumb"})

    def type_in(keys, until="(exgate) "):
        os.write(ours, keys.encode())
        shown = b""
        while not shown.endswith(until.encode()):
            assert select.select([ours], [], [], 30)[0], shown
            shown += os.read(ours, 65536)
        return shown.decode()

    try:
        type_in("")
        assert "breakpoint 1, ring" in type_in("break ri\t\n")
        assert "next: ring" in type_in("c\n")
        Path("r.yaml").write_text(Path("r.yaml").read_text().replace("$n < 3", "$n < 5"))
        assert "next: up ($n = 3)" in type_in("reload\n")
        assert "next: up ($n = 2)" in type_in("back\n")
        assert "~ level: {n: 5}" in type_in("tick\n")
        type_in("goto 99999\n", until="99999\r\n")
        assert not select.select([ours], [], [], 0.2)[0]
        assert "interrupted" in type_in("\x03")
        os.write(ours, b"\x04")
        assert process.wait(30) == 0
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)
