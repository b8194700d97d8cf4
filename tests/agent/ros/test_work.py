"""What the node does, without ROS."""

import itertools
import math
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from exgate.agent.ros.parameters import LIVE, Parameters
from exgate.agent.ros.work.health import Health
from exgate.agent.ros.work.pipeline import Arrival, Pipeline
from exgate.agent.trace.reading import read_trace
from exgate.errors import InputError
from exgate.perception import Percept

SECOND = 10**9
CUEING = """
include: [agent]
types: {battery: {level: float}, number: {n: int}}
rules:
  - {name: cue, when: [goal: {find: $category}], then: [derive: {cue: {category: $category}}]}
  - {name: beep, when: [battery: {level: $level}, test: 1 / $level > 2], then: [add: {act: {name: beep}}]}
"""


class Robot:
    """Stands in for the wiring. Time is in seconds."""

    def __init__(self, folder, rules=None, **values):
        self.log, self.answers, self.ticks = [], [], []
        self.health = Health(lambda level, text: self.log.append(text))
        if rules:
            (folder / "rules.yaml").write_text(rules)
            values |= {"rules": str(folder / "rules.yaml"), "trace": str(folder / "runs")}
        self.pipeline = Pipeline(Parameters(model="rescue", threads=1, **values), self.health, "/exgate")
        self.agent = self.pipeline.agent
        self._shades = itertools.cycle(range(256))

    def at(self, now, stamp=None, encoding="mono8"):
        header = SimpleNamespace(stamp=SimpleNamespace(sec=0, nanosec=round((stamp or 0) * SECOND)))
        data = bytes([next(self._shades)] * 4)
        frame = SimpleNamespace(header=header, encoding=encoding, width=2, height=2, step=2, is_bigendian=0, data=data)
        arrival = None if stamp is None else Arrival(frame, "/image", time.perf_counter())
        self.pipeline.handle(arrival, round(now * SECOND), self)

    def facts(self, kind):
        return self.agent.agent.engine.facts(kind)

    def result(self, header, width, height, answer):
        self.answers.append(answer)

    def tick(self, tick, now):
        self.ticks.append(tick)


@pytest.fixture
def robot(tmp_path):
    made = []
    yield lambda *arguments, **values: made.append(Robot(tmp_path, *arguments, **values)) or made[-1]
    for one in made:
        one.pipeline.close()


def test_a_cue_that_changes_during_a_look_does_not_tag_its_result(robot, monkeypatch):
    robot = robot(cue="person")
    model = robot.pipeline.sight.model
    see = model.see
    monkeypatch.setattr(model, "see", lambda *given: robot.pipeline.change({"cue": "hazard"}) or see(*given))
    robot.at(1, 1)
    robot.at(2, 2)
    assert [(answer.cues, answer.percepts[0].cue) for answer in robot.answers] == [
        (["person"], "person"),
        (["hazard"], "hazard"),
    ]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"cue": "persn"}, "Did you mean 'person'"),
        ({"model": "nowhere", "cue": "hazard"}, "no model folder"),
        ({"max_rate": -1}, "parameter max_rate"),
        ({"rules": "a.yaml"}, "not added or taken away"),
        ({"tick_rate": 3}, "read when the node is configured"),
    ],
)
def test_a_refused_change_changes_nothing(robot, values, words):
    pipeline = robot(cue="person").pipeline
    before = pipeline.parameters, pipeline.sight
    with pytest.raises(InputError, match=words):
        pipeline.change(values)
    assert (pipeline.parameters, pipeline.sight) == before


def test_a_percept_lasts_from_its_stamp_and_not_past_a_jump_back(robot):
    robot = robot(CUEING)
    counts = []
    for now, stamp in [(10, 9.5), (10.4, None), (10.6, None), (11, 5), (12, 99), (12.9, None), (3, None)]:
        robot.at(now, stamp)
        counts.append(len(robot.facts("percept")))
    assert counts == [1, 1, 0, 0, 1, 1, 0]
    assert "older than percept_lifetime" in robot.log[0]
    robot.pipeline.change({"trust_stamps": False})
    robot.at(11, 5)
    assert len(robot.facts("percept")) == 1


