"""Times each feature of features.toml through each of its interfaces, as whole processes, and prints a table.

EXGATE_DATA names the folder of the public data sets. The ROS rows need EXGATE_ROS_VENV (see `.ci/ros`), and root.
"""

import argparse
import compileall
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

import exgate
from benchmarks.breadth.rows import WAYS, Row
from exgate.errors import suggest

FEATURES = tomllib.loads(Path(__file__).with_name("features.toml").read_text(encoding="utf-8"))
SIZES = ("small", "large")


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.breadth", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"features, or their first words: {', '.join(FEATURES)}")
    parser.add_argument("--size", choices=SIZES, help="only this one")
    parser.add_argument("--way", choices=WAYS, action="append", help="only these")
    parser.add_argument("--repeats", type=int, default=1, help="the quickest of this many counts")
    parser.add_argument("--cpu", action="store_true", help="give CPU seconds, which other programs disturb less")
    parser.add_argument("--inputs", type=Path, help="a folder that keeps the inputs for the next time")
    options = parser.parse_args(arguments)
    for part in options.parts:
        if not _named([part]):
            parser.error(f"there is no feature '{part}'.{suggest(part, FEATURES)}")

    for module in Path(exgate.__file__).parent.iterdir():  # as `pip install` does
        (compileall.compile_dir if module.is_dir() else compileall.compile_file)(module, quiet=2)
    print("| Feature | Input | Command or node | Python | Floor |\n|---|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        for name in _named(options.parts) if options.parts else FEATURES:
            for size in (one for one in SIZES if one in FEATURES[name] and options.size in (None, one)):
                row = Row(FEATURES[name], size, (options.inputs or Path(scratch)).absolute())
                costs = row.measure(options.way or WAYS, options.repeats)
                cells = [costs[way].shown(options.cpu) if way in costs else "" for way in WAYS]
                print(f"| {name} | {row.label} | {' | '.join(cells)} |", flush=True)


def _named(parts):
    return [name for name in FEATURES if name in parts or name.split()[0] in parts]


if __name__ == "__main__":
    main()
