"""A full disk, a kill or an odd path costs no earlier work, and no expectation passes for want of the truth."""

from pathlib import Path

import pytest

from exgate.agent.trace.writing import trace_file
from exgate.errors import InputError
from exgate.scenarios import load_scenario
from tests.caps import full_disk


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_full_disk_or_ctrl_c_leaves_the_earlier_trace_and_page(exgate, small):
    run = ("run", small("max_ticks: 3"), "--out", "out")
    exgate(*run)
    exgate("report", "out")
    before = contents("out")
    with full_disk(5000):
        outcomes = exgate(*run, "--seed", 1), exgate("report", "out")
    assert [(one.status, "File too large" in one.err) for one in outcomes] == [(2, True)] * 2
    with pytest.raises(KeyboardInterrupt), trace_file(Path("out")):
        raise KeyboardInterrupt
    assert contents("out") == before


def test_a_run_leaves_a_robot_s_trace_alone(exgate, small, write):
    write("", "out/trace-000001.jsonl")
    assert "left alone" in exgate("run", small(), "--out", "out").err


def test_a_sweep_outlives_a_full_disk_and_a_kill_while_it_writes(data, exgate, small):
    scenario = small("max_ticks: 3")

    def sweep(seeds, out):
        return exgate("sweep", scenario, "--seeds", seeds, "--workers", 1, "--traces", 0, "--out", out)

    sweep(4, "cut")
    before = contents("cut")
    with full_disk(100):
        assert sweep(4, "cut").status == 2
    assert {path: path.read_bytes() for path in before} == before
    with full_disk(40_000):
        assert sweep(150, "cut").status == 2
    for name in ("results.csv", "summary.json"):
        Path("cut", f"{name}.part").write_text("what a kill leaves")
    assert sweep(20, "cut").status == sweep(20, "whole").status == 0
    for name in ("results.csv", "summary.json", "junit.xml"):
        assert Path("cut", name).read_bytes() == Path("whole", name).read_bytes()


@pytest.mark.parametrize("path", ["~nobody-at-all/a.yaml", '"a\\0.yaml"'])
def test_an_odd_path_gets_a_message(write, path):
    with pytest.raises(InputError, match=r"trial\.yaml:1"):
        load_scenario(write(f"extends: {path}"))


@pytest.mark.parametrize(
    "question",
    [
        "expect: [never: {world.false_report: {}}]",
        "expect: [{metric: false_reports, at_most: 0}]",
        "scores: {cost: 2 * $false_reports}",
    ],
)
def test_footage_with_no_truth_cannot_pass_for_having_no_false_report(write, question):
    text = "world: {kind: recording, source: a.mp4, %s}\nperception: {model: rescue}\nrules: [agent]\n" + question
    load_scenario(write(text % "shows: {}"))
    with pytest.raises(InputError, match="has no `shows`"):
        load_scenario(write(text % ""))
