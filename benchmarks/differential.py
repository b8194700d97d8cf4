"""Runs seeded random programs on the engine and on two oracles: a naive matcher, and real CLIPS.

Usage: python -m benchmarks.differential [--programs N] [--first SEED] [--oracle reference|clips] [--jobs N]
Odd seeds run with the engine's tuning thresholds very low, and each third with `quick_start`.
The first disagreement is cut down and printed.
"""

import argparse
import json
import os
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import partial

import yaml

from tests.symbolic.oracles.clips_lockstep import compare_with_clips
from tests.symbolic.oracles.generator import generate
from tests.symbolic.oracles.lockstep import compare_with_reference
from tests.symbolic.oracles.shrinking import shrink
from tests.symbolic.oracles.thresholds import low_thresholds

ORACLES = {"reference": compare_with_reference, "clips": compare_with_clips}


def attempt(oracle: str, seed: int, case: dict) -> Counter | Exception:
    try:
        with low_thresholds(seed) if seed % 2 else nullcontext():
            return ORACLES[oracle](case, quick_start=seed % 3 == 0)
    except Exception as error:
        return error


def check(oracle: str, seed: int) -> Counter | None:
    """What happened in one program, or None after a disagreement or a crash."""
    counts = attempt(oracle, seed, generate(seed, for_clips=oracle == "clips"))
    if isinstance(counts, Exception):
        return None
    counts["programs"] = 1
    counts["programs that fire"] = counts["firings"] > 0
    counts["programs that derive"] = counts["derived"] > 0
    return counts


def explain(oracle: str, seed: int) -> str:
    def headline(case: dict) -> str:
        return repr(attempt(oracle, seed, case)).partition("\\n")[0][:24]

    case = generate(seed, for_clips=oracle == "clips")
    first = headline(case)
    case = shrink(case, lambda smaller: headline(smaller) == first)
    return (
        f"# seed {seed}\n{yaml.safe_dump(case, default_flow_style=None, sort_keys=False)}{attempt(oracle, seed, case)}"
    )


def silence_clips() -> None:
    """It prints errors as well as raising them, and reports clipspy's leaks whenever an environment is destroyed."""
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def compare(oracle: str, seeds: range, jobs: int) -> dict:
    start, totals, failed = time.perf_counter(), Counter(), []
    with ProcessPoolExecutor(jobs, initializer=silence_clips) as pool:
        for seed, counts in zip(seeds, pool.map(partial(check, oracle), seeds, chunksize=20), strict=True):
            totals.update(counts or {"programs": 1})
            failed += [seed] * (counts is None)
        if failed:
            print(pool.submit(explain, oracle, failed[0]).result(), file=sys.stderr)
    return {**dict(sorted((+totals).items())), "disagreements": failed, "seconds": round(time.perf_counter() - start)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--oracle", choices=ORACLES)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.programs)
    results = {name: compare(name, seeds, options.jobs) for name in ORACLES if options.oracle in (name, None)}
    print(json.dumps(results, indent=2))
    sys.exit(any(result["disagreements"] for result in results.values()))


if __name__ == "__main__":
    main()
