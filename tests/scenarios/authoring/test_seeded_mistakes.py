"""Slips that authors make, each put into a mission that works. `check` must point at the line, or `why` at the cause."""

# ruff: noqa: E501

import re
from pathlib import Path

import pytest

from exgate.agent import Agent
from exgate.agent.explain.sources import explain_trace
from exgate.agent.trace.records import as_line, header_record, tick_record
from exgate.perception import Percept
from exgate.scenarios.authoring.checking import check
from exgate.scenarios.authoring.project import Project
from exgate.symbolic import load_rules

HAZARDS, PEOPLE, BATTERY, MISSION, SCENARIO = (
    f"{name}.yaml" for name in ("hazards", "people", "battery", "mission", "scenario")
)

# The file, the text as it is, the text with the slip, and words of the message. @ marks the line to be blamed.
CAUGHT = {
    "misspelt type": (HAZARDS, "- belief: {category: hazard", "- @beleif: {category: hazard", "Did you mean 'belief'"),
    "misspelt slot": (PEOPLE, "place: $place, probability: $p}", "place: $place, @probabilty: $p}", "'probability'"),
    "misspelt slot in an action": (BATTERY, "{dock: {x: $x, y: $y}}", "{dock: {x: $x, @why: $y}}", "no slot 'why'"),
    "misspelt function": (HAZARDS, "hypot($x - $fire_x", "@hypo($x - $fire_x", "Did you mean 'hypot'"),
    "misspelt keyword": (MISSION, "- exists: {goal: {id: survey}}", "- @exist: {goal: {id: survey}}", "'exists'"),
    "misspelt rule key": (HAZARDS, "priority: 29", "@priorty: 29", "Did you mean 'priority'"),
    "salience from CLIPS": (PEOPLE, "priority: 5", "@salience: 5", "Did you mean 'priority'"),
    "assert from CLIPS": (BATTERY, "- add: {dock:", "- @assert: {dock:", "Did you mean 'add'"),
    "a variable as in CLIPS": (HAZARDS, "{danger: {level: $level}}", "{danger: {level: @?level}}", "variable"),
    "unbound in an action": (PEOPLE, "{animal: {place: $place}}", "{animal: {place: @$palce}}", "Did you mean '$place'"),
    "unbound in a test": (BATTERY, "$level <= $needed", "$level <= @$need", "Did you mean '$needed'"),
    "missing dollar": (BATTERY, "test: $level <= 0", "test: @level <= 0", "Write $level"),
    "misspelt variable in a not": (PEOPLE, "not: {casualty: {place: $place}}", "not: {casualty: {place: @$plcae}}", "Did you mean $place"),
    "misspelt variable in a join": (HAZARDS, "- severity: {label: $label,", "- severity: {label: @$lable,", "Did you mean $label"),
    "a test that was left out": (HAZARDS, "probability: $p}\n      - test: $p >= 0.9", "probability: @$p}", "used only once"),
    "a not above its binding": (PEOPLE, "      - animal: {place: $place}\n      - not: {checked: {place: $place, category: person}}", "      - not: {checked: {place: @$place, category: person}}\n      - animal: {place: $place}", "Move the `not`"),
    "text for a number": (HAZARDS, "level: 5, reach: 4", "level: @high, reach: 4", "must be a whole number"),
    "a float into an int": (BATTERY, "level: $level - 2,", "level: @$level * 0.98,", "round()"),
    "a number compared with text": (PEOPLE, "$label == 'lying_person'", "$label == @3", "never equals"),
    "a value outside its choices": (MISSION, "{id: home, status: done}\n      - not", "{id: home, status: @finished}\n      - not", "cannot be 'finished'"),
    "one equals sign": (PEOPLE, "$label == 'lying_person'", "@$label = 'lying_person'", "Compare with =="),
    "a comparison in a slot": (BATTERY, "battery: {level: $level}\n      - test: $level <= 0", "battery: {level: @<= 0}", "in a `test`"),
    "a required slot left out": (HAZARDS, "add: {hazard: {place: $place, label: $label}}", "add: {@hazard: {label: $label + $place}}", "needs a value for 'place'"),
    "a repeated slot": (BATTERY, "- dock: {x: $dock_x, y: $dock_y}", "- dock: {x: $dock_x, y: $dock_y, @x: 0}", "also on line"),
    "a second when": (BATTERY, "      - test: $level <= 0\n", "    @when:\n      - test: $level <= 0\n", "also on line"),
    "a copied rule name": (HAZARDS, "name: rate-a-flare-up", "name: @rate-a-hazard", "is also at"),
    "as with a dash": (BATTERY, "        as: $battery\n      - test: $level < 100", "      - @as: $battery\n      - test: $level < 100", "without a dash"),
    "as left out": (PEOPLE, "        as: $casualty\n      - any:\n          - test: $label == 'lying_person'\n          - [at_risk: {place: $place, level: $level}, test: $level >= 3]\n    then:\n      - change: {", "      - test: $label + $place != ''\n    then:\n      - change: {@", "has no value here"),
    "an open brace": (MISSION, "- dock: {x: $x, y: $y}", "- dock: @{x: $x, y: $y", "Close this bracket"),
    "a tab": (BATTERY, "      - docked: {}", "@\t- docked: {}", "not tabs"),
    "no space after a colon": (MISSION, "not: {act: {name: report}}", "not: {act: {@name:report}}", "space after the colon"),
    "a misspelt include": (PEOPLE, "agent/look-once,", "@agent/look-onse,", "agent/look-once"),
    "derived from its own absence": (HAZARDS, "      - flare_up: {place: $place}\n", "      - flare_up: {place: $place}\n      - @not: {danger: {place: $place}}\n", "could never settle"),
    "a percentage for a probability": (HAZARDS, "$p >= 0.9", "@$p >= 90", "from 0 to 1"),
    "a range the wrong way round": (BATTERY, "test: $level < 100", "test: @$level < 10 and $level > 90", "can never be true"),
    "a not on the rule's own trigger": (PEOPLE, "      - not: {casualty: {place: $place}}", "      - @not: {belief: {place: $place}}", "bars the very fact"),
    "a misspelt id": (PEOPLE, "- goal: {id: survey, status: done}", "- goal: {id: @survy, status: done}", "Did you mean 'survey'"),
    "a type that nothing makes": (BATTERY, "      - dock: {x: $x, y: $y}\n    then:\n      - derive: {docked: {}}\n", "      - dock: {x: $x, y: $y}\n    then:\n      - derive: {reserve: {level: 0}}\n", "nothing adds or derives a docked"),
    "a module with no focus": (PEOPLE, "- name: report-a-casualty\n", "- name: @report-a-casualty\n    module: radio\n", "the focus"),
    "a counter with no guard": (BATTERY, "      - test: $now > $at\n    then:\n      - change", "      - test: $now > 0 and $now >= 1\n    then:\n      - @change", "without end"),
    "rules that undo each other": (PEOPLE, "  - name: count-heads\n", "  - name: calm-down\n    when:\n      - {casualty: {urgent: true}, as: $c}\n    then:\n      - @change: {$c: {urgent: false}}\n  - name: count-heads\n", "undo each other"),
    "a join that was left out": (HAZARDS, "      - flare_up: {place: $place}\n      - place: {id: $place, x: $x, y: $y}\n    then:\n      - derive: {danger: {place: $place,", "      - flare_up: {place: $place}\n      - @place: {id: $id, x: $x, y: $y}\n    then:\n      - derive: {danger: {place: $place + $id,", "each pair"),
    "removing a derived fact": (MISSION, "      - stuck: {goal: $id}\n      - goal: {id: $id, status: open}\n        as: $goal\n    then:\n", "      - {stuck: {goal: $id}, as: $stuck}\n      - goal: {id: $id, status: open}\n        as: $goal\n    then:\n      - @remove: $stuck\n", "only ever derived"),
    "a category the model lacks": (PEOPLE, "- belief: {category: animal,", "- belief: {category: @animals,", "Did you mean 'animal'"),
    "a class for a category": (PEOPLE, "find: person, place", "find: @lying_person, place", "its category is 'person'"),
    "a class the model lacks": (PEOPLE, "$label == 'lying_person'", "$label == @'laying_person'", "Did you mean 'lying_person'"),
    "a class in the rules' own type": (HAZARDS, "hazard: {label: fire, place: $fire}", "hazard: {label: @flame, place: $fire}", "no class 'flame'"),
    "a class in an initial fact": (HAZARDS, "label: live_cable", "label: @cable", "no class 'cable'"),
    "an action the world lacks": (HAZARDS, "{act: {name: report, place", "{act: {name: @raport, place", "Did you mean 'report'"),
    "a goal the model lacks": (SCENARIO, "find: hazard", "find: @hazards", "Did you mean 'hazard'"),
    "a model that is not there": (SCENARIO, "model: rescue", "model: @resque", "Did you mean 'rescue'"),
    "a test of a renamed rule": (BATTERY, "[fired: halt-when-flat]", "[fired: @halt-if-flat]", "'halt-when-flat'"),
    "a misspelt key of a test": (BATTERY, "    expect: [battery: {level: 48}]", "    @expects: [battery: {level: 48}]", "Did you mean 'expect'"),
}  # fmt: skip

