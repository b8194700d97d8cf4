"""Times sweeps of `rescue` beside plain loops, and measures a sweep's memory. Start-up and the results are included.

Usage: python benchmarks/sweep_speed.py [loops] [cores] [stand-in] [memory] [--scale SHARE]
"""

import argparse
import subprocess
import sys
import time
from contextlib import suppress
from tempfile import TemporaryDirectory

import psutil

EXGATE = [sys.executable, "-m", "exgate"]
PYTHON_LOOP = """
import sys
from exgate.scenarios import Simulation, load_scenario
simulation = Simulation(load_scenario("rescue"))
for seed in range(int(sys.argv[1])):
    simulation.run(seed)
"""


def measure(title: str, runs: int, *commands: list[str]) -> None:
    """Prints the wall time of the commands, and the peak memory of the first process and of its workers."""
    peaks = [0, 0]
    with TemporaryDirectory() as folder:
        start = time.perf_counter()
        for command in commands:
            process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
            while process.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    now = process.memory_info().rss, sum(child.memory_info().rss for child in process.children())
                    peaks = list(map(max, peaks, now))
                with suppress(subprocess.TimeoutExpired):
                    subprocess.Popen.wait(process, 0.2)
            if process.returncode > 1:
                sys.exit(f"{title}: status {process.returncode}")
        seconds = time.perf_counter() - start
    memory = f"{peaks[0] / 1e6:.0f} MB + {peaks[1] / 1e6:.0f} MB in workers"
    print(f"{title}: {runs} runs in {seconds:.1f} s, {runs / seconds:.2f} a second, {memory}", flush=True)


def sweep(runs: int, workers: int, *settings: str) -> None:
    options = ["--seeds", str(runs), "--workers", str(workers), *(f"--set={setting}" for setting in settings)]
    measure(f"sweep, {workers} workers {' '.join(settings)}", runs, [*EXGATE, "sweep", "rescue", *options])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["loops", "cores", "stand-in", "memory"])
    parser.add_argument("--scale", type=float, default=1)
    options = parser.parse_args()

    def scaled(runs: int) -> int:
        return max(1, round(runs * options.scale))

    if "loops" in options.parts:
        commands = [[*EXGATE, "run", "rescue", "--json", "--seed", str(seed)] for seed in range(scaled(8))]
        measure("a loop over `exgate run`", len(commands), *commands)
        measure("a loop over Simulation.run", scaled(50), [sys.executable, "-c", PYTHON_LOOP, str(scaled(50))])
    if "cores" in options.parts:
        sweep(scaled(100), 1)
        sweep(scaled(100), 2)
    if "stand-in" in options.parts:
        sweep(scaled(1000), 2, "perception.stand_in=true")
    if "memory" in options.parts:
        for runs in (1000, 10_000):
            sweep(scaled(runs), 1, "max_ticks=2", "world.size=[4,4]")


if __name__ == "__main__":
    main()
