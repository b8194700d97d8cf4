"""Times exgate and CLIPS side by side: `python -m benchmarks.rules_speed [WORD ...]` runs the rows with those words.

Times are the thread's CPU time. The engines take turns in blocks of steps, so both meet the same state of the machine.
Each round of a row has a process of its own, so that no row inherits another's heap.
"""

import gc
import resource
import statistics
import sys
import time
from multiprocessing import get_context

from benchmarks.rules_speed import workloads
from benchmarks.rules_speed.drivers import Clips, Exgate

BLOCK, REPEATS, ROUNDS = 1000, 7, 7
WARM_UP = 0.1  # the share of steps that is reported apart: exgate compiles and tunes a rule when it is first used

AGAINST_CLIPS = [
    *(workloads.agent_tick(rules, facts) for rules in (30, 1000) for facts in (10_000, 100_000)),
    workloads.line_labelling(300),
    *(
        workloads.closure(graph, verb)
        for graph in ("chain of 200", "random graph of 150")
        for verb in ("derive", "add")
    ),
    workloads.mode_flip("last"),
    workloads.mode_flip("first"),
    workloads.churn(),
]


def time_steps(runs):
    """Each run is an engine and its workload. Returns the seconds and the result of every step of each."""
    started = [workload.start(engine) for engine, workload in runs]
    steps = runs[0][1].steps
    seconds, results = [[] for _ in runs], [[] for _ in runs]
    gc.collect()
    for first in range(0, steps, BLOCK):
        for (prepare, step), times, outcomes in zip(started, seconds, results, strict=True):
            for tick in range(first, min(first + BLOCK, steps)):
                given = prepare(tick)
                begun = time.thread_time()
                outcome = step(given)
                times.append(time.thread_time() - begun)
                outcomes.append(outcome)
    return seconds, results


def play_round(row):
    """Our seconds and those of CLIPS, by measure."""
    workload, ours, theirs = AGAINST_CLIPS[row], [], []
    for _ in range(REPEATS if workload.steps == 1 else 1):
        engines = Exgate(workload), Clips(workload)
        seconds, results = time_steps([(engine, workload) for engine in engines])
        assert results[0] == results[1], "the engines acted differently"
        memories = [[engine.contents(kind) for kind in workload.results] for engine in engines]
        assert any(memories[0]), "the work left nothing to compare"
        assert memories[0] == memories[1], "the engines disagree"
        ours += seconds[0]
        theirs += seconds[1]
    measures = {"median": statistics.median}
    if workload.steps > 1:
        first = int(WARM_UP * workload.steps)
        measures = {
            "median": lambda times: statistics.median(times[first:]),
            "99th percentile": lambda times: statistics.quantiles(times[first:], n=100)[-1],
            f"mean of the first {first}": lambda times: statistics.mean(times[:first]),
        }
    return {name: (measure(ours), measure(theirs)) for name, measure in measures.items()}


def compare(row):
    with get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        rounds = pool.map(play_round, [row] * ROUNDS, chunksize=1)
    for name in rounds[0]:
        low, *_, high = ordered = sorted((one[name] for one in rounds), key=lambda pair: pair[0] / pair[1])
        a, b = ordered[ROUNDS // 2]
        ratios = f"{a / b:.2f} ({low[0] / low[1]:.2f}-{high[0] / high[1]:.2f})"
        print(f"| {AGAINST_CLIPS[row].name} | {name} | {a * 1e6:,.0f} µs | {b * 1e6:,.0f} µs | {ratios} |", flush=True)


def idle():
    """A tick must cost what changed, not what is stored."""
    cases = [
        workloads.agent_tick(30, 10_000, idle_rules=100, idle_facts=10_000),
        workloads.agent_tick(30, 10_000, idle_rules=1000, idle_facts=10_000),
        workloads.agent_tick(30, 10_000, idle_rules=100, idle_facts=100_000),
    ]
    seconds, _ = time_steps([(Exgate(case), case) for case in cases])
    for case, times in zip(cases, seconds, strict=True):
        median = statistics.median(times)
        print(f"{case.name}: {median * 1e6:.0f} µs, {median / statistics.median(seconds[0]):.2f} times the first")


def loading():
    workload = workloads.agent_tick(1000, 1000, steps=200)
    begun = time.thread_time()
    engine = Exgate(workload)
    loaded = time.thread_time()
    (seconds,), _ = time_steps([(engine, workload)])
    print(
        f"Loading 1,000 rules: {loaded - begun:.2f} s; their first 200 ticks, which compile them: {sum(seconds):.2f} s"
    )


def memory():
    """Run this alone, since it reads the peak memory of the process."""
    workload = workloads.agent_tick(30, 1000)
    engine = Exgate(workload)
    prepare, step = workload.start(engine)
    for tick in range(1, 1_000_001):
        step(prepare(tick))
        engine.engine.advance()
        if tick in (10_000, 100_000, 500_000, 1_000_000):
            print(
                f"Peak memory after {tick:,} ticks: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.1f} MB"
            )


def main(words):
    if words == ["memory"]:
        return memory()
    print("| Work | Measure | exgate | CLIPS | Ratio: median round (range) |\n|---|---|---|---|---|")
    for row, workload in enumerate(AGAINST_CLIPS):
        if not words or any(word in workload.name for word in words):
            compare(row)
    if not words or "loading" in words:
        loading()
    if not words or "idle" in words:
        idle()
    return None


if __name__ == "__main__":
    main(sys.argv[1:])
