import json

from PIL import Image

from tests.perception.search.discs import scene


def test_see_gives_boxes_and_draws_without_replacing_a_file(exgate, model, tmp_path):
    Image.fromarray(scene([("red", 10, 60), ("red", 90, 10)])).save(picture := tmp_path / "two.png")
    assert exgate("see", model, picture, "--cue", "warm", "--search").out.count("seen red (warm)") == 2
    options = ("--cue", "warm", "--region", 0, 0, 64, 96, "--draw", tmp_path, "--json")
    first, second = map(json.loads, exgate("see", model, picture, picture, *options).out.splitlines())
    ((left, top, right, bottom),) = [percept["box"] for percept in first["percepts"]]
    assert left < 18 < right
    assert top < 68 < bottom
    assert first["glimpses"][0]["confirmed"]
    assert first["drawing"] != second["drawing"]
    assert Image.open(second["drawing"]).size == (1280, 480)


def test_options_for_whole_pictures_are_refused_in_a_search(exgate, model):
    outcome = exgate("see", model, "any.png", "--budget", 3, "--forced-choice")
    assert outcome.status == 2
    assert "for whole pictures" in outcome.err
