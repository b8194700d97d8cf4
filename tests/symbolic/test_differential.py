"""A quick sample of benchmarks/differential.py, and proof that its comparison can fail."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from exgate.symbolic.engine.clock import Clock
from exgate.symbolic.engine.derivation import RecursiveStratum
from exgate.symbolic.engine.network import Network
from tests.symbolic.oracles.generator import generate
from tests.symbolic.oracles.lockstep import DisagreementError, compare_with_reference, events_of_two_lives
from tests.symbolic.oracles.shrinking import shrink


@pytest.mark.parametrize(("oracle", "programs"), [("reference", 120), ("clips", 60)])
def test_random_programs_agree_with_the_oracle(oracle, programs):
    command = [sys.executable, "-m", "benchmarks.differential", "--oracle", oracle, "--programs", str(programs)]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    counts = json.loads(done.stdout)[oracle]
    assert counts["programs that fire"] > 0.7 * programs
    assert counts["programs that derive"] > 0.4 * programs
    assert counts["lapsed"] > programs / 2


def test_an_engine_that_was_reset_or_starts_quickly_repeats_a_new_one_event_for_event():
    for seed in range(40):
        first, second = events_of_two_lives(generate(seed))
        assert first == second, seed
        if seed % 2:
            assert events_of_two_lives(generate(seed), quick_start=True) == [first, first], seed


def disagrees(case):
    try:
        compare_with_reference(case)
    except DisagreementError:
        return True
    return False


@pytest.mark.parametrize(
    ("owner", "method"), [(Clock, "remove_expired"), (RecursiveStratum, "_withdraw_doubted"), (Network, "focus")]
)
def test_an_engine_that_skips_a_step_is_caught(owner, method, monkeypatch):
    monkeypatch.setattr(owner, method, lambda *arguments: None)
    assert any(disagrees(generate(seed)) for seed in range(300))


def test_shrinking_keeps_only_what_the_failure_needs():
    case = {"program": {"facts": [1, 2, 3]}, "calls": [["add", 1], ["run", 2], ["read"]]}
    assert shrink(case, lambda smaller: ["run", 2] in smaller["calls"]) == {"program": {}, "calls": [["run", 2]]}
