from itertools import groupby

import pytest

from exgate.perception import Percept
from exgate.scenarios import Simulation, load_scenario


class RedEyes:
    def see(self, frame, cue=None):
        presence = 0.999 if frame[..., 0].mean() > 50 else 0.001
        return [Percept("unknown", category=cue, cue=cue, presence=presence, guess="truck")]


def test_with_sure_eyes_the_search_finds_every_target_and_nothing_else(plain_pictures):
    simulation = Simulation(load_scenario("photo-search", [f"world.pictures={plain_pictures}"]), RedEyes())
    for seed in range(3):
        outcome = simulation.run(seed)
        assert (outcome.passed, outcome.found, outcome.reports, outcome.ended) == (True, 4, 4, "halt")


def test_the_rescue_robot_breaks_off_for_hazards_and_resumes():
    records = []
    outcome = Simulation(load_scenario("rescue")).run(observers=[records.append])
    ticks = records[1:-1]
    cues = [cue for cue, _ in groupby(tick["cues"][0]["category"] for tick in ticks if tick["cues"])]
    assert cues[:3] == ["person", "hazard", "person"]
    assert any(tick["goal"].startswith("hazard-at-") for tick in ticks if tick["goal"])
    assert ticks[39]["goal"].startswith(("alarm", "hazard-at-"))
    assert (outcome.passed, outcome.found, outcome.false_reports) == (True, 3, 0)
    assert outcome.reports > 3
    assert not any("world." in str(tick["events"]) for tick in ticks)


def test_recording_changes_nothing(small):
    simulation = Simulation(load_scenario(small()))
    assert simulation.run(5) == simulation.run(5, [lambda record: None])


@pytest.mark.parametrize(
    ("expectation", "passed", "tick"),
    [
        ("{eventually: {goal: {id: late}}}", True, 3),
        ("{eventually: {goal: {id: late}}, within: 3}", True, 3),
        ("{eventually: {goal: {id: late}}, within: 2}", False, None),
        ("{never: {goal: {id: late}}}", False, 3),
        ("{never: {goal: {id: late}}, within: 2}", True, None),
        ("{always: {goal: {find: person}}}", False, 5),
        ("{always: {world.found: {count: 0}}}", True, None),
        ("{eventually: {act: {name: wait}}}", True, 2),
    ],
)
def test_events_happen_at_their_tick_and_expectations_see_them(small, expectation, passed, tick):
    name = small(f"""
        events:
          - {{at: 2, add: {{act: {{name: wait}}}}}}
          - {{at: 3, add: {{goal: {{id: late}}}}}}
          - {{at: 5, remove: {{goal: {{find: person}}}}}}
        max_ticks: 6
        expect: [{expectation}]
    """)
    outcome = Simulation(load_scenario(name, ["rules=agent"])).run()
    assert (outcome.passed, outcome.expectations[0].tick, outcome.ticks) == (passed, tick, 6)


@pytest.mark.parametrize("attention", ["gated", "masked", "none"])
def test_the_search_of_real_photographs_meets_its_floor(data, attention):
    overrides = [f"world.pictures={data / 'cifar10.npz'}", f"perception.attention={attention}"]
    simulation = Simulation(load_scenario("photo-search", overrides))
    outcomes = [simulation.run(seed) for seed in range(20)]
    assert sum(outcome.found for outcome in outcomes) >= 0.6 * 80
    assert sum(outcome.false_reports for outcome in outcomes) <= 0.15 * sum(outcome.reports for outcome in outcomes)
