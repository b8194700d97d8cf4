import json

import pytest
from PIL import Image

from exgate.agent import Action
from exgate.errors import RunError
from exgate.scenarios.worlds.base import Supplies
from exgate.scenarios.worlds.contract import Episode
from exgate.scenarios.worlds.gallery.settings import GallerySettings


def test_notes_reach_the_page_as_text_beside_their_photograph(tmp_path):
    Image.new("RGB", (40, 30), "red").save(tmp_path / "<b>.png")
    episode = Episode(GallerySettings(pictures=str(tmp_path)).make(Supplies()), 0)
    assert "<b>" not in str(episode.facts)
    with pytest.raises(RunError, match="no photograph at 'x0y0'"):
        episode.step([Action("report", {"text": "too soon"})])
    for _ in range(2):
        episode.step([Action("move", {"direction": "east"})])
    assert episode.frame[0, 0].tolist() == [255, 0, 0]
    episode.step([Action("report", {"text": "<script>"})])
    assert {"world.note": {"place": "x2y0", "text": "<script>"}} in episode.truth
    assert (episode.score().targets, episode.score().found) == (1, 1)
    episode.adapter.write(tmp_path)
    page = (tmp_path / "inspection.html").read_text()
    assert "x2y0: &lt;b&gt;.png</h2><ul><li>&lt;script&gt;</li>" in page


def test_inspect_says_where_to_get_photographs(exgate):
    run = exgate("run", "inspect")
    assert run.status == 2
    assert "--set world.pictures=PATH" in run.err


def test_inspect_follows_answers_up_and_writes_the_same_report_twice(data, exgate, tmp_path):
    for name in ("first", "second"):
        run = exgate(
            "run", "inspect", "--set", f"world.pictures={data}/daquar/images", "--out", tmp_path / name, "--json"
        )
        assert (run.status, json.loads(run.out)["found"]) == (0, 6)
    first, second = ((tmp_path / name / "inspection.html").read_text() for name in ("first", "second"))
    assert first == second
    assert first.count("<li>Caption") == 6
    assert "<li>what color is the " in first
