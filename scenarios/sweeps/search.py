"""Steers random parameters towards a broken expectation.

Runs come in rounds. After the first, most take the parameters of an earlier run that came near to failing, moved by a
random step. A round depends only on the rounds before it, so a search resumes like any other sweep.
"""

import heapq
from collections.abc import Iterator, Mapping
from random import Random
from statistics import NormalDist

from exgate.errors import InputError
from exgate.scenarios.files.parameters import fill_in
from exgate.scenarios.sweeps.folder import Journal
from exgate.scenarios.sweeps.plan import Plan, Row, Run

ROUND = 32  # seeds
PARENTS = 4
FRESH_EVERY = 4  # one run in so many keeps its seed's own draw
STEPS = (0.1, 0.3, 1.0)  # in normal scores, in which a distribution's tails and edges are as easy to walk as its middle
FURTHEST = 5.0
MOST_TRIES = 50


def margin(row: Row) -> float | None:
    """How near the run came to failing."""
    return min((one["margin"] for one in row.get("expectations", ()) if one["margin"] is not None), default=None)


def rounds(plan: Plan, journal: Journal) -> Iterator[tuple[range, list[Run]]]:
    """Each round's seeds and runs, which must be in the journal before the next is taken. Ends after a failure."""
    parents: list[list[Row]] = [[] for _ in plan.variants]
    for start in plan.seeds[::ROUND]:
        seeds = range(start, min(start + ROUND, plan.seeds.stop))
        yield seeds, [_bred(plan, index, seed, best) for seed in seeds for index, best in enumerate(parents)]
        if not all(row["passed"] for row in journal.rows(seeds)):
            return
        for index, best in enumerate(parents):
            graded = [row for row in journal.rows(seeds, index) if margin(row) is not None]
            # Of equal margins the newer wins, so that the search does not settle where nothing leads it.
            best[:] = heapq.nsmallest(PARENTS, best + graded, lambda row: (margin(row), -row["seed"]))


def _bred(plan: Plan, variant: int, seed: int, parents: list[Row]) -> Run:
    scenario = plan.variants[variant].scenario
    if not parents or not scenario.draw.values or seed % FRESH_EVERY == 0:
        return Run(variant, seed)
    random, root = Random(f"search/{seed}"), scenario.template.root
    for _ in range(MOST_TRIES):
        parent, step = random.choice(parents), random.choice(STEPS)
        own: Mapping[str, float] = parent["quantiles"] or fill_in(root, parent["seed"])[1].quantiles
        quantiles = {key: _moved(quantile, random.gauss(0, step)) for key, quantile in own.items()}
        try:
            fill_in(root, seed, quantiles)
        except InputError:  # a constraint is unmet
            continue
        return Run(variant, seed, quantiles)
    return Run(variant, seed)


def _moved(quantile: float, step: float) -> float:
    normal = NormalDist()
    return normal.cdf(min(max(normal.inv_cdf(quantile) + step, -FURTHEST), FURTHEST))