# Slips that are valid rules: the file, the text as it is and with the slip, the question, and words of the answer.
FIRE, CASUALTY = "act: {name: report, label: fire}", "act: {name: report, label: lying_person}"
EXPLAINED = {
    "too high a threshold": (PEOPLE, "$label, probability: $p}\n      - test: $p >= 0.9", "$label, probability: $p}\n      - test: $p >= 0.999", CASUALTY, "probability is 0.9938, needs at least 0.999"),
    "a comparison turned round": (BATTERY, "$level <= $needed", "$level > $needed + 100", "turn-back-to-charge", "needs more than"),
    "a guard that is too wide": (PEOPLE, "not: {casualty: {place: $place}}", "not: {hazard: {}}", CASUALTY, "it is blocked by\n.*hazard: {place: a, label: fire}\n.*added by log-a-sure-hazard"),
    "the wrong status": (PEOPLE, "- goal: {id: survey, status: done}", "- goal: {id: survey, status: failed}", "plan-a-check", "status is .*, needs failed"),
    "a cue that never comes": (MISSION, "test: $category != null", "test: $category == null", "log-a-sure-hazard", "the eyes were not cued for hazard(.|\n)*needs null"),
    "a cue that is outranked": (MISSION, "  - name: notice-being-stuck\n", "  - name: pets\n    then: [derive: {cue: {category: animal, priority: 1}}]\n  - name: notice-being-stuck\n", "cue: {category: hazard}", "it lost in tick . to one with priority 1, against 0\n.*category: animal"),
    "a report that hogs the channel": (HAZARDS, "- add: {act: {name: report, place: $place, label: $label}}", "- derive: {act: {name: report, place: $place, label: $label, priority: 2}}", CASUALTY, "it lost on the channel 'reporting'.*\n.*label: fire"),
    "a rule that gets there first": (HAZARDS, "  - name: log-a-hazard-seen-twice\n", "  - name: rough-note\n    priority: 31\n    when: [belief: {category: hazard, place: $place}]\n    then: [add: {hazard: {place: $place, label: barrel}}]\n  - name: log-a-hazard-seen-twice\n", "log-a-sure-hazard", "it lost to rough-note(.|\n)*its priority is 31, against 30"),
    "a halt that comes too soon": (BATTERY, "- name: halt-when-flat\n    when:\n      - battery: {level: $level}\n      - test: $level <= 0", "- name: halt-when-flat\n    priority: 99\n    when:\n      - tick: {count: $_now}", "remember-the-dock", "halt-when-flat halted the run first"),
    "a reach that is too short": (HAZARDS, "level: 3, reach: 3}", "level: 3, reach: 1}", "at_risk: {place: b}", "is 2, needs at most 1"),
    "a note that expires": (HAZARDS, "      - add: {hazard: {place: $place, label: $label}}\n\n  - name: log-a-hazard-seen", "      - add: {hazard: {place: $place, label: $label}}\n        for: 1\n\n  - name: log-a-hazard-seen", "report-a-hazard", "report-a-hazard fired in ticks 1-3"),
}  # fmt: skip


