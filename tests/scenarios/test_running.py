from collections import Counter
from itertools import groupby

import numpy as np
import pytest

from exgate.errors import RunError
from exgate.perception import Percept, Perception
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


class Blind:
    def __init__(self):
        self.looks = []

    def see(self, frame, cue=None):
        self.looks.append((frame, cue))
        return []


LATE, PERSON, WAIT = "{goal: {id: late}}", "{goal: {find: person}}", "{act: {name: wait}}"
STORY = """
    events:
      - {at: 2, add: {act: {name: wait}}}
      - {at: 3, add: {goal: {id: late, urgency: 4}}}
      - {at: 4, add: {act: {name: wait}}}
      - {at: 5, remove: {goal: {find: person}}}
    max_ticks: 6
    metrics:
      waits: {count: {act: {name: wait}}}
      came: {first: {goal: {id: late}}}
      bumped: {first: {world.bump: {}}}
      most: {max: urgency, of: {goal: {}}}
      usual: {mean: urgency, of: {goal: {}}}
    scores: {pace: $waits / $ticks, twice: 2 * $pace, broken: 1 / $found, unknown: $bumped + 1}
"""
JUDGED = [
    (f"eventually: {LATE}", True, 3),
    (f"eventually: {LATE}, within: 3", True, 3),
    (f"eventually: {LATE}, within: 2", False, 2),
    ("eventually: {world.bump: {}}", False, 6),
    (f"never: {LATE}", False, 3),
    (f"never: {LATE}, within: 2", True, None),
    (f"always: {PERSON}", False, 5),
    ("always: {world.found: {count: 0}}", True, None),
    (f"eventually: {WAIT}", True, 2),
    (f"always: {PERSON}, until: {LATE}", True, 3),
    (f"always: {PERSON}, until: {{tick: {{count: 5}}}}", True, 5),
    (f"always: {PERSON}, until: {{tick: {{count: 6}}}}", False, 5),
    (f"always: {PERSON}, until: {LATE}, within: 2", False, 2),
    ("always: {world.at: {}}, until: {world.bump: {}}", False, 6),
    (f"never: {WAIT}, until: {LATE}", False, 2),
    (f"after: {LATE}, eventually: {WAIT}, within: 1", True, 4),
    (f"after: {WAIT}, eventually: {{tick: {{count: 3}}}}, within: 1", False, 5),
    (f"after: {WAIT}, always: {PERSON}, within: 1", False, 5),
    (f"after: {LATE}, always: {PERSON}, within: 1", True, None),
    ("after: {world.bump: {}}, eventually: {world.bump: {}}", True, None),
    ("never: {goal: {urgency: {above: 3}}}", False, 3),
    ("never: {goal: {urgency: {above: 4}}}", True, None),
    (f"eventually: {{all: [{LATE}, {WAIT}]}}", True, 4),
    (f"eventually: {{any: [{LATE}, {WAIT}]}}", True, 2),
    (f"eventually: {{not: {PERSON}}}", True, 5),
    ("metric: waits, at_most: 1", False, 4),
    ("metric: waits, at_least: 2, below: 3", True, None),
    ("metric: broken, at_least: 0", False, 1),
    ("always: {metric: pace, below: 0.5}", False, 2),
]


def test_expectations_metrics_and_scores_follow_a_known_story(small):
    listed = "".join(f"\n      - {{{expectation}}}" for expectation, _, _ in JUDGED)
    outcome = Simulation(load_scenario(small(f"{STORY}    expect:{listed}"), ["rules=agent"]), Blind()).run()
    judged = {text: verdict for (text, _, _), verdict in zip(JUDGED, outcome.expectations, strict=True)}
    assert [(text, verdict.passed, verdict.tick) for text, verdict in judged.items()] == JUDGED
    assert all((verdict.cause is None) == verdict.passed for verdict in outcome.expectations)
    assert judged[f"never: {LATE}"].cause.startswith("there is goal {id: late, urgency: 4")
    assert judged["metric: waits, at_most: 1"].cause == "waits is 2 at the end"
    assert (judged[f"eventually: {LATE}"].margin, judged["metric: waits, at_most: 1"].margin) == (0.5, -1)
    assert outcome.metrics == {"waits": 2, "came": 3, "bumped": None, "most": 4, "usual": 2}
    assert outcome.scores == {"pace": 2 / 6, "twice": 4 / 6, "broken": None, "unknown": None}


