import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy import ndimage

from exgate.agent import Action
from exgate.errors import InputError, RunError
from exgate.perception import Percept, Searcher
from exgate.scenarios import Simulation, load_scenario
from exgate.scenarios.worlds.panorama import CameraAdapter

SMALL = ["world.size=[2, 1]", "world.frame=[160, 120]", "world.sides=[20, 28]", "world.targets=2", "world.others=6"]


class BrightEyes:
    """Sees a vehicle in each white patch."""

    def see(self, frame, cue=None, region=None, **options):
        patches, _ = ndimage.label(ndimage.binary_erosion(frame.min(2) > 200, iterations=5))
        boxes = [(x.start - 10, y.start - 10, x.stop + 10, y.stop + 10) for y, x in ndimage.find_objects(patches)]
        seen = [Percept("seen", "truck", cue, box=box, cue=cue, presence=0.99) for box in boxes]
        return seen or [Percept("absent", cue=cue)]


@pytest.fixture
def lookout(tmp_path):
    """Only vehicles are white, and they are so few that the scraps are dark."""
    labels = (np.arange(2000) < 2).astype(int)
    pictures = np.random.default_rng(0).integers(50, size=(2000, 4, 4, 3), dtype=np.uint8) + 205 * labels[
        :, None, None, None
    ].astype(np.uint8)
    names = {"classes": ["dog", "truck"], "categories": ["animals", "vehicles"]}
    np.savez(tmp_path / "few.npz", x_train=pictures, y_train=labels, **names)
    overrides = [f"world.pictures={tmp_path / 'few.npz'}", *SMALL]
    return lambda *more, eyes=None: Simulation(load_scenario("lookout", [*overrides, *more]), eyes or BrightEyes())


def world_of(simulation):
    return simulation.start(0).adapter.env


def test_the_rules_sweep_zoom_in_and_report_each_target_once(lookout):
    records = []
    outcome = lookout().run(0, [records.append])
    assert (outcome.passed, outcome.ended, outcome.found, outcome.reports) == (True, "halt", 2, 2)
    aims = [deed["action"] for record in records[1:-1] for deed in record["deeds"] if deed["name"] == "aim"]
    assert sum(aim.get("zoom", 1) > 1 for aim in aims) == 2


def test_a_wrong_cue_misleads_a_searcher_s_map_and_glimpses_but_keeps_the_rules_limits(lookout):
    class Watched(Searcher):
        def search(self, frame, cue=None, **limits):
            searches.append((limits, super().search(frame, cue, **limits)))
            return searches[-1][1]

    searches, records = [], []
    faults = "events=[{at: 1, faults: {wrong_cue: 1}}, {at: 2, faults: {wrong_cue: 0}}]"
    lookout(faults, "max_ticks=2", eyes=Watched.load("cifar10", threads=1)).run(0, [records.append])
    (limits, misled), (_, sound) = searches
    assert (list(misled.priority), list(sound.priority)) == (["animals"], ["vehicles"])
    assert {glimpse.cue for glimpse in misled.glimpses} - {None} == {"animals"}
    assert limits["budget"] == 12
    assert (records[1]["cues"][0]["category"], records[1]["percepts"][0]["cue"]) == ("vehicles", "animals")
    assert [record.get("faults", []) for record in records[1:3]] == [["wrong_cue"], []]


def test_the_world_keeps_gymnasium_s_contract(lookout):
    with pytest.warns(UserWarning, match="normalized"):
        check_env(world_of(lookout()), skip_render_check=True)


def test_a_report_is_judged_by_its_point_and_its_category(lookout):
    world = world_of(lookout())
    world.reset(seed=1)
    adapter, (target, _, other, *_) = CameraAdapter(world), world.describe()["objects"]

    def reward(thing, **arguments):
        x, y = np.reshape(thing["box"], (2, 2)).mean(0)
        return world.step(adapter.command([Action("report", {"x": x, "y": y, **arguments})]))[1]

    assert [reward(other), reward(other, label="dog"), reward(target), reward(target)] == [-1, 0, 1, 0]
    assert (world.score.lures, world.score.false_alarms) == (6, 1)
    with pytest.raises(RunError, match="needs the x and y"):
        adapter.command([Action("report")])


def test_a_scene_too_small_for_its_photographs_is_refused_at_load(lookout):
    with pytest.raises(InputError, match="photographs do not fit"):
        lookout("world.others=500")


def test_the_shipped_model_finds_vehicles_in_real_photographs(data):
    simulation = Simulation(load_scenario("lookout", [f"world.pictures={data / 'cifar10.npz'}"]))
    outcomes = [simulation.run(seed) for seed in range(3)]
    assert sum(one.found for one in outcomes) >= 7
    assert sum(one.false_reports for one in outcomes) < sum(one.found for one in outcomes)
