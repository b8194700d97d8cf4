import os
import signal
import subprocess
import sys
import time

import pytest

from exgate.scenarios.authoring.project import Project
from exgate.scenarios.authoring.suite import Suite
from exgate.scenarios.authoring.workers import in_parallel


def numbered(rules, first=0):
    """A rule and a test for each number. Some tests fail, some break, and some leave a condition unreached."""
    lines = ["types: {a: {n: int}, b: {n: int}, c: {n: int}}", "rules:"]
    numbers = range(first, first + rules)
    lines += [f"- {{name: r{n}, when: [a: {{n: {n}}}, not: c], then: [add: {{b: {{n: {n}}}}}]}}" for n in numbers]
    given = ["a: {n: N}", "a: {n: N}, c: {n: 0}", "a: {n: N}", "a: {n: x}", "a: {n: N}", "c: {n: N}", "a: {n: N}"]
    lines += ["tests:"] + [f"- {{given: [{given[n % 7].replace('N', str(n))}], expect: [b]}}" for n in numbers]
    return "\n".join(lines)


@pytest.mark.parametrize("sizes", [[45], [8, 8, 8, 8, 8, 8], [4, 40, 4]])
def test_the_report_is_the_same_for_any_number_of_workers(write, sizes):
    for number, size in enumerate(sizes):
        write(f"part{number}.yaml", numbered(size, first=100 * number))
    write("part1-broken.yaml", "rules: [{name: x, when: [nothing], then: [halt]}]\ntests: [{expect: [fired: x]}]")
    alone, shared = (Suite(Project(["."]), workers=workers).run().to_json() for workers in (1, 3))
    assert shared == alone
    assert {test["status"] for test in alone["tests"]} == {"passed", "failed", "error"}
    assert 0 < alone["coverage"]["conditions"]["reached"] < alone["coverage"]["conditions"]["total"]


def slowly(job):
    time.sleep(0.01)
    return job, os.getpid()


def test_jobs_are_shared_and_come_back_in_order():
    jobs, processes = zip(*in_parallel(slowly, range(30), 2), strict=True)
    assert (jobs, len(set(processes))) == (tuple(range(30)), 2)


@pytest.mark.parametrize("trouble", ["killed", "cannot start"])
def test_the_jobs_of_a_lost_worker_are_still_done(trouble, monkeypatch):
    parent = os.getpid()

    def work(job):
        if os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return slowly(job)

    def refuse():
        raise BlockingIOError

    if trouble == "cannot start":
        monkeypatch.setattr(os, "fork", refuse)
    assert in_parallel(work, range(6), 2) == [(job, parent) for job in range(6)]


@pytest.mark.parametrize("ending", ["", "\ntests: []", "\nfacts: [a: {n: 1]", "\nfacts: " + "[" * 200 + "]" * 200])
def test_files_that_are_parsed_on_another_core_give_the_same_findings(write, exgate, ending):
    write("first.yaml", numbered(150) + ending)
    write("second.yaml", numbered(3) + "\nmodul: x")
    alone = exgate("rules", "check", "--json")
    helped = subprocess.run(
        [sys.executable, "-m", "exgate", "rules", "check", "--json"], capture_output=True, text=True
    )
    assert "modul" in alone.out
    assert (helped.returncode, helped.stdout, helped.stderr) == (alone.status, alone.out, "")