@pytest.mark.parametrize(("more", "ticks"), [("", [3]), (", repeat: true", [3, 5]), (", delay: 2", [5])])
def test_an_event_follows_its_trigger(small, more, ticks):
    scenario = load_scenario(
        small(STORY), ["rules=agent", f"events.1={{when: {WAIT}, add: {{act: {{name: report}}}}{more}}}"]
    )
    Simulation(scenario, Blind()).run(observers=[(records := []).append])
    assert [tick["tick"] for tick in records[1:-1] if any(deed["name"] == "report" for deed in tick["deeds"])] == ticks


def looks_under(small, faults, *more):
    """What the eyes of a robot that stands still get in 200 ticks."""
    overrides = ["rules=agent", "facts=[cue: {category: person}]", "max_ticks=200", f"faults={faults}", *more]
    Simulation(load_scenario(small(), overrides), eyes := Blind()).run()
    return eyes.looks


def test_each_fault_does_what_it_says_at_its_rate(small):
    clean = np.array([frame for frame, _ in looks_under(small, "{}")], float)
    assert len(looks_under(small, "{drop: 0.3}")) == pytest.approx(140, abs=15)
    late = np.array([frame for frame, _ in looks_under(small, "{late: 1, late_by: 3}")])
    assert np.array_equal(late, clean[:-3])
    noisy = np.array([frame for frame, _ in looks_under(small, "{noise: 10}")])
    assert (noisy - clean).std() == pytest.approx(10, abs=0.3)
    dark = np.array([frame for frame, _ in looks_under(small, "{}", "events=[{at: 101, faults: {darkness: 0.75}}]")])
    assert np.array_equal(dark[:100], clean[:100])
    assert np.abs(dark[100:] - clean[100:] / 4).max() <= 0.5
    cues = Counter(cue for _, cue in looks_under(small, "{wrong_cue: 0.4}"))
    assert (len(cues), cues["person"]) == (4, pytest.approx(120, abs=15))


def test_a_tick_that_breaks_in_the_rules_is_in_the_trace(small, write):
    write(
        "{include: agent, rules: [{name: r, when: [tick: {count: $n}],"
        " then: [add: {place: {id: a, x: 1 / ($n - 2)}}]}]}",
        "r.yaml",
    )
    with pytest.raises(RunError, match="in tick 2"):
        Simulation(load_scenario(small(), ["rules=r.yaml"]), Blind()).run(observers=[(records := []).append])
    assert [(record.get("tick"), record.get("broken")) for record in records[1:-1]] == [(1, None), (2, True)]
    assert records[2]["events"]


def test_the_stand_in_is_marked_and_asks_the_model_less_and_less(small, monkeypatch):
    asked, see = [], Perception.see
    monkeypatch.setattr(Perception, "see", lambda *given, **named: asked.append(1) or see(*given, **named))
    overrides = ["perception.stand_in=true", "perception.stand_in_worlds=4"]
    simulation = Simulation(load_scenario(small(), overrides))
    outcomes = [simulation.run(seed) for seed in range(20)]
    assert all(outcome.stand_in for outcome in outcomes)
    assert sum(outcome.found for outcome in outcomes) >= 17
    assert len(asked) < sum(outcome.ticks for outcome in outcomes) / 3
    assert Simulation(load_scenario(small(), overrides)).run(19) == outcomes[19]


@pytest.mark.parametrize("attention", ["gated", "masked", "none"])
def test_the_search_of_real_photographs_meets_its_floor(data, attention):
    overrides = [f"world.pictures={data / 'cifar10.npz'}", f"perception.attention={attention}"]
    simulation = Simulation(load_scenario("photo-search", overrides))
    outcomes = [simulation.run(seed) for seed in range(20)]
    assert sum(outcome.found for outcome in outcomes) >= 0.6 * 80
    assert sum(outcome.false_reports for outcome in outcomes) <= 0.15 * sum(outcome.reports for outcome in outcomes)
