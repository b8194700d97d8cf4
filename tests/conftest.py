import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from exgate.cli import main

if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # each worker has a core of its own, and no more


@pytest.fixture(scope="session")
def data():
    """The folder of unpacked public data sets."""
    if "EXGATE_DATA" not in os.environ:
        pytest.skip("needs real data: set EXGATE_DATA to the folder that holds it")
    return Path(os.environ["EXGATE_DATA"])


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def exgate(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With the data at hand nothing is missing, so a skip would only hide a test."""
    report = yield
    if report.skipped and "EXGATE_DATA" in os.environ:
        report.outcome = "failed"
    return report
