import json
from pathlib import Path

import pytest

from exgate.agent import Action
from exgate.agent.trace.reading import read_trace
from exgate.agent.trace.records import as_line, rules_record
from exgate.scenarios.replay.rerun import replay
from tests.scenarios.replay.walker import Walker, rules, save_a_question

QUITTING = "include: [agent/search]\nrules: [{name: quit, when: [tick: {count: 3}], then: [halt]}]"


def replayed(folder, **options):
    records = []
    replay(folder, lambda record: records.append(json.loads(as_line(record))), **options)
    return records


def test_a_scenario_with_faults_replays_to_the_same_records_without_its_model(exgate, small):
    scenario = small("faults: {drop: 0.2, wrong_cue: 0.2}\nagent: {latency: 1}\nmax_ticks: 25")
    exgate("run", scenario, "--out", "run")
    Path(scenario).unlink()
    header, *rest = read_trace("run")
    assert any(tick.get("faults") for tick in rest)
    assert replayed("run") == [header | {"replay": True}, *rest]
    outcome = exgate("replay", "run")
    assert (outcome.status, f"same in all {len(rest) - 1} ticks" in outcome.out) == (0, True)


def test_edited_rules_stop_where_they_act_otherwise_and_claim_no_outcome(exgate, write):
    Walker().walk(12).save("run")
    write(QUITTING, "edited.yaml")
    outcome = exgate("replay", "run", "--rules", "edited.yaml", "--out", "again", "--json")
    result = json.loads(outcome.out)
    assert (outcome.status, result["parted_at"], result["parting"]["tick"]) == (1, 3, 3)
    assert result["parting"]["why"]["b"][0]["text"] == "quit fired in tick 3"
    assert [record.get("tick") for record in read_trace("again")] == [None, 1, 2, 3, None]
    assert "left alone" in exgate("replay", "run", "--out", "run").err


def test_rules_that_only_take_notes_do_not_part_from_the_record(exgate, write):
    Walker().walk(8).save("run")
    write("types: {note: {}}\nrules: [{name: note, when: [tick: {count: 2}], then: [add: {note: {}}]}]", "note.yaml")
    outcome = exgate("replay", "run", "--rules", "agent/search", "--rules", "note.yaml")
    assert outcome.status == 0
    assert "cue and act alike in all 8 ticks" in outcome.out
    assert "+ note: {}" in outcome.out


def test_a_cue_that_the_run_never_gave_gets_no_answer(tmp_path):
    Walker().walk(8).save(tmp_path)
    other = rules("{include: [agent/search], facts: [cue: {category: fire, priority: 5}]}")
    result = replay(tmp_path, program=other, keep_going=True)
    assert (result.ticks, result.parted_at, result.unanswered_ticks) == (8, 1, 8)
    assert not any(record.get("percepts") for record in replayed(tmp_path, program=other, keep_going=True))


def test_reloads_own_skills_and_direct_changes_are_repeated(tmp_path):
    noting = "{include: [agent/search], types: {note: {text: str}}, facts: [note: {text: first}]}"
    walker = Walker(noting, skills={"go_to": lambda act, engine: Action("move", {"direction": "east"})}).walk(2)
    engine = walker.agent.engine
    engine.change(engine.facts("note")[0], text="changed")
    engine.add("goal", find="fire", urgency=3)
    walker.walk(2).agent.reload(program := rules(QUITTING.replace("3", "6") + "\ntypes: {note: {text: str}}"))
    walker.records.append(rules_record(program))
    walker.walk(2).save(tmp_path, ended=False)
    _, *records = read_trace(tmp_path)
    assert (records[-1]["halted"], records[2]["cues"][0]["category"]) == (True, "fire")
    assert replayed(tmp_path)[1:] == records


def test_replies_in_words_arrive_in_their_recorded_ticks(exgate, tmp_path):
    save_a_question(tmp_path)
    assert replayed(tmp_path)[1:] == list(read_trace(tmp_path))[1:]
    assert "added by wonder in tick 1" in exgate("why", tmp_path, "answer: {text: a dog}").out


def test_a_rule_that_breaks_is_a_parting_with_its_message(exgate, write):
    Walker().walk(4).save("run")
    broken = "{name: divide, when: [tick: {count: 2}, pose: {y: $y}], then: [add: {act: {name: wait, x: 1 / $y}}]}"
    outcome = exgate("replay", "run", "--rules", write(f"include: [agent/search]\nrules: [{broken}]", "bad.yaml"))
    assert (outcome.status, "part in tick 2" in outcome.out) == (1, True)
    assert "bad.yaml:2" in outcome.out, outcome.out


@pytest.mark.parametrize("command", [["replay"], ["report"], ["diff", "sound"]])
def test_a_damaged_trace_gets_one_message(exgate, write, command):
    walker = Walker().walk(2)
    walker.save("sound")
    path = walker.save("run") / "trace.jsonl"
    path.write_text(path.read_text().replace('"deeds"', '"deds"'))
    outcome = exgate(*command, "run")
    assert (outcome.status, "damaged" in outcome.err, outcome.out) == (2, True, "")
