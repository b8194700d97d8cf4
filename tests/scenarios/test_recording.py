import json

import pytest

from exgate.agent.trace.reading import read_trace
from exgate.perception import Percept
from exgate.scenarios import Simulation, load_scenario
from tests.perception.cameras.footage import SECOND, flat, write_bag


class SeesRed:
    def see(self, frame, cue=None):
        presence = 0.999 if frame[0, 0, 0] > frame[0, 0, 2] else 0.001
        status, label = ("seen", "adult") if presence > 0.5 else ("absent", None)
        return [Percept(status, label, "person", 0.99, cue=cue, presence=presence)]


@pytest.fixture
def scenario(tmp_path):
    """Ten frames a second for three seconds. Someone is there from 1 s on."""
    colours = [(100 + number, 0, 0) if number >= 10 else (0, 0, 100 + number) for number in range(30)]
    frames = [("/eye", 50 * SECOND + number * SECOND // 10, flat(one), "rgb8") for number, one in enumerate(colours)]
    write_bag(tmp_path / "walk.bag", frames)

    def write(world="", rest="rules: [agent/search]\nfacts: [goal: {find: person}]"):
        text = f"name: walk\nworld: {{kind: recording, source: walk.bag, {world}}}\nperception: {{model: rescue}}\n"
        (tmp_path / "walk.yaml").write_text(text + rest)
        return tmp_path / "walk.yaml"

    return write


def test_reports_are_judged_by_what_each_place_shows(scenario):
    path = scenario("places: {hall: [0, 0.9], lab: [1, 1.9], yard: [2, 3]}, shows: {person: [[1, 1.5], [0, 0.1]]}")
    records = []
    outcome = Simulation(load_scenario(path), SeesRed()).run(observers=[records.append])
    assert (outcome.ticks, outcome.ended) == (30, "world")
    assert (outcome.targets, outcome.found, outcome.reports, outcome.false_reports) == (2, 1, 2, 1)
    truth = [fact for record in records for fact in record.get("world") or () if "world.false_report" in fact]
    assert truth == [{"world.false_report": {"place": "yard", "category": "person", "label": "adult"}}]


def test_rules_run_on_the_recordings_clock_and_may_do_anything(scenario, exgate, tmp_path):
    (tmp_path / "late.yaml").write_text("""
        include: [agent]
        rules: [{name: late, when: [tick: {seconds: $s}, test: $s > 1.9], then: [add: {act: {name: honk}}]}]
    """)
    path = scenario("every: 2", "rules: [late.yaml]")
    assert json.loads(exgate("run", path, "--out", tmp_path / "run", "--json").out)["ticks"] == 15
    honks = [record["tick"] for record in read_trace(tmp_path / "run") if record.get("deeds")]
    assert honks == [11, 12, 13, 14, 15]


@pytest.mark.parametrize(
    ("world", "words"),
    [
        ("topic: /nose", "no frames on '/nose'"),
        ("shows: {persons: [[0, 1]]}", "Did you mean 'person'"),
        ("places: {hall: [2, 1]}", "the first and then the last second"),
    ],
)
def test_a_mistake_is_named(scenario, exgate, tmp_path, world, words):
    outcome = exgate("run", scenario(world), "--out", tmp_path / "run")
    assert outcome.status == 2
    assert words in outcome.err