def seed(name, right, wrong):
    """Returns the line that @ marks."""
    text = Path(name).read_text()
    assert right in text
    text = text.replace(right, wrong, 1)
    Path(name).write_text(text.replace("@", ""))
    return text[: text.index("@")].count("\n") + 1 if "@" in text else None


def test_the_mission_has_no_findings_before_a_slip(survey):
    assert check(Project(["."])).findings == []


@pytest.mark.parametrize("slip", CAUGHT)
def test_check_points_at_the_line(survey, slip):
    name, right, wrong, words = CAUGHT[slip]
    line = seed(name, right, wrong) or Path(name).read_text().splitlines().index("      - docked: {}") + 1
    findings = check(Project(["."])).findings
    assert (name, line) in [finding.where[:2] for finding in findings if words in finding.message], findings


class Eyes:
    """A fire lies at a, and a person at b."""

    def see(self, place, cue=None):
        label, category = {1: ("fire", "hazard"), 2: ("lying_person", "person")}[place]
        return [Percept("seen", label, category, cue=cue, presence=0.999)] if cue == category else []


def write_a_run():
    agent = Agent(load_rules(MISSION), Eyes(), record=True, skills={})
    start = [{"goal": {"id": "survey", "find": "hazard", "urgency": 2}}, {"battery": {"level": 12}}]
    start += [{"place": {"id": "a"}}, {"place": {"id": "b", "x": 2}}, {"pose": {"place": "a"}}]
    onwards = [{"pose": {"place": "b", "x": 2}}, {"goal": {"id": "survey", "status": "done"}}]
    records = [header_record(agent)]
    for place, facts, withdraw in [(1, start, []), (2, onwards, [{"goal": {}}, {"battery": {}}]), (2, [], [])]:
        agent.step(place, facts, withdraw=withdraw)
        records.append(tick_record(agent.last))
    Path("trace.jsonl").write_text("".join(map(as_line, records)))


def test_no_answer_names_these_causes_before_a_slip(survey):
    write_a_run()
    explainer = explain_trace(".")
    for *_, question, words in EXPLAINED.values():
        assert not re.search(words, str(explainer.why(question)))


@pytest.mark.parametrize("slip", EXPLAINED)
def test_why_names_the_cause(survey, exgate, slip):
    name, right, wrong, question, words = EXPLAINED[slip]
    seed(name, right, wrong)
    write_a_run()
    answer = exgate("why", ".", question)
    assert re.search(words, answer.out), answer.out + answer.err
