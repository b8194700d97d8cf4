"""The measurements of `python -m benchmarks.ros`, which runs this in the ROS venv."""

import argparse
import gc
import json
import os
import random
import re
import subprocess
import sys
import time
from bisect import bisect_right
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry

from benchmarks.ros.rig import Rig
from exgate.agent.ros.wiring.transport import PROFILE
from exgate.perception import Perception

CATEGORIES = ("person", "hazard")
MOST_GROWTH = 2.0  # MB, from the second tenth of a soak to its last
MOST_SLOWING = 1.5  # likewise, of the delay's 5th percentile, which a queue raises and other programs hardly do
RULES = """
include: [agent/search, agent/give-up: {patience: 100000}]
facts: [place: {id: here}]
rules:
  - name: keep-looking
    when: [checked: {place: $place}]
    then: [add: {forget: {place: $place}}]
    priority: 40
"""
# The bare node at its best: the same transport, and a heap that does not give each frame's pages back.
FASTEST = {
    "FASTDDS_DEFAULT_PROFILES_FILE": str(PROFILE),
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
}
QUIETLY = ("--ros-args", "--log-level", "error")


def timings(results: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    """Milliseconds. `rest` is all but the model: both trips through the middleware, and the node's own work."""
    whole = np.array([(result["arrived"] - result["stamp"]) / 1e6 for result in results])
    model = np.array([result["model_ms"] for result in results])
    return {"whole": whole, "model": model, "rest": whole - model}


def cells(results: list[dict[str, Any]]) -> str:
    return " | ".join(f"{np.median(one):.2f}, {np.percentile(one, 99):.2f}" for one in timings(results).values())


def start_agent(rig: Rig, folder: Path, *arguments: object) -> subprocess.Popen[bytes]:
    (folder / "rules.yaml").write_text(RULES)
    node = rig.start_node("--model", "rescue", "--rules", folder / "rules.yaml", "--trace", folder / "runs", *arguments)
    rig.publish("/odom", Odometry())
    return node


def model_alone(seconds: float) -> str:
    """At the camera's pace and with no ROS, since inside the node it shares the processor with the executor."""
    eyes, times = Perception.load("rescue"), []
    frame = np.random.default_rng(0).integers(256, size=(480, 640, 3), dtype=np.uint8)
    for _ in range(round(seconds * 30)):
        start = time.perf_counter()
        eyes.see(frame, "person")
        times.append((time.perf_counter() - start) * 1000)
        time.sleep(max(0, 1 / 30 - times[-1] / 1000))
    return f"The model alone: {np.median(times):.2f}, {np.percentile(times, 99):.2f}"


def delay(folder: Path, seconds: float) -> None:
    print(model_alone(seconds))
    print("| Node | Camera | Frames | Frame to result | The model | All the rest |")
    for camera_name, options, nodes in [
        ("rgb8", (), ("bare", "perception", "agent")),
        ("bgr8, best-effort", ("--encoding", "bgr8", "--best-effort"), ("perception",)),
    ]:
        with Rig() as rig:
            rig.start_camera(*options)
            for name in nodes:
                if name == "bare":
                    node = rig.start("benchmarks.ros.relay", env=os.environ | FASTEST)
                elif name == "agent":
                    node = start_agent(rig, folder, *QUIETLY)
                    rig.publish("goal", "person")
                else:
                    node = rig.start_node("--model", "rescue", "--cue", "person", *QUIETLY)
                rig.next_results(15)
                known = len(rig.results)
                rig.wait(seconds)
                print(
                    f"| {name} | {camera_name} | {len(rig.results) - known} | {cells(rig.results[known:])} |",
                    flush=True,
                )
                rig.stop(node)


def megabytes(process: subprocess.Popen[bytes], kind: str = "VmRSS") -> float:
    return int(re.findall(rf"{kind}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]) / 1000


def soak(folder: Path, seconds: float) -> None:
    """Both nodes watch one camera. About once a second, at a random moment, one gets a new cue and the other a goal."""
    with Rig() as rig:
        agent_results: list[dict[str, Any]] = []
        rig.listen_for_results("/agent", agent_results)
        limits = ("--ros-args", "-r", "__node:=agent", "-p", "trace_megabytes:=20")
        nodes = {"perception": rig.start_node("--model", "rescue"), "agent": start_agent(rig, folder, *limits)}
        rig.start_camera()
        rig.publish("cue", "")
        rig.publish("/agent/facts", "")
        rig.until(lambda: rig.results and agent_results, "both nodes' results")

        chance, changes, memory = random.Random(0), [], {name: [] for name in nodes}
        start = time.time_ns()
        while time.time_ns() - start < seconds * 1e9:
            cue, began = CATEGORIES[len(changes) % 2], time.time_ns()
            rig.publish("cue", cue)
            rig.publish("/agent/facts", json.dumps([{"remove": {"goal": {}}}, {"goal": {"find": cue}}]))
            changes.append((began, time.time_ns(), cue))
            rig.wait(chance.uniform(0.8, 1.2))
            for name, node in nodes.items():
                memory[name].append(megabytes(node))
        kept = sum(part.stat().st_size for part in folder.glob("runs/*/*")) / 1e6
        print(f"{seconds:.0f} s, {len(changes)} changes of cue; the trace holds {kept:.1f} MB of the 20 allowed")
        held = [
            judge(name, [one for one in results if one["stamp"] > changes[0][1]], changes, memory[name])
            for name, results in (("perception", rig.results), ("agent", agent_results))
        ]
    sys.exit(0 if all(held) else 1)


def judge(name: str, results: list[dict[str, Any]], changes: list[tuple[int, int, str]], memory: list[float]) -> bool:
    """A frame that was stamped after a cue was sent must be answered under it, unless the next was already sent."""
    sent = [after for _, after, _ in changes]
    late = 0
    for result in results:
        index = bisect_right(sent, result["stamp"]) - 1
        allowed = [[cue] for began, _, cue in changes[index : index + 2] if began < result["arrived"]]
        late += result["cues"] not in allowed
    sizes = [max(part) for part in np.array_split(memory, 10)]
    floors, delays = np.array(
        [np.percentile(part, [5, 50]) for part in np.array_split(timings(results)["whole"], 10)]
    ).T
    dropped = results[-1]["dropped"] - results[0]["dropped"]
    print(f"{name}: {len(results)} results, {dropped} dropped, {late} under an old cue")
    print(f"  median and 99th percentile in ms (frame to result | the model | the rest): {cells(results)}")
    print("  most memory by tenths (MB):", *(f"{size:.1f}" for size in sizes))
    print("  median delay by tenths (ms):", *(f"{one:.2f}" for one in delays))
    print("  5th percentile by tenths (ms):", *(f"{one:.2f}" for one in floors))
    return not late and sizes[-1] - sizes[1] < MOST_GROWTH and floors[-1] < MOST_SLOWING * floors[1]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ros")
    parser.add_argument("what", choices=("delay", "soak"))
    parser.add_argument("--seconds", type=float, help="By default 10 for each delay, and 600 for the soak.")
    options = parser.parse_args()
    gc.disable()  # its pauses over the growing list of results would be booked to the node
    with TemporaryDirectory() as folder:
        if options.what == "delay":
            delay(Path(folder), options.seconds or 10)
        else:
            soak(Path(folder), options.seconds or 600)


if __name__ == "__main__":
    main()
