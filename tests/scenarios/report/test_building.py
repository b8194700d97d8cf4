import base64
import gzip
import json
import re
from pathlib import Path

import pytest

from exgate.scenarios.report.frames import kept_frames
from exgate.scenarios.report.page import SCRIPTS, STYLES, WEB, render
from tests.scenarios.replay.walker import Walker


def views(path):
    packed = re.findall(r'class="view">([^<]*)<', Path(path).read_text(encoding="utf-8"))
    return [json.loads(gzip.decompress(base64.b64decode(text))) for text in packed]


def test_a_report_goes_beside_its_trace_and_replaces_only_a_report(exgate, write):
    Walker().walk(9).save("run", ended=False)
    assert exgate("report", "run").status == 0
    (run,) = views("run/report.html")
    assert (run["first"], len(run["ticks"]), run["hasEnded"]) == (1, 9, False)
    assert any(source["text"].startswith("- name: report-a-finding\n  ") for source in run["sources"])

    assert json.loads(exgate("report", "run/trace.jsonl", "--ticks", "4:6", "--json").out)["ticks"] == [4, 6]
    (part,) = views("run/report.html")
    assert part["isCut"]
    assert any(fact["why"][0].get("note") == "older than the history that is kept" for fact in part["facts"])

    outcome = exgate("report", "run", "--out", write("mine", "notes.html"))
    assert (outcome.status, Path("notes.html").read_text()) == (2, "mine")


@pytest.mark.parametrize(
    ("ticks", "message"), [("9:3", "as in 100:500"), ("50:60", "no tick from 50 to 60"), ("1:99999", "20,000 ticks")]
)
def test_a_bad_range_is_refused(exgate, tmp_path, ticks, message):
    assert message in exgate("report", Walker().walk(1).save(tmp_path), "--ticks", ticks).err
    assert not (tmp_path / "report.html").exists()


def test_users_text_is_nowhere_in_the_markup_and_no_file_of_the_page_is_forgotten():
    page = render("</title><b>$style", [{"label": "</script><i>", "ratio": float("inf")}])
    assert "&lt;/title&gt;&lt;b&gt;$style" in page
    assert "<i>" not in page
    assert {path.stem for path in WEB.glob("scripts/*")} == set(SCRIPTS)
    assert {path.stem for path in WEB.glob("styles/*")} == set(STYLES)


def test_frames_that_do_not_all_fit_are_the_sightings_and_an_even_spread():
    ticks = [{"tick": count, "percepts": [], "frame": {"thumbnail": f"{count:02}"}} for count in range(16)]
    ticks[7]["percepts"] = [{"tick": 7, "status": "seen"}]
    assert sorted(kept_frames(ticks, room=10)) == ["00", "04", "07", "08", "12"]
