"""The node on real rclpy, with a camera and a subscriber in processes of their own. `stories.py` holds the checks."""

import json
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image

from benchmarks.ros.namespace import isolated


@pytest.fixture
def tell(data, tmp_path):
    """Asks for `data` so that it runs in the full suite, and may not skip there."""

    def tell(story):
        domain = 1 + zlib.crc32(bytes(tmp_path)) % 100
        command, environment = isolated("tests.agent.ros.stories", story, tmp_path, domain=domain)
        environment["ROS_LOG_DIR"] = str(tmp_path / "log")
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr
        assert "Traceback" not in done.stderr, done.stderr

    return tell


@pytest.mark.parametrize(
    "story",
    [
        "cameras_come_and_go",
        "cues_change_and_bad_input_is_survived",
        "a_manager_drives_the_lifecycle",
        "percepts_age_by_simulated_time",
    ],
)
def test_the_node(tell, story):
    tell(story)


def test_an_agent_reports_and_its_trace_says_why(tell, data, tmp_path, exgate):
    with np.load(data / "cifar10.npz") as cifar:
        ships = cifar["x_test"][cifar["y_test"] == list(cifar["classes"]).index("ship")]
    Image.fromarray(ships[0]).save(tmp_path / "ship.png")
    tell("an_agent_searches_and_reports")

    (run,) = (tmp_path / "runs").iterdir()
    assert "label: ship" in exgate("why", run, "act: {name: report}").out
    assert json.loads(exgate("report", run, "--json").out)["ticks"][0] == 1
