"""Steers random parameters towards a broken expectation.

Runs come in rounds. After the first, most take the parameters of an earlier run that came near to failing, moved by a
random step that shrinks. A round depends only on the rounds before it, so a search resumes like any other sweep.
"""

import heapq
from collections.abc import Iterator, Mapping
from random import Random

from exgate.errors import InputError
from exgate.scenarios.files.parameters import fill_in
from exgate.scenarios.sweeps.folder import Journal
from exgate.scenarios.sweeps.plan import Plan, Row, Run

ROUND = 32  # seeds
PARENTS = 4
FRESH_EVERY = 4  # one run in so many keeps its seed's own draw
FIRST_STEP, SHRINKING, LEAST_STEP = 0.2, 0.8, 0.03  # in quantiles
MOST_TRIES = 50


def margin(row: Row) -> float | None:
    """How near the run came to failing."""
    return min((one["margin"] for one in row.get("expectations", ()) if one["margin"] is not None), default=None)


def rounds(plan: Plan, journal: Journal) -> Iterator[tuple[range, list[Run]]]:
    """Each round's seeds and runs, which must be in the journal before the next is taken. Ends after a failure."""
    parents: list[list[Row]] = [[] for _ in plan.variants]
    for number, start in enumerate(plan.seeds[::ROUND]):
        seeds = range(start, min(start + ROUND, plan.seeds.stop))
        step = max(FIRST_STEP * SHRINKING ** (number - 1), LEAST_STEP)
        yield seeds, [_bred(plan, index, seed, best, step) for seed in seeds for index, best in enumerate(parents)]
        if not all(row["passed"] for row in journal.rows(seeds)):
            return
        for index, best in enumerate(parents):
            graded = [row for row in journal.rows(seeds, index) if margin(row) is not None]
            # Of equal margins the newer wins, so that the search does not settle where nothing leads it.
            best[:] = heapq.nsmallest(PARENTS, best + graded, lambda row: (margin(row), -row["seed"]))


def _bred(plan: Plan, variant: int, seed: int, parents: list[Row], step: float) -> Run:
    scenario = plan.variants[variant].scenario
    if not parents or not scenario.draw.values or seed % FRESH_EVERY == 0:
        return Run(variant, seed)
    random, root = Random(f"search/{seed}"), scenario.template.root
    for _ in range(MOST_TRIES):
        parent = random.choice(parents)
        own: Mapping[str, float] = parent["quantiles"] or fill_in(root, parent["seed"])[1].quantiles
        quantiles = {key: _folded(quantile + random.gauss(0, step)) for key, quantile in own.items()}
        try:
            fill_in(root, seed, quantiles)
        except InputError:  # a constraint is unmet
            continue
        return Run(variant, seed, quantiles)
    return Run(variant, seed)


def _folded(quantile: float) -> float:
    """Mirrored back into 0 to 1."""
    return 1 - abs(quantile % 2 - 1)
