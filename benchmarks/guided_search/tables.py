"""From what each order met to the glimpses that it needs, at one hit rate and one false-alarm rate."""

from dataclasses import dataclass

import numpy as np

from benchmarks.guided_search.orders import DEFAULT, GATED, UNCUED
from exgate.perception.evaluation.metrics import bootstrap, proportion
from exgate.perception.runtime.decision import threshold_at
from exgate.perception.search.searcher import BUDGET

FALSE_ALARMS = 0.05
SHORT_OF_THE_BEST = 0.95  # the common hit rate, as a share of the most that any uncued order reaches
ODDS, RIGHT, PRIORITY, GUIDE, FIT = range(5)


@dataclass(frozen=True)
class Run:
    """Each (trials,). A search stops at its first confirmation, which is a hit if it points at a target."""

    hits: np.ndarray
    alarms: np.ndarray
    glimpses: np.ndarray
    fit: np.ndarray


def run(met, present, budget, floor, threshold=None):
    """With no threshold, the lowest that keeps to `FALSE_ALARMS`."""
    steps = np.arange(met.shape[1])
    taken = np.isfinite(met[..., ODDS]) & (steps < budget) & ((met[..., PRIORITY] >= floor) | (steps == 0))
    odds = np.where(taken, met[..., ODDS], -np.inf)
    if threshold is None:
        threshold = np.quantile(odds.max(1)[~present], 1 - FALSE_ALARMS, method="higher")
    alarms, first = (odds > threshold).any(1), (odds > threshold).argmax(1)
    stop = met[np.arange(len(met)), first]
    glimpses = np.where(alarms, taken.cumsum(1)[np.arange(len(met)), first], taken.sum(1))
    return Run(alarms & (stop[:, RIGHT] > 0), alarms, glimpses, stop[:, FIT])


def every_run(met, present):
    """Every budget, with each of a range of priorities at which to give up. All orders get this hindsight alike."""
    priorities = met[..., PRIORITY][np.isfinite(met[..., PRIORITY])]
    floors = [-np.inf, *np.quantile(priorities, np.linspace(0.1, 0.9, 9))]
    return [run(met, present, budget, floor) for budget in range(1, met.shape[1] + 1) for floor in floors]


def report(played, card):
    present, scene = played["present"], played["scene"]
    runs = {name: every_run(met, present) for name, met in played.items() if met.ndim == 3}
    most = {name: max(one.hits[present].mean() for one in listed) for name, listed in runs.items()}
    wanted = SHORT_OF_THE_BEST * max(most[name] for name in UNCUED if name in most)
    print(f"{scene.max() + 1} scenes; {present.sum()} searches with a target, {(~present).sum()} without")
    print(f"Glimpses for {wanted:.1%} hits at {FALSE_ALARMS:.0%} false alarms: target there, not there; most hits")
    cheapest = {}
    for name, listed in runs.items():
        enough = [one for one in listed if one.hits[present].mean() >= wanted]
        if enough:
            cheapest[name] = one = min(enough, key=lambda one: (one.glimpses[present].mean(), one.glimpses.mean()))
        cost = (
            f"{one.glimpses[present].mean():6.2f} {one.glimpses[~present].mean():6.2f}" if enough else f"{'never':>13}"
        )
        print(f"  {name:<26} {cost}   {most[name]:.1%}")

    rival = min((name for name in UNCUED if name in cheapest), key=lambda name: cheapest[name].glimpses[present].mean())
    for name in (name for name in (DEFAULT, GATED) if name in cheapest):
        theirs, ours = (cheapest[one].glimpses[present] for one in (rival, name))
        (ratio,) = bootstrap(lambda weights, a=theirs, b=ours: (weights @ a) / (weights @ b), scene[present])
        print(f"'{rival}' over '{name}': {ratio.value:.2f} times ({ratio.low:.2f} to {ratio.high:.2f})")

    print("With the saved threshold, floor and budget, which no test scene has touched:")
    usual = {}
    for name in (name for name in played if name.startswith("cue")):
        test = card.gated if name == GATED else card.masked
        usual[name] = one = run(played[name], present, BUDGET, test.floor, threshold_at(FALSE_ALARMS, test.thresholds))
        print(
            f"  {name:<26} hits {shown(proportion(one.hits[present]))}, false alarms {one.alarms[~present].mean():.1%},"
            f" glimpses {one.glimpses[present].mean():.2f} and {one.glimpses[~present].mean():.2f},"
            f" median overlap {np.median(one.fit[one.hits]):.2f}"
        )
    print(f"Hits at {FALSE_ALARMS:.0%} false alarms and the usual budget, and the gain over '{DEFAULT}':")
    matched = {name: run(played[name], present, BUDGET, -np.inf).hits[present] for name in [*usual, "dense"]}
    for name, hits in matched.items():
        change = hits.astype(float) - matched[DEFAULT]
        (gain,) = bootstrap(lambda weights, change=change: np.average(change, weights=weights), scene[present])
        print(f"  {name:<26} {hits.mean():.1%}  {shown(gain)}")


def shown(estimate):
    return f"{estimate.value:.1%} ({estimate.low:.1%} to {estimate.high:.1%})"
