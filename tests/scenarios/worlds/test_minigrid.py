import numpy as np
import pytest
from minigrid.core.world_object import WorldObj

from exgate.agent import Action
from exgate.errors import InputError
from exgate.perception import Percept, Perception
from exgate.perception.runtime.folder import SHIPPED
from exgate.perception.search.tiles import Tiled
from exgate.scenarios import Simulation, load_scenario
from exgate.scenarios.worlds.checking.world import check_world
from exgate.scenarios.worlds.contract import Episode
from exgate.scenarios.worlds.minigrid.adapter import MiniGridAdapter
from exgate.scenarios.worlds.minigrid.tiles import category_of, class_of
from exgate.scenarios.worlds.settings import MiniGridSettings

TASKS = ("BabyAI-GoToLocal", "MiniGrid-Fetch-8x8-N3")


def start(task, seed):
    return Episode(MiniGridSettings(id=task).make(None), seed)


@pytest.mark.parametrize("task", TASKS)
def test_the_rules_carry_out_the_mission(task):
    simulation = Simulation(load_scenario("minigrid", [f"world.id={task}"]))
    outcomes = [simulation.run(seed) for seed in range(4)]
    assert all(one.passed and one.found == 1 and one.reward > 0.5 for one in outcomes)


@pytest.mark.parametrize("task", TASKS)
def test_nearly_every_mission_succeeds(task, data):
    simulation = Simulation(load_scenario("minigrid", [f"world.id={task}"]))
    assert sum(simulation.run(seed).found for seed in range(4, 54)) >= 49


def test_without_its_eyes_the_agent_finds_nothing():
    class Blind:
        def see(self, frame, cue=None):
            return [Percept("absent", category=cue, cue=cue)]

    simulation = Simulation(load_scenario("minigrid", [f"world.id={TASKS[1]}", "max_ticks=20"]), Blind())
    assert [simulation.run(seed).found for seed in range(3)] == [0, 0, 0]


def test_the_agent_is_told_only_the_words_and_its_odometry():
    episode = start(TASKS[0], 0)
    *words, pose = episode.facts
    assert " ".join(fact["word"]["text"] for fact in words) == episode.adapter.describe()["mission"]
    assert (pose["pose"]["x"], pose["pose"]["y"], episode.frame.shape) == (0, 0, (56, 56, 3))
    episode.step([Action("left")])
    assert [next(iter(fact)) for fact in episode.facts] == ["pose", "result"]


@pytest.mark.parametrize("seed", range(5))
def test_the_tiles_are_seen_as_minigrids_own_symbols_say(seed):
    episode = start(TASKS[0], seed)
    symbols, expected = episode.adapter.env.unwrapped.gen_obs()["image"], {}
    for column, row in zip(*np.nonzero(symbols[..., 0]), strict=True):
        thing = WorldObj.decode(*symbols[column, row])
        expected[8 * column, 8 * row] = (class_of(thing), "key" if category_of(thing) == "key" else None)
    percepts = Tiled(Perception.load("minigrid"), (7, 7)).see(episode.frame, "key")
    seen = {one.box[:2]: (one.label, one.cue) for one in percepts if one.status == "seen"}
    assert seen == expected | {(24, 48): ("agent", None)}


def test_a_cue_that_no_tile_answers_is_absent_and_odd_frames_are_refused():
    eyes = Tiled(Perception.load("minigrid"), (7, 7))
    answers = [one for one in eyes.see(start(TASKS[1], 0).frame, "box") if one.cue]
    assert [(one.status, one.box) for one in answers] == [("absent", None)]
    with pytest.raises(InputError, match="60 x 56 pixels does not divide"):
        eyes.see(np.zeros((56, 60, 3), np.uint8))


def test_a_move_turns_first_and_a_wall_is_reported():
    episode = start("MiniGrid-Empty-5x5", 0)
    for status in ("done", "failed"):
        episode.step([Action("move", {"direction": "north"})])
        assert episode.facts[-1]["result"].get("status", "done") == status
        assert episode.truth[0] == {"world.at": {"x": 1, "y": 1, "heading": 270, "place": ""}}


def test_waiting_does_not_end_a_mission_that_done_would():
    episode = start("MiniGrid-GoToObject-6x6-N2", 0)
    episode.step([])
    assert not episode.ended


def test_the_adapter_passes_the_checker_and_names_the_nearest_environment():
    assert check_world(MiniGridAdapter, options={"id": TASKS[0]}, steps=5) == []
    with pytest.raises(InputError, match="Did you mean 'BabyAI-GoToLocal-v0'"):
        start("BabyAI-GotoLocl", 0)
    with pytest.raises(InputError, match="no environment 'CartPole-v1'"):
        start("CartPole-v1", 0)


def test_the_model_is_small():
    assert sum(file.stat().st_size for file in (SHIPPED / "minigrid").iterdir()) < 700_000
