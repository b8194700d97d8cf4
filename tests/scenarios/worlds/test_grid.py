import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from exgate.agent import Action
from exgate.agent.acting.go_to import DIRECTIONS
from exgate.errors import InputError, RunError
from exgate.perception.data.datasets import load_dataset
from exgate.scenarios.worlds.adapter import GridAdapter
from exgate.scenarios.worlds.contract import Episode
from exgate.scenarios.worlds.grid import place_name
from exgate.scenarios.worlds.photos import PhotoWorld
from exgate.scenarios.worlds.rubble.training_set import write_training_set
from exgate.scenarios.worlds.rubble.world import RubbleWorld
from exgate.scenarios.worlds.settings import PhotoSettings, RubbleSettings


def photo_world(path, **settings):
    return PhotoWorld(PhotoSettings(**{"target": "vehicles", **settings}), load_dataset(path))


def act(world, name, **arguments):
    return world.step(GridAdapter(world).command([Action(name, arguments)]))


def test_both_worlds_pass_gymnasiums_checker(plain_pictures):
    for world in (RubbleWorld(), photo_world(plain_pictures)):
        check_env(world, skip_render_check=True)


@pytest.mark.parametrize("seed", range(10))
def test_every_pile_can_be_reached_however_many_walls_there_are(seed):
    world = RubbleWorld(RubbleSettings(target="person", walls=0.5))
    world.reset(seed=seed)
    floor = {(x, y) for x in range(12) for y in range(12)} - world.layout.walls
    reached = {world.layout.start}
    for _ in floor:
        reached |= {(x + a, y + b) for x, y in reached for a, b in DIRECTIONS.values()} & floor
    assert len(floor) == 72
    assert reached == floor >= world.layout.places.keys()
    assert world.score.targets == 3


def test_a_photo_world_has_the_stated_mix_of_test_pictures(plain_pictures):
    world = photo_world(plain_pictures)
    world.reset(seed=3)
    places = world.describe()["places"]
    pictures = [index for place in places for index in place["pictures"]]
    assert (len(places), len(pictures), len(set(pictures))) == (40, 60, 60)
    assert sum(place["shows"].count("truck") for place in places) == world.score.targets == 4
    for place in places:
        frame = world.picture((place["x"], place["y"]), np.random.default_rng(0))
        red = 200 * place["shows"].count("truck") / len(place["shows"])
        assert frame.mean(axis=(0, 1))[[0, 2]] == pytest.approx([red, 0], abs=4)
        assert frame[..., 1].std() == pytest.approx(8, abs=1)


def test_each_look_is_new_and_does_not_depend_on_the_route(plain_pictures):
    world = photo_world(plain_pictures)
    frames = []
    for waits in (0, 3):
        world.reset(seed=1)
        for _ in range(waits):
            act(world, "wait")
        frames.append([act(world, "move", direction="east")[0]["frame"], act(world, "wait")[0]["frame"]])
    assert np.array_equal(frames[0], frames[1])
    assert not np.array_equal(*frames[0])


def test_a_target_is_found_once_and_a_report_is_judged_by_its_category():
    world = RubbleWorld()
    world.reset(seed=0)
    person, hazard = (
        next(place_name(cell) for cell in world.layout.places if world.holds(cell, name))
        for name in ("person", "hazard")
    )
    reports = [(person, "lying_person"), (person, "person"), (hazard, "hazard"), (hazard, "person"), (person, "dog")]
    assert [act(world, "report", place=place, label=label)[1] for place, label in reports] == [1, 0, 0, -1, -1]
    assert (world.score.found, world.score.reports, world.score.false_reports) == (1, 5, 2)
    assert (world.score.lures, world.score.false_alarms) == (len(world.layout.places) - 3, 1)


def test_a_wall_stops_the_robot_and_the_agent_is_told(plain_pictures):
    world = photo_world(plain_pictures)
    adapter = GridAdapter(world)
    adapter.facts(world.reset(seed=0)[0])
    observation, *_, info = world.step(adapter.command([Action("move", {"direction": "west"})]))
    assert {"world.bump": {"x": -1, "y": 0}} in info["facts"]
    assert adapter.facts(observation) == [
        {"pose": {"x": 0, "y": 0, "place": "x0y0"}},
        {"result": {"name": "move", "place": None, "status": "failed", "reason": "blocked"}},
    ]


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("reprot", {}, "Did you mean 'report'"),
        ("move", {"direction": "nort"}, "Did you mean 'north'"),
        ("report", {"label": "persn"}, "Did you mean 'person'"),
        ("report", {"place": "yard"}, "no place 'yard'"),
    ],
)
def test_an_action_that_the_world_lacks_is_named(name, arguments, message):
    with pytest.raises(RunError, match=message):
        Episode(GridAdapter(RubbleWorld()), 0).step([Action(name, arguments)])


def test_too_few_or_the_wrong_pictures_are_refused(plain_pictures):
    with pytest.raises(InputError, match="146 of other things, and there are 70 and 70"):
        photo_world(plain_pictures, places=100)
    with pytest.raises(InputError, match="Did you mean 'vehicles'"):
        photo_world(plain_pictures, target="vehicle")


def test_the_training_set_is_repeatable_and_readable(tmp_path):
    for name in ("one.npz", "two.npz"):
        write_training_set(tmp_path / name, 120)
    one, two = (load_dataset(tmp_path / name, min_pictures=1) for name in ("one.npz", "two.npz"))
    assert np.array_equal(one.train.pictures, two.train.pictures)
    assert one.categories["animal"] == ("dog", "cat")
