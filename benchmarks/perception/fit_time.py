"""Times `exgate fit` at its defaults, without gates and with them, start-up included. Run it on an idle machine.

Usage: python -m benchmarks.perception.fit_time DATA [OUT [SEED]]. With OUT, the two models are kept there.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def main(data: str, out: str | None = None, seed: str = "0") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for option in ("--no-gates", "--gates"):
            command = ["exgate", "fit", data, "--out", str(Path(out or scratch) / option.lstrip("-")), option]
            command += ["--seed", seed]
            started, before = time.monotonic(), os.times()
            subprocess.run([sys.executable, "-m", *command], check=True)
            processor = sum(os.times()[2:4]) - sum(before[2:4])
            print(f"== {option}: {time.monotonic() - started:.0f} s, {processor:.0f} s of processor time\n", flush=True)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if 2 <= len(sys.argv) <= 4 else __doc__)
