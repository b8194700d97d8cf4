import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from xml.etree import ElementTree

import pytest

from exgate.agent.trace.reading import read_trace
from exgate.errors import InputError
from exgate.perception.runtime.folder import SHIPPED
from exgate.scenarios import Simulation, load_scenario, plan_sweep, run_sweep
from exgate.scenarios.sweeps.folder import open_journal
from exgate.scenarios.sweeps.varied import read_varied
from tests.scenarios.sweeps.driving import rows_of, start_sweep, wait_for_rows

PAIRED = ("--vary", "faults.drop=0,0.5")


def test_a_sweep_gives_what_single_runs_give_and_compares_them(exgate, tiny):
    name = "=1+1<b>\x1b"
    result = exgate(
        "sweep", tiny, "--seeds", 6, *PAIRED, "--set", f"name={name}", "--workers", 1, "--out", "a", "--json"
    )
    summary, rows = json.loads(result.out), rows_of("a")
    assert [(row["seed"], row["faults.drop"]) for row in rows] == [(str(s), d) for s in range(6) for d in ("0", "0.5")]
    alone = {drop: Simulation(load_scenario(tiny, [f"faults.drop={drop}"])) for drop in ("0", "0.5")}
    for row in rows:
        outcome = asdict(alone[row["faults.drop"]].run(int(row["seed"]), [lambda record: None]))
        for key in outcome.keys() - {"scenario", "ended", "parameters", "metrics", "scores"}:
            assert row[key] == json.dumps(outcome[key])
        assert float(row["drawn.world.clutter"]) == outcome["parameters"]["world.clutter"]
        assert float(row["scores.pace"]) == outcome["scores"]["pace"]
    assert rows[0]["scenario"] == f"'{name}"

    gaps = [int(lossy["ticks"]) - int(clean["ticks"]) for clean, lossy in zip(rows[::2], rows[1::2], strict=True)]
    assert summary["comparisons"][0]["differences"]["ticks"]["value"] == pytest.approx(sum(gaps) / 6)
    failed = [row for row in rows if row["passed"] == "false"]
    assert (result.status, len(ElementTree.parse("a/junit.xml").findall(".//failure"))) == (1, len(failed))
    assert "=1+1<b>\\x1b" in "".join(ElementTree.parse("a/plots/d_prime.svg").getroot().itertext())
    worst = summary["worst"][0]
    again = json.loads(exgate(*shlex.split(worst["command"])[1:], "--json").out)
    assert list(read_trace(Path("a", worst["trace"]))) == list(read_trace(again["trace"]))
    assert again["expectations"][0]["tick"] == worst["tick"]


@pytest.mark.parametrize("what", ["the scenario", "the rules", "the model", "the options"])
def test_a_sweep_refuses_to_resume_after_a_change(tiny, write, what):
    shutil.copytree(SHIPPED / "rescue", "model")
    write("include: [agent/search]", "mine.yaml")

    def enter(vary=None):
        plan = plan_sweep(tiny, 5, vary, ["perception.model=model", "rules=mine.yaml"])
        return open_journal(Path("out"), plan.name, plan.fingerprints())

    with enter() as journal:
        journal.add([{"seed": 0, "variant": 0}])
    with enter() as journal:
        assert journal.has(0, 0)
    edits = {"the scenario": (tiny, "max_ticks: 9"), "the rules": ("mine.yaml", "\ntypes: {a: {}}")}
    file, more = (edits | {"the model": ("model/model.onnx", " ")}).get(what, (tiny, "# a remark"))
    Path(file).write_bytes(Path(file).read_bytes() + more.encode())
    with (
        pytest.raises(InputError, match=f"{what} changed"),
        enter({"seconds_per_tick": [2]} if what == "the options" else None),
    ):
        pass


def test_a_folder_that_is_in_use_or_holds_other_work_is_left_alone(exgate, tiny, write):
    write("mine", "work/results.csv")
    assert "of its own" in exgate("sweep", tiny, "--out", "work").err
    assert [(path.name, path.read_text()) for path in Path("work").iterdir()] == [("results.csv", "mine")]
    with open_journal(Path("busy"), "trial", {}):
        assert "another sweep is running" in exgate("sweep", tiny, "--out", "busy").err
    write('{"format": "exgate-sweep", "version": 2}', "busy/sweep.json")
    assert "Upgrade exgate" in exgate("sweep", tiny, "--out", "busy").err


def test_varied_values_are_split_at_commas_outside_brackets_and_quotes(exgate, tiny):
    varied = read_varied(["world.size=[3, 4],[5,5]", "name=it's, 'a,b'", "name=c"])
    assert varied == {"world.size": ["[3, 4]", "[5,5]"], "name": ["it's", "'a,b'", "c"]}
    for option, message in (
        ("name", "KEY=A,B"),
        ("name=a,a", "once"),
        ("seed=1,2", "--first-seed"),
        ("wrld=1", "world"),
    ):
        result = exgate("sweep", tiny, "--vary", option)
        assert (result.status, message in result.err) == (2, True)


