"""The paper's table as means of three seeds, checked against the published figures.

Usage: python benchmarks/paper.py DATA [OUT]. With OUT, each seed's figures are kept there.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean, stdev

SEEDS = (0, 1, 2)
ROWS = ("ungated", "gated", "masked", "wrong_cue")


def run(data: str, out: Path, seed: int) -> dict:
    command = ["exgate", "paper", "--json", "--data", data, "--seed", str(seed), "--out", str(out / f"seed-{seed}")]
    return json.loads(subprocess.run([sys.executable, "-m", *command], check=True, stdout=subprocess.PIPE).stdout)


def main(data: str, out: str | None = None) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        runs = [run(data, Path(out or scratch), seed) for seed in SEEDS]

    def values(row: str, figure: str) -> list[float]:
        return [result[row][figure] for result in runs]

    print(f"Mean ± standard deviation over seeds {SEEDS}\n\n| Model | Loss | Accuracy | Isolation |\n|---|---|---|---|")
    for row in ROWS:
        loss, *shares = (values(row, figure) for figure in ("loss", "accuracy", "isolation"))
        cells = [f"{100 * mean(share):.1f} ± {100 * stdev(share):.1f}%" for share in shares]
        print(f"| {row} | {mean(loss):.3f} ± {stdev(loss):.3f} | {' | '.join(cells)} |")

    ungated, gated = (mean(values(row, "accuracy")) for row in ("ungated", "gated"))
    checks = {
        "ungated accuracy of 44.9%": ungated >= 0.449,
        "gated accuracy of 50.0%": gated >= 0.5,
        "five points gained": gated - ungated >= 0.05,
        "gated isolation of 98.2%": mean(values("gated", "isolation")) >= 0.982,
        "768 gate parameters": all(result["gate_parameters"] == 768 for result in runs),
        "base weights unchanged": all(result["base_unchanged"] for result in runs),
    }
    print("", *(f"{'met' if met else 'MISSED'}: {name}" for name, met in checks.items()), sep="\n")
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if 2 <= len(sys.argv) <= 3 else __doc__)