def test_a_clock_that_stands_still_does_not_pile_up_percepts(robot):
    robot = robot(CUEING)
    for _ in range(5):
        robot.at(0, 7)
    assert len(robot.facts("percept")) == 1


def test_facts_are_taken_in_order_and_a_bad_message_whole_or_not_at_all(robot):
    robot = robot(CUEING)
    for level in (0.9, 0.8):
        robot.agent.inbox.put("facts", f"[remove: {{battery: {{}}}}, battery: {{level: {level}}}]")
    for bad in ("[battery: {level: 0.7}, batery: {}]", "percept: {label: adult}", "{", "person"):
        robot.agent.inbox.put("facts", bad)
    robot.agent.inbox.put("goal", "person")
    robot.agent.inbox.put("goal", '{"find": "hazard", "urgency": 2}')
    robot.at(1)
    assert [fact.level for fact in robot.facts("battery")] == [0.8]
    assert [(goal.find, goal.urgency) for goal in robot.facts("goal")] == [("person", 0), ("hazard", 2)]
    assert robot.health.status().values["facts problems"] == "4"
    assert "Did you mean 'battery'" in robot.log[0]


def test_odometry_gives_a_heading_and_the_nearest_place_in_reach(robot):
    robot = robot(CUEING)
    robot.agent.inbox.put("facts", "[place: {id: door, x: 1}, place: {id: desk, x: 1.5}]")
    turn, poses = SimpleNamespace(x=0, y=0, z=math.sin(0.5), w=math.cos(0.5)), []
    for x in (1.3, math.nan, 2.1):
        robot.agent.odometry = SimpleNamespace(position=SimpleNamespace(x=x, y=0), orientation=turn)
        robot.at(1)
        poses += [(pose.x, round(pose.heading, 6), pose.place) for pose in robot.facts("pose")]
    assert poses == [(1.3, 1, "desk"), (1.3, 1, "desk"), (2.1, 1, "")]


def test_an_agent_outlives_bad_cues_frames_and_rules_and_its_trace_stays_whole(robot, exgate):
    robot = robot(CUEING)
    robot.agent.inbox.put("goal", "unicorn")
    robot.at(1, 1)
    assert robot.answers[-1].cues == []
    robot.at(2, 2, "16UC1")
    robot.agent.inbox.put("facts", "battery: {level: 0}")
    robot.at(3)
    robot.agent.inbox.put("facts", "[remove: {battery: {}}, battery: {level: 0.1}]")
    robot.at(4)
    assert [line.partition(":")[0] for line in robot.log] == ["cue", "frame", "rules"]
    assert [deed.act.name for deed in robot.ticks[-1].deeds] == ["beep"]
    assert "level: 0.1" in exgate("why", robot.agent.trace.folder, "act: {name: beep}").out


def test_a_long_trace_keeps_to_its_size_and_can_still_explain(robot, exgate):
    robot = robot(CUEING, trace_megabytes=0.1)
    robot.agent.inbox.put("goal", "person")
    for tick in range(1, 601):
        robot.at(tick, tick if tick % 100 == 0 else None)
    folder = robot.agent.trace.folder
    assert 50_000 < sum(part.stat().st_size for part in folder.iterdir()) < 102_000
    ticks = [record["tick"] for record in read_trace(folder) if record["kind"] == "tick"]
    assert 1 < ticks[0] < ticks[-1] == 600
    assert "find: person" in exgate("why", folder, "cue").out


def test_a_full_disk_ends_the_trace_and_not_the_agent(robot, monkeypatch):
    robot = robot(CUEING)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(robot.agent.trace, "_write", full)
    robot.at(1)
    robot.at(2, 2)
    assert len(robot.answers) == 1
    assert "No space left" in robot.health.status().message


def test_a_problem_that_repeats_is_logged_once_a_minute_and_fades_when_it_stops():
    log, now = [], 0
    health = Health(lambda *line: log.append(line), lambda: now)
    for now in range(130):  # noqa: B007
        health.report("frame", "torn")
    assert (len(log), health.status().level) == (3, "error")
    now += 6
    assert (health.status().level, health.status().values) == ("ok", {"frame problems": "130"})


