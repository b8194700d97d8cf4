import pytest

from exgate.agent import Agent, Settings
from exgate.errors import InputError
from exgate.perception import Percept
from exgate.symbolic import load_rules

SCENES = "include: [agent/scenes]"


def thing(x, y=0, label="dog", category="animals", size=20, cue=None):
    return Percept("seen", label, category, box=(x, y, x + size, y + size), cue=cue)


def places(agent):
    return {track.id: track.x - 10 for track in agent.engine.facts("track")}


class Listening:
    def __init__(self):
        self.calls = []

    def see(self, frame, cue=None, **options):
        self.calls.append((cue, options))
        return frame


def test_two_alike_objects_keep_their_identities_as_they_cross(agent_for):
    agent = agent_for(SCENES)
    for step in range(9):
        agent.step([thing(12 * step), thing(100 - 12 * step, y=2)][:: -1 if step % 2 else 1])
    assert places(agent) == {1: 96, 2: 4}


def test_a_hidden_object_is_met_again_where_it_was_heading(agent_for):
    agent = agent_for(SCENES)
    for frame in ([thing(0)], [thing(12)], [], [], [thing(48, label="cat")]):
        agent.step(frame)
    ((id, label, sightings),) = [(one.id, one.label, one.sightings) for one in agent.engine.facts("track")]
    assert (id, label, sightings) == (1, "cat", 3)


def test_another_category_or_another_place_is_another_object(agent_for):
    agent = agent_for(SCENES)
    agent.step([thing(0)], {"pose": {"place": "hall"}})
    agent.step([thing(0, label="car", category="vehicles")])
    agent.step([thing(0)], {"pose": {"place": "yard"}})
    assert list(places(agent)) == [1, 2, 3]


def test_identity_survives_a_pan_and_a_zoom(agent_for):
    agent = agent_for(SCENES)
    agent.step([thing(150, 50)], {"pose": {"view": [0, 0, 200, 100]}})
    agent.step([thing(40, 20, size=40)], {"pose": {"view": [130, 40, 230, 90], "zoom": 2}})
    assert places(agent) == {1: 150}


def test_a_track_is_lost_only_by_looks_that_should_have_found_it():
    agent = Agent(load_rules("agent/scenes"), Listening())
    agent.step([thing(150, cue="animals")])
    for facts in (
        {"pose": {"view": [300, 0, 500, 100]}},
        [{"pose": {}}, {"cue": {"category": "vehicles"}}],
        {"cue": {"category": "animals", "priority": 1, "region": [0, 0, 100, 100]}},
    ):
        for _ in range(6):
            agent.step([], facts)
        assert [track.misses for track in agent.engine.facts("track")] == [0]
    for _ in range(5):
        agent.step([], {"cue": {"category": "animals", "priority": 2}})
    assert places(agent) == {}
    agent.step([thing(150)])
    assert list(places(agent)) == [2]


def test_the_same_pixels_are_one_sighting(agent_for):
    agent = agent_for(SCENES, answer=lambda frame, cue: [thing(0)])
    for frame in (b"same", b"same", b"new"):
        agent.step(frame)
    assert [track.sightings for track in agent.engine.facts("track")] == [2]


def test_each_cue_directs_its_own_search_in_the_frame_s_pixels():
    agent = Agent(load_rules("agent/scenes"), Listening(), Settings(cues_per_tick=3))
    directed = {"category": "a", "region": [110, 20, 130, 40], "budget": 2, "balance": 0}
    cues = [{"cue": directed}, {"cue": {"category": "b"}}, {"cue": {"category": "c"}}]
    agent.step([], [{"pose": {"view": [100, 0, 200, 50], "zoom": 2}}, *cues])
    assert agent.eyes.calls == [("a", {"region": (20, 40, 60, 80), "budget": 2, "balance": 0}), (["b", "c"], {})]


def test_eyes_that_cannot_search_are_not_silently_given_a_budget(agent_for):
    with pytest.raises(InputError, match="a cue sets budget, but these eyes do not search"):
        agent_for(SCENES).step([], {"cue": {"category": "a", "budget": 2}})
