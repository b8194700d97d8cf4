import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from exgate.agent import Agent, Settings
from exgate.agent.explain.sources import explain_trace
from exgate.agent.trace.records import as_line, header_record, tick_record
from exgate.perception import Percept
from exgate.symbolic import load_rules


class Eyes:
    def see(self, frame, cue=None):
        return [Percept("seen", "dog", "animal", 0.9, cue=cue, presence=0.999)]


@pytest.fixture
def agent(tmp_path):
    """It walks one cell to the yard, and reports a dog there. The frame of tick n has the grey level 20 n."""
    agent = Agent(load_rules("agent/search"), Eyes(), Settings(latency=1), record=True)
    start = [{"goal": {"find": "animal"}}, {"place": {"id": "yard", "x": 1}}, {"pose": {}}]
    records = [header_record(agent)]
    for tick in range(1, 9):
        frame = np.full((8, 8, 3), 20 * tick, np.uint8)
        agent.step(frame, start if tick == 1 else {"pose": {"x": 1, "place": "yard"}})
        records.append(tick_record(agent.last, frame))
    (tmp_path / "trace.jsonl").write_text("".join(map(as_line, records)))
    return agent


def test_a_report_leads_down_to_its_percepts_their_pictures_and_their_cue(agent, exgate, tmp_path):
    answer = explain_trace(tmp_path).why("act", name="report")
    (belief,) = [reason for reason in answer if reason.fact and reason.fact._type == "belief"]
    assert [look.fact.tick for look in belief.because] == list(range(2, 2 + belief.fact.looks))
    assert {look.because[0].fact.category for look in belief.because} == {"animal"}

    outcome = exgate("why", tmp_path, "act: {name: report}", "--pictures", tmp_path / "seen")
    assert "from the frame of tick 2, under the cue animal" in outcome.out
    assert np.asarray(Image.open(tmp_path / "seen/tick-2.webp")).mean() == pytest.approx(40, abs=3)


@pytest.mark.parametrize("subject", [None, "act", "cue", "belief", "give-up-on-a-trip", "report-a-finding"])
def test_a_live_agent_gives_the_answers_of_its_trace(agent, tmp_path, subject):
    trace = explain_trace(tmp_path)
    for tick in 1, 5:
        assert str(agent.why(subject, tick)) == str(trace.why(subject, tick) if subject else trace.why_tick(tick))


def test_a_step_of_a_skill_is_explained_by_its_act(agent, exgate, tmp_path):
    answer = json.loads(exgate("why", tmp_path, "act: {name: move}", "--json").out)
    assert (answer["fact"]["act"]["name"], answer["rule"]) == ("go_to", "head-for-the-active-goal")
    assert answer["because"][0]["text"] == "it was carried out in tick 1: move: {direction: east}"


def test_bad_questions_and_damaged_traces_get_one_message(agent, exgate, tmp_path):
    assert "this history has 0 to 8" in exgate("why", tmp_path, "--tick", 9).err
    assert "Did you mean 'finish-a-check'" in exgate("why", tmp_path, "--not", "finish-check").err
    path = tmp_path / "trace.jsonl"
    path.write_text(path.read_text().replace('"events"', '"evens"'))
    outcome = exgate("why", path)
    assert (outcome.status, "damaged" in outcome.err) == (2, True)


def test_why_loads_no_array_or_network_library(agent, tmp_path):
    script = (
        "import contextlib, sys; from exgate.cli import main\n"
        "with contextlib.suppress(SystemExit): main(['why', sys.argv[1], 'belief'])\n"
        "print(sorted({'numpy', 'onnxruntime', 'torch'} & set(sys.modules)))"
    )
    out = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True).stdout
    assert "weighed from" in out
    assert out.endswith("[]\n")


def test_a_value_that_no_fact_can_hold_is_damage(exgate, tmp_path):
    exgate("run", "rescue", "--set", "max_ticks=1", "--out", tmp_path)
    header, tick, _ = map(json.loads, (tmp_path / "trace.jsonl").read_text().splitlines())
    next(event["new"] for event in tick["events"] if "new" in event)[-1] = {}
    (tmp_path / "trace.jsonl").write_text(f"{json.dumps(header)}\n{json.dumps(tick)}\n")
    assert "this trace is damaged" in exgate("why", tmp_path).err


def test_a_folder_of_runs_suggests_one(exgate, tmp_path):
    (run := tmp_path / "worst" / "v0-seed3").mkdir(parents=True)
    (run / "trace.jsonl").touch()
    assert f"such as {run}." in exgate("why", tmp_path).err
