"""Remakes docs/report.png: `python -m benchmarks.report.picture`. It looks best with Inter and JetBrains Mono."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from benchmarks.report.browser import chromium
from exgate.agent.trace.reading import read_trace
from exgate.agent.trace.writing import trace_file
from exgate.scenarios import Simulation, load_scenario
from exgate.scenarios.report.building import write_report

PICTURE = Path(__file__).parents[2] / "docs" / "report.png"
SEED = 1
LARGEST = 250_000  # bytes


def last_find(folder):
    """The tick of the last right report of a person."""
    reports = [
        (record["tick"], fact.get("world.report", {}))
        for record in read_trace(folder)
        for fact in record.get("world", ())
        if record["kind"] == "tick"
    ]
    return max(tick for tick, report in reports if report.get("correct") and report["category"] == "person")


def main():
    with TemporaryDirectory() as scratch, chromium() as browser:
        with trace_file(Path(scratch)) as observe:
            Simulation(load_scenario("rescue")).run(SEED, [observe])
        page = browser.new_page(viewport={"width": 1440, "height": 900}, device_scale_factor=1.5, color_scheme="light")
        page.goto(f"{write_report(scratch).path.as_uri()}#tick={last_find(scratch)}")
        page.wait_for_selector("#why img")
        shot = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    shot.quantize(256, Image.Quantize.MEDIANCUT, kmeans=1, dither=Image.Dither.NONE).save(PICTURE, optimize=True)
    print(f"{PICTURE}: {PICTURE.stat().st_size:,} bytes")
    assert PICTURE.stat().st_size < LARGEST


if __name__ == "__main__":
    main()
