import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from scipy.special import logit, softmax

from exgate.errors import InputError
from exgate.perception import Searcher
from exgate.perception.search.boxes import overlap
from tests.perception.search.discs import scene

DISCS = [("red", 10, 60), ("orange", 90, 12), ("blue", 50, 40), ("blue", 100, 70), ("cyan", 8, 8), ("cyan", 52, 74)]
CROWD = scene(DISCS)


def found(percepts, cue):
    return sorted((one for one in percepts if one.status == "seen" and one.cue == cue), key=lambda one: one.box)


def fit(percept, left, top, scale=1):
    return overlap(np.array(percept.box), scale * np.array([left, top, left + 16, top + 16]))


def test_each_cued_object_is_seen_once_with_its_box(searcher):
    red, orange = found(searcher.see(CROWD, "warm"), "warm")
    assert (red.label, orange.label) == ("red", "orange")
    assert min(fit(red, 10, 60), fit(orange, 90, 12)) > 0.5


def test_boxes_are_in_the_pixels_of_a_larger_frame(searcher):
    red, _ = found(searcher.see(Image.fromarray(CROWD).resize((384, 288)), "warm"), "warm")
    assert fit(red, 10, 60, scale=3) > 0.5


def test_a_cue_for_what_is_not_there_is_absent_after_few_glimpses(searcher):
    search = searcher.search(scene(DISCS[2:]), "warm")
    assert (search.percepts[0].status, search.percepts[0].box) == ("absent", None)
    assert search.percepts[0].presence < 0.5
    assert sum(glimpse.cue == "warm" for glimpse in search.glimpses) <= 2


def test_the_cue_leads_to_its_target_where_saliency_does_not(searcher):
    def first_glimpse(balance):
        return searcher.search(scene([*DISCS[2:], DISCS[0]]), "cool", balance=balance, count=1).glimpses[0]

    assert first_glimpse(0).confirmed
    assert not first_glimpse(1).confirmed
    assert fit(first_glimpse(1), 10, 60) > 0.4


def test_the_region_the_budget_and_the_count_limit_a_search(searcher):
    assert [one.label for one in found(searcher.see(CROWD, "warm", region=(64, 0, 128, 96)), "warm")] == ["orange"]
    assert len(found(searcher.see(CROWD, "cool"), "cool")) == 4
    assert len(found(searcher.see(CROWD, "cool", count=2), "cool")) == 2
    assert sum(glimpse.cue == "cool" for glimpse in searcher.search(CROWD, "cool", budget=3).glimpses) == 3


def test_a_search_that_could_not_look_properly_does_not_say_absent(searcher):
    assert searcher.see(CROWD, "warm", region=(500, 500, 600, 600))[0].status == "unknown"
    assert searcher.see(scene([*DISCS[2:], DISCS[0]]), "cool", balance=1, budget=1)[0].status == "unknown"


def test_a_lone_thing_is_noticed_without_a_cue_even_outside_the_region(searcher):
    (noticed,) = found(searcher.see(scene([*DISCS[2:], DISCS[0]]), "cool", region=(64, 0, 128, 96)), None)
    assert (noticed.label, noticed.category) == ("red", "warm")
    assert fit(noticed, 10, 60) > 0.5


def test_one_of_a_crowd_is_not_noticed(searcher):
    assert found(searcher.see(CROWD, "warm"), None) == []


def test_with_no_cue_everything_is_found(searcher):
    assert sorted(one.label for one in found(searcher.see(CROWD), None)) == sorted(name for name, _, _ in DISCS)
    assert [one.status for one in searcher.see(scene([]))] == ["absent"]


def test_gates_change_the_map_only_when_they_are_kept(searcher):
    def priority(kept):
        card = searcher.guide_card.model_copy(update={"gates_help": kept})
        search = Searcher(searcher.eyes, searcher.guide, card).search(CROWD, "warm", balance=0)
        assert len(found(search.percepts, "warm")) == 2
        return search.priority["warm"].ravel()

    ungated = searcher.sight(CROWD).cue_odds("warm", gates=False)
    assert np.allclose(priority(False), ungated)
    assert not np.allclose(priority(True), ungated, atol=0.01)


def test_a_model_s_examiner_weighs_a_category_against_the_other_classes_and_strangers():
    shipped = Searcher.load("cifar10", threads=1)
    sight = shipped.sight(CROWD)
    scores = sight.glimpse([0, 400], ["vehicles", "animals"], gates=False)
    chances = softmax(np.pad(scores.examined, ((0, 0), (0, 1))), 1)[:, :-1]  # the last is that of a stranger
    members = np.array([np.isin(shipped.classes, shipped.categories[cue]) for cue in scores.cues])
    signal = sight.signals([0, 400], scores, gates=False)["examiner"]
    assert signal == pytest.approx(logit(chances @ members.T).clip(-15, 15), abs=1e-3)


def test_human_fixations_can_stand_in_for_pop_out(model, searcher):
    search = Searcher.load(model, saliency="osie", threads=1).search(CROWD, "warm")
    assert len(found(search.percepts, "warm")) == 2
    assert not np.allclose(search.priority["warm"], searcher.search(CROWD, "warm").priority["warm"])


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (700, 3)])
def test_any_frame_gets_an_answer(searcher, shape):
    assert searcher.see(np.full(shape, 120, np.uint8), "warm")[0].cue == "warm"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cue": "wram"}, "Did you mean 'warm'"),
        ({"region": (50, 0, 20, 30)}, "left, top, right and bottom"),
        ({"region": (0, 0, 5)}, "left, top, right and bottom"),
        ({"budget": 0}, "budget is a whole number"),
        ({"count": 1.5}, "count is a whole number"),
        ({"balance": float("nan")}, "balance runs from 0"),
    ],
)
def test_bad_options_are_named(searcher, options, message):
    with pytest.raises(InputError, match=message):
        searcher.see(CROWD, **options)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "newer"),
        ({"model": 1}, "changed since its guide"),
        ({"size": [64, 64]}, "cannot run this graph"),
    ],
)
def test_a_guide_that_does_not_fit_is_refused(model, tmp_path, change, message):
    card = shutil.copytree(model, tmp_path / "copy") / "guide.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | change))
    with pytest.raises(InputError, match=message):
        Searcher.load(card.parent).see(CROWD)


def test_searching_needs_no_pytorch(model):
    code = (
        "import sys; sys.modules['torch'] = sys.modules['scipy'] = None; from exgate.perception import Searcher; "
        f"print(Searcher.load({str(model)!r}).see({str(model.parent / 'scenes/0.bmp')!r})[0].status)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "seen\n"