def test_without_ros_the_command_says_what_to_do(exgate, monkeypatch):
    monkeypatch.setattr("exgate.commands.ros.find_spec", lambda _: None)
    outcome = exgate("ros", "--model", "rescue", "--ros-args", "-p", "cue:=person")
    assert outcome.status == 2
    assert "Source ROS's setup.bash" in outcome.err


def test_the_guide_lists_every_parameter():
    guide = (Path(__file__).parents[3] / "docs" / "ros.md").read_text(encoding="utf-8")
    live, fixed = guide.partition("## Parameters")[2].split("Those can be set while the node runs.")
    assert [name for name in Parameters.model_fields if f"`{name}`" not in (live if name in LIVE else fixed)] == []


def test_the_launcher_starts_the_exgate_of_a_venv_that_is_not_on_the_path():
    script = Path(__file__).parents[3] / "docs" / "examples" / "exgate_ros" / "scripts" / "node"
    lost = subprocess.run([script], env={"PATH": "/nowhere"}, capture_output=True, text=True)
    assert (lost.returncode, "EXGATE_VENV" in lost.stderr) == (2, True)
    found = subprocess.run([script, "--help"], env={"PATH": "/nowhere", "EXGATE_VENV": sys.prefix}, capture_output=True)
    assert b"ROS 2 node" in found.stdout


def test_tracks_go_when_the_camera_falls_silent(robot, monkeypatch):
    robot = robot("include: [agent/scenes]")
    seen = Percept("seen", "dog", "animal", box=(0, 0, 1, 1))
    monkeypatch.setattr(robot.pipeline.sight.model, "see", lambda *_: [seen])
    counts = []
    for now, stamp in [(1, 1), (1.9, None), (2.1, None)]:
        robot.at(now, stamp)
        counts.append(len(robot.facts("track")))
    assert counts == [1, 1, 0]


def test_captions_and_answers_come_while_the_agent_ticks_on(data, robot):
    node = robot("include: [agent/language]")
    node.agent.inbox.put("facts", "[describe: {}, ask: {question: what is on the table}]")
    for tick in range(1, 3000):
        node.at(tick / 1000, tick / 1000)
        if node.facts("caption") and node.facts("answer"):
            break
        time.sleep(0.05)
    (caption,), (answer,) = node.facts("caption"), node.facts("answer")
    assert (caption.model, answer.model, caption.tick) == ("flickr8k", "daquar", 1)
    assert caption.guess
    assert sum(len(record.get("replies", ())) for record in read_trace(node.agent.trace.folder)) == 2


def test_a_file_that_holds_no_rules_is_not_quoted_to_the_network(tmp_path):
    (tmp_path / "notes").write_text("private words")
    with pytest.raises(InputError, match=r"ends in \.yaml"):
        Parameters().changed({"rules": str(tmp_path / "notes")})


def test_a_running_node_takes_rule_files_only_from_beside_its_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, blind = Parameters(rules="mission/rules.yaml"), Parameters()
    for rules in ("mission/night/more.yaml", tmp_path / "mission" / "other.yml", "agent/search", ""):
        first.require_near(rules)
        blind.require_near(rules)
    for node, rules in [(first, "own.yaml"), (first, "mission/../own.YAML"), (blind, "../own.json")]:
        with pytest.raises(InputError, match="only from"):
            node.require_near(rules)


def test_a_rule_that_breaks_between_two_ticks_repeats_no_action_and_loses_no_message(robot):
    robot = robot("""
        include: [agent]
        types: {load: {kilos: float}, share: {kilos: float}}
        rules:
          - {name: go, when: [tick: {count: 1}], then: [add: {act: {name: lift}}, add: {load: {kilos: 6}}]}
          - name: share
            when: [load: {kilos: $kilos}, {count: {act: {}}, as: $acts}]
            then: [derive: {share: {kilos: $kilos / $acts}}]
    """)
    robot.at(1)
    robot.agent.inbox.put("goal", "person")
    robot.at(2)
    assert "division by zero" in robot.log[0]
    assert [(tick.count, len(tick.deeds)) for tick in robot.ticks] == [(1, 1), (2, 0)]
    assert [goal.find for goal in robot.facts("goal")] == ["person"]
    assert [record["tick"] for record in read_trace(robot.agent.trace.folder) if "tick" in record] == [1, 2]
