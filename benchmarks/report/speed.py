"""Times report, replay, diff and the page on a long run: `python -m benchmarks.report.speed DIR [TICKS]`.

The run is of patrol.yaml. It is kept in DIR for the next time, when the peaks of memory will be the
commands' own: a child's peak counts what this process held.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.report.browser import chromium
from exgate.agent.trace.writing import trace_file
from exgate.scenarios import Simulation, load_scenario

SCENARIO = Path(__file__).with_name("patrol.yaml")

# From a key or a click until the frame that shows it has been painted. Each starts just after a frame, so on a
# 60 Hz screen none can take less than about 17 ms.
MEASURE = """async ([act, times]) => {
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const field = document.getElementById("tick");
  const acts = {
    step: () => document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowLeft", bubbles: true})),
    jump: (turn) => {
      field.value = 1 + (turn * 7919) % field.max;
      field.dispatchEvent(new Event("change"));
    },
    why: () => document.querySelector("#goals button").click(),
    zoom: (turn) => document.getElementById(turn % 2 ? "zoom-out" : "zoom-in").click(),
  };
  const taken = [];
  for (let turn = 0; turn < times; turn++) {
    await painted();
    const start = performance.now();
    acts[act](turn);
    await painted();
    taken.push(performance.now() - start);
  }
  return taken;
}"""


def command(*arguments):
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "exgate", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    print(f"exgate {arguments[0]}: {time.perf_counter() - start:.1f} s, at most {usage.ru_maxrss / 1000:.0f} MB")


def time_page(path, ticks):
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        start = time.perf_counter()
        page.goto(f"{path.resolve().as_uri()}#tick={ticks}")
        page.wait_for_selector("#memory .row")
        print(f"opening: {time.perf_counter() - start:.2f} s")
        for act in ("step", "jump", "zoom", "why"):
            taken = page.evaluate(MEASURE, [act, 40])
            print(f"{act}: median {statistics.median(taken):.0f} ms, slowest {max(taken):.0f} ms")


def main(folder, ticks=10_000):
    folder, ticks = Path(folder), int(ticks)
    if not (folder / "trace.jsonl").exists():
        with trace_file(folder) as observe:
            outcome = Simulation(load_scenario(SCENARIO, [f"max_ticks={ticks}"])).run(1, [observe])
        assert outcome.ticks == ticks, outcome
    command("report", folder)
    command("replay", folder)
    command("diff", folder, folder)
    for name in ("trace.jsonl", "report.html"):
        print(f"{name}: {(folder / name).stat().st_size / 1e6:.1f} MB")
    time_page(folder / "report.html", ticks)


if __name__ == "__main__":
    main(*sys.argv[1:])
