"""Times `exgate rules check` and `test` on 200 rules, as whole processes, beside Python importing three libraries.

Run `python -m benchmarks.tools_speed`. Modules are compiled first, as `pip install` does. The commands take turns.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.tools_speed.project import write_project

BASELINE = "import yaml, rich.console, pydantic"
LIMIT = 3
EDITED = "edited"  # the folder in which a file is saved before each run
RUNS = {
    "check": (["check"], "plain", 10),
    "test, nothing edited": (["test"], "plain", 10),
    "test, one file of ten edited": (["test"], EDITED, 10),
    "test --fresh": (["test", "--fresh"], "plain", 10),
    "test --fresh, all in one file": (["test", "--fresh"], "single", 1),
    "test --fresh, one file, 20 tests": (["test", "--fresh"], "few", 1, 10),
}


def timed(command: list[str], environment: dict[str, str]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    if (folder := Path(command[-1])).name == EDITED:
        with (folder / "part0.yaml").open("a") as file:
            file.write("# edited\n")
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    elapsed, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return elapsed, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=15)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as scratch:
        environment = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
        environment["PYTHONPYCACHEPREFIX"] = f"{scratch}/compiled"
        commands = {"baseline": [sys.executable, "-c", BASELINE]}
        for name, (arguments, folder, *shape) in RUNS.items():
            Path(scratch, folder).mkdir(exist_ok=True)
            write_project(Path(scratch, folder), *shape)
            commands[name] = [sys.executable, "-m", "exgate", "rules", *arguments, str(Path(scratch, folder))]
        rounds = [[timed(command, environment) for command in commands.values()] for _ in range(repeats + 1)][1:]
    print(f"Median of {repeats}, with the range. The limit is {LIMIT} times the baseline.")
    for name, times in zip(commands, zip(*rounds, strict=True), strict=True):
        cells = []
        for clock, label in enumerate(("clock", "CPU")):
            own = [pair[clock] * 1000 for pair in times]
            ratio = statistics.median(own) / statistics.median(row[0][clock] * 1000 for row in rounds)
            cells.append(f"{label} {statistics.median(own):4.0f} ms ({min(own):.0f}-{max(own):.0f}) x{ratio:.2f}")
        print(f"{name:<34} {'   '.join(cells)}")


if __name__ == "__main__":
    main()
