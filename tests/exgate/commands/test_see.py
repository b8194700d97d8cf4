import json

import pytest

from tests.perception.shapes import shapes_model, write_folders


@pytest.fixture
def model(tmp_path_factory):
    return shapes_model(tmp_path_factory)


def test_a_folder_gives_one_json_line_a_picture(exgate, model, tmp_path):
    write_folders(tmp_path, 2, names=["blue", "red"])
    outcome = exgate("see", model, tmp_path, "--cue", "warm", "--strangers", 0.2, "--json")
    lines = [json.loads(line) for line in outcome.out.splitlines()]
    assert [line["percepts"][0]["status"] for line in lines] == ["absent", "absent", "seen", "seen"]
    assert lines[0]["input"] == str(tmp_path / "blue" / "0.png")


def test_a_bad_picture_does_not_stop_the_others(exgate, model, tmp_path):
    write_folders(tmp_path, 1, names=["background"])
    (tmp_path / "a.png").write_text("no picture")
    outcome = exgate("see", model, tmp_path)
    assert outcome.status == 2
    assert "a.png: not a readable picture" in outcome.err
    assert "0.png: absent (no object)" in outcome.out


def test_an_empty_folder_and_an_unknown_cue_are_named(exgate, model, tmp_path):
    assert "no pictures in this folder" in exgate("see", model, tmp_path).err
    assert "Did you mean 'warm'" in exgate("see", model, tmp_path, "--cue", "Warm").err
