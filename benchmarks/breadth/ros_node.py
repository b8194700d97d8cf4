"""Prints a node's cost: the time from its start to its first result, plus the delays of the next frames.

Usage, in the ROS venv: PIXELS relay|perception|agent
"""

import json
import math
import os
import sys
import time
from pathlib import Path

from benchmarks.ros.measure import FASTEST, QUIETLY, megabytes, start_agent, timings
from benchmarks.ros.rig import Rig

FRAMES = 30


def cpu_seconds(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def main(pixels, kind):
    width = round(math.sqrt(int(pixels) * 4 / 3))
    with Rig() as rig:
        rig.start_camera("--size", width, width * 3 // 4)
        rig.until(lambda: rig.node.count_publishers("/image"), "the camera")
        start = time.perf_counter()
        if kind == "relay":
            node = rig.start("benchmarks.ros.relay", env=os.environ | FASTEST)
        elif kind == "agent":
            node = start_agent(rig, Path.cwd(), *QUIETLY)
        else:
            node = rig.start_node("--model", "rescue", "--cue", "person", *QUIETLY)
        rig.until(lambda: rig.results, "the first result")
        seconds = time.perf_counter() - start
        if kind == "agent":
            rig.publish("goal", "person")
        seconds += timings(rig.next_results(FRAMES)[:FRAMES])["whole"].sum() / 1000
        cost = [seconds, cpu_seconds(node), megabytes(node, "VmHWM")]
    print(json.dumps(cost))


if __name__ == "__main__":
    main(*sys.argv[1:])
