import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from rich.console import Console

from exgate.agent.trace.reading import read_trace
from exgate.commands.live_view import View
from exgate.scenarios import Simulation, load_scenario

SHORT = ("run", "rescue", "--set", "max_ticks=3")


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_seed_gives_the_same_trace_bytes_in_any_process_and_needs_no_torch():
    code = "import sys; sys.modules['torch'] = None; from exgate.cli import main; main()"
    for hashing in ("1", "2"):
        command = [sys.executable, "-c", code, "run", "rescue", "--json", "--out", hashing]
        result = json.loads(subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": hashing}))
        assert (result["passed"], result["targets"], result["found"], result["false_reports"]) == (True, 3, 3, 0)
    assert Path("1/trace.jsonl").read_bytes() == Path("2/trace.jsonl").read_bytes()
    assert len(list(read_trace("1"))) == result["ticks"] + 2


def test_a_failed_expectation_is_named_and_each_run_keeps_its_own_trace(exgate):
    outcomes = [exgate(*SHORT, "--seed", seed) for seed in (1, 1, 2)]
    assert outcomes[0].status == 1
    assert "FAIL eventually world.found {count: 3} within 200 ticks" in outcomes[0].out
    traces = {path.parent.name: path.read_bytes() for path in Path("runs").glob("*/trace.jsonl")}
    assert traces["rescue-seed1"] == traces["rescue-seed1-2"] != traces["rescue-seed2"]


def test_a_file_that_is_no_trace_is_not_overwritten(exgate):
    Path("trace.jsonl").write_text("my notes")
    assert exgate(*SHORT, "--out", ".").status == 2
    assert Path("trace.jsonl").read_text() == "my notes"


def test_a_run_that_breaks_keeps_its_trace(exgate):
    outcome = exgate(*SHORT, "--set", "events=[{at: 2, add: {act: {name: reprot}}}]", "--out", "broken")
    assert (outcome.status, outcome.err) == (
        3,
        "in tick 2, this world has no action 'reprot'. Did you mean 'report'?\n",
    )
    assert [record["kind"] for record in read_trace("broken")] == ["header", "tick", "tick", "end"]


def test_photo_search_says_how_to_get_pictures(exgate):
    assert "--set world.pictures=cifar10 " in exgate("run", "photo-search").err
    missing = exgate("run", "photo-search", "--set", "world.pictures=gone.npz")
    assert (missing.status, missing.out) == (2, "")
    assert missing.err.startswith("--set:1:16: gone.npz: no such file")
    assert not Path("runs").exists()


def test_the_download_is_offered_on_a_terminal(exgate, monkeypatch):
    asked = []

    def load_dataset(source, **options):
        asked.append(source)
        raise OSError("offline")

    monkeypatch.setattr("exgate.scenarios.worlds.photos.load_dataset", load_dataset)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    for answer in ("n", "y"):
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        monkeypatch.setattr("sys.stdin.isatty", lambda: True)
        exgate("run", "photo-search")
    assert asked == ["cifar10"]


def test_the_live_view_leaves_standard_output_to_json(exgate):
    outcome = exgate(*SHORT, "--live", "--speed", 0, "--json")
    assert json.loads(outcome.out)["ticks"] == 3
    assert "percepts" in outcome.err


def test_the_live_view_fits_a_small_terminal_and_shows_names_as_text():
    scenario = load_scenario("rescue", ["max_ticks=1", "facts.goal.id=a[red]\x1b[2J"])
    view, screen = View(scenario.program), io.StringIO()
    Simulation(scenario).run(observers=[view.read])
    Console(file=screen, width=80).print(view.draw())
    lines = screen.getvalue().splitlines()
    rows = {line.split()[0]: line.split(maxsplit=1)[-1].strip() for line in lines[-7:] if line.strip()}
    assert len(lines) < 24
    assert rows["goal"].startswith("a[red]\\x1b[2J/x")
    assert (rows["cue"], rows["fired"]) == ("person", "visit-the-nearest-place")
    assert rows["percepts"].startswith("absent person")
