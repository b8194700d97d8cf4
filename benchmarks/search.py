"""The three attention settings on the same worlds, with 95% bootstrap intervals over the seeds.

Usage: python benchmarks/search.py SCENARIO [--seeds FIRST COUNT] [--attention NAME ...] [--set KEY=VALUE ...]
"""

import argparse
import time

import numpy as np

from exgate.scenarios import Outcome, Simulation, load_scenario

RESAMPLES = 10_000


def ratio(outcomes: list[Outcome], part: str, whole: str) -> np.ndarray:
    """The pooled ratio, then the same for each resample of the seeds. Every call draws the same resamples."""
    counts = np.array([(getattr(outcome, part), getattr(outcome, whole)) for outcome in outcomes])
    draws = np.random.default_rng(0).integers(len(counts), size=(RESAMPLES, len(counts)))
    totals = np.vstack([counts.sum(0), counts[draws].sum(1)])
    return 100 * totals[:, 0] / np.maximum(totals[:, 1], 1)


def with_interval(values: np.ndarray, sign: str = "") -> str:
    low, high = np.percentile(values[1:], [2.5, 97.5])
    return f"{values[0]:{sign}.1f} ({low:{sign}.1f} to {high:{sign}.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario")
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 100), metavar=("FIRST", "COUNT"))
    parser.add_argument("--attention", nargs="+", default=["gated", "masked", "none"])
    parser.add_argument("--set", action="append", default=[])
    options = parser.parse_args()
    seeds = range(options.seeds[0], sum(options.seeds))

    print("| Attention | Found, % | False reports, % | Passed | Ticks | CPU ms a tick |\n|---|---|---|---|---|---|")
    shares = {}
    for attention in options.attention:
        simulation = Simulation(load_scenario(options.scenario, [*options.set, f"perception.attention={attention}"]))
        start = time.process_time()
        outcomes = [simulation.run(seed) for seed in seeds]
        ticks = sum(outcome.ticks for outcome in outcomes)
        cost = 1000 * (time.process_time() - start) / ticks
        shares[attention] = ratio(outcomes, "found", "targets"), ratio(outcomes, "false_reports", "reports")
        cells = [*map(with_interval, shares[attention]), sum(outcome.passed for outcome in outcomes)]
        print(f"| {attention} | {' | '.join(map(str, cells))} | {ticks / len(seeds):.0f} | {cost:.1f} |", flush=True)
    first, *others = options.attention
    for other in others:
        gaps = [with_interval(one - two, "+") for one, two in zip(shares[first], shares[other], strict=True)]
        print(f"| {first} less {other} | {' | '.join(gaps)} | | | |")


if __name__ == "__main__":
    main()
