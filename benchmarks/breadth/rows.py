"""Measures one feature at one size. This process stays small, since a child's peak of memory counts its parent's."""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

from benchmarks.ros.namespace import ROOT, isolated

WAYS = ("command", "python", "floor")
GRAPH_CLOCK = Path(__file__).with_name("graph_clock.py")
ENVIRONMENT = os.environ | {
    "PYTHONPATH": os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(ROOT)])),
    "ORT_DISABLE_TELEMETRY": "1",
}
_MEASURED = {}  # a floor that only imports is the same in many rows


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of the largest process."""
    in_graphs: tuple[float, float] = (0, 0)
    """The share of `seconds` and of `cpu_seconds` that ONNX Runtime took, where the feature has `graphs`."""

    def shown(self, cpu):
        seconds = self.cpu_seconds if cpu else self.seconds
        return f"{seconds:.{2 if seconds < 10 else 1}f} s, {self.megabytes:.0f} MB"


class Row:
    def __init__(self, feature, size, inputs):
        self._feature, self._inputs, self._count = feature, inputs, feature[size]
        self.label = f"{self._count:,} {feature['unit'].removesuffix('s') if self._count == 1 else feature['unit']}"

    def measure(self, ways, repeats):
        costs = {way: self._quickest(way, repeats) for way in ways if way in self._feature}
        if "floor" in costs and "python" in costs:
            floor, (wall, cpu) = costs["floor"], costs["python"].in_graphs
            costs["floor"] = floor._replace(seconds=floor.seconds + wall, cpu_seconds=floor.cpu_seconds + cpu)
        return costs

    def _quickest(self, way, repeats):
        text = self._feature[way]
        key = (way, text, self._count if "$" in text or "ros" in self._feature else None)
        if key not in _MEASURED:
            _MEASURED[key] = min(self._once(way) for _ in range(repeats))
        return _MEASURED[key]

    def _once(self, way):
        feature, text = self._feature, Template(self._feature[way])
        values = {name: self._input(name) for name in text.get_identifiers()}
        if feature.get("ros"):
            command, environment = isolated("benchmarks.breadth.ros_node", self._count, *text.template.split())
            return Cost(*json.loads(_run(command, environment)[1]))
        if way == "command":
            words = [Template(word).substitute(values) for word in shlex.split(text.template)]
            typed = Template(feature.get("typed", "")).substitute(n=self._count)
            return _run([sys.executable, "-m", "exgate", *words], typed=typed, statuses=feature.get("statuses", [0]))[0]
        if way == "python" and feature.get("graphs"):
            cost, last_line = _run([sys.executable, "-P", GRAPH_CLOCK, text.substitute(values)])
            return cost._replace(in_graphs=tuple(json.loads(last_line)))
        return _run([sys.executable, "-c", text.substitute(values)])[0]

    def _input(self, name):
        if name == "n":
            return self._count
        folder = self._inputs / f"{name}-{self._count}"
        if not (folder / "path").exists():
            _run([sys.executable, "-m", "benchmarks.breadth.inputs", name, str(self._count), folder])
        return (folder / "path").read_text()


def _run(command, environment=ENVIRONMENT, typed="", statuses=(0,)):
    """In an empty folder. Returns its cost, and the last line that it printed."""
    with TemporaryDirectory() as folder, TemporaryFile("w+") as out, TemporaryFile("w+") as errors:
        start = time.perf_counter()
        with subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=out, stderr=errors, text=True
        ) as process:
            process.stdin.write(typed)
            process.stdin.close()
            _, status, usage = os.wait4(process.pid, 0)
        cost = Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)
        out.seek(0)
        errors.seek(0)
        if os.waitstatus_to_exitcode(status) not in statuses:
            sys.exit(f"This failed: {shlex.join(map(str, command))}\n{out.read()[-2000:]}{errors.read()[-2000:]}")
        return cost, out.read().rstrip().rpartition("\n")[2]