# The tests below start many processes, so they take `data` and run in the full suite only.


def test_killed_at_any_moment_it_resumes_to_the_bytes_of_one_worker(data, exgate, tiny):
    arguments = (tiny, "--seeds", 40, *PAIRED, "--traces", 1)
    exgate("sweep", *arguments, "--workers", 1, "--out", "whole")
    for rows, kill in ((0, signal.SIGKILL), (10, signal.SIGINT), (40, signal.SIGKILL), (80, signal.SIGKILL)):
        sweep = start_sweep(*arguments, "--workers", 2, "--out", "cut", start_new_session=True, stderr=subprocess.PIPE)
        wait_for_rows("cut", rows, sweep)
        os.killpg(sweep.pid, kill)
        assert b"Traceback" not in sweep.communicate()[1]
    exgate("sweep", *arguments, "--workers", 3, "--out", "cut")
    for name in ("results.csv", "summary.json", "junit.xml"):
        assert Path("cut", name).read_bytes() == Path("whole", name).read_bytes()


def test_a_run_that_breaks_crashes_or_hangs_is_recorded_and_the_rest_go_on(data, exgate, tiny, write):
    plugin = """
        import ctypes, os, re

        def trouble(kind: str) -> int:
            print(kind)
            if kind == "exit":
                os._exit(7)
            if kind == "fault":
                ctypes.string_at(0)
            if kind == "hang":
                re.fullmatch("(a*)*b", "a" * 99)
            return 1 // (kind != "raise")
    """
    rules = "{include: agent, rules: [{name: r, when: [place: {id: $id}, test: trouble($id) > 1], then: halt}]}"
    more = (
        "--plugin",
        write(plugin, "trouble.py"),
        "--set",
        f"rules.0={write(rules, 'r.yaml')}",
        "--set",
        "max_ticks=3",
    )
    vary = ("--set", "facts=[place: {id: a}]", "--vary", "facts.place.id=fine,exit,raise,fault,hang,well")
    result = exgate("sweep", tiny, "--seeds", 1, *more, *vary, "--timeout", 1, "--workers", 1, "--out", "out")
    rows = rows_of("out")
    assert [row["status"] for row in rows] == ["finished", "crashed", "error", "crashed", "hung", "finished"]
    assert rows[1]["error"] == "its process exited with status 7."
    assert "by zero" in rows[2]["error"]
    assert "Segmentation fault" in rows[3]["error"]
    assert (result.status, len(ElementTree.parse("out/junit.xml").findall(".//error"))) == (3, 4)


def test_a_search_finds_a_corner_that_plain_draws_miss(data, exgate, tiny):
    corner = (
        *("--set", "parameters={a: {uniform: [0, 1]}, b: {uniform: [0, 1]}, c: {normal: [0, 1]}}"),
        *("--set", "constraints=[$a < $b]", "--set", "max_ticks=1", "--set", "scores.load=$a + $b + $c / 4"),
        *("--set", "expect=[{metric: load, at_most: 2.9}]", "--seeds", 256, "--workers", 1, "--traces", 1, "--json"),
    )
    assert exgate("sweep", tiny, *corner).status == 0
    result = exgate("sweep", tiny, *corner, "--search")
    summary = json.loads(result.out)
    assert (result.status, summary["runs"] < 256, summary["variants"][0]["measures"]["passed"]["low"]) == (
        1,
        True,
        None,
    )
    again = exgate(*shlex.split(summary["worst"][0]["command"])[1:], "--json")
    assert (again.status, json.loads(again.out)["scores"]["load"] > 2.9) == (1, True)


def test_a_cluster_that_loses_a_worker_and_shares_no_files_gives_the_local_results(data, exgate, tiny):
    shutil.copytree(SHIPPED / "rescue", "model")
    arguments = [tiny, "--seeds", "80", *PAIRED, "--set", "perception.model=model", "--traces", "1"]
    exgate("sweep", *arguments, "--workers", 1, "--out", "local")
    loopback_only = ["unshare", "--net", "--", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    script = [sys.executable, "-m", "tests.scenarios.sweeps.on_a_cluster", *arguments]
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[3])}
    subprocess.run([*loopback_only, *script], env=environment, check=True, timeout=1200)
    for name in ("results.csv", "summary.json"):
        assert Path("cluster", name).read_bytes() == Path("local", name).read_bytes()


def test_the_progress_of_each_stage_reaches_its_total(tiny):
    latest = {}
    run_sweep(plan_sweep(tiny, 2), "a", workers=1, progress=lambda stage, *counts: latest.update({stage: counts}))
    assert latest == {"running": (2, 2), "tracing the worst runs": (2, 2)}
