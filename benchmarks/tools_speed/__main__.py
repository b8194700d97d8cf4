"""Times `exgate rules check` and `test` on 200 rules, as whole processes, beside Python importing three libraries.

Run `python -m benchmarks.tools_speed`. Modules are compiled first, as `pip install` does. The commands take turns.
"""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks.tools_speed.depot import write_depot
from benchmarks.tools_speed.project import write_project

BASELINE = "import yaml, rich.console, pydantic"
LIMIT = 3
PROJECTS = {"ten files": write_project, "one file": partial(write_project, files=1), "depot": write_depot}


def forget(folder: Path) -> None:
    for notes in list(folder.rglob("__pycache__")):
        shutil.rmtree(notes)


def edit(folder: Path) -> None:
    with max(folder.glob("*.yaml"), key=lambda path: path.stat().st_size).open("a") as file:
        file.write("# edited\n")


def leave(folder: Path) -> None:
    pass


RUNS = {
    "check": ("check", leave),
    "first test": ("test", forget),
    "test after an edit": ("test", edit),
    "test again": ("test", leave),
}


def timed(command: list[str], environment: dict[str, str]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    elapsed, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return elapsed, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=15)
    parser.add_argument("words", nargs="*", help="time only the rows with one of these in their name")
    options = parser.parse_args()
    repeats = options.repeats
    with tempfile.TemporaryDirectory() as scratch:
        environment = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
        environment["PYTHONPYCACHEPREFIX"] = f"{scratch}/compiled"
        commands = {"baseline": ([sys.executable, "-c", BASELINE], lambda: None)}
        for (project, write), (run, (verb, prepare)) in product(PROJECTS.items(), RUNS.items()):
            name = f"{project}: {run}"
            if not options.words or any(word in name for word in options.words):
                write(folder := Path(tempfile.mkdtemp(dir=scratch)))
                commands[name] = [sys.executable, "-m", "exgate", "rules", verb, str(folder)], partial(prepare, folder)
        rounds = [
            [prepare() or timed(command, environment) for command, prepare in commands.values()]
            for _ in range(repeats + 1)
        ][1:]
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
