"""How well beliefs are calibrated, beside other ways to combine the same looks.

Usage: python benchmarks/evidence.py SCENARIO [--seeds FIRST COUNT] [--set KEY=VALUE ...] [--save FILE.npz]
Every place gets the same number of looks under the target's cue, so no stopping rule selects among them.
"""

import argparse
from itertools import pairwise

import numpy as np

from exgate.agent.seeing.evidence import combine, log_likelihood_ratio, logit
from exgate.scenarios import Simulation, load_scenario

LOOKS = 4
BINS = (0, 0.01, 0.1, 0.5, 0.8, 0.95, 1)


def gather(simulation: Simulation, seeds: range) -> tuple[np.ndarray, np.ndarray]:
    """Log likelihood ratios (places, LOOKS), and whether each place holds the target."""
    world, bias = simulation.start(0).adapter.env, simulation.scenario.settings.agent.cue_bias
    ratios, truth = [], []
    for seed in seeds:
        world.reset(seed=seed)
        for cell in world.layout.places:
            frames = [world.picture(cell, world.np_random) for _ in range(LOOKS)]
            ratios.append([log_likelihood_ratio(simulation.eyes.see(frame, world.target)[0], bias) for frame in frames])
            truth.append(world.holds(cell, world.target))
    return np.array(ratios), np.array(truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario")
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 100), metavar=("FIRST", "COUNT"))
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--save")
    options = parser.parse_args()
    simulation = Simulation(load_scenario(options.scenario, options.set))
    settings = simulation.scenario.settings.agent
    ratios, truth = gather(simulation, range(options.seeds[0], sum(options.seeds)))
    if options.save:
        np.savez(options.save, ratios=ratios, truth=truth)

    errors = np.where(truth[:, None], ratios - ratios[truth].mean(), ratios - ratios[~truth].mean())
    measured = np.corrcoef(errors.T)[np.triu_indices(LOOKS, 1)].mean()
    print(f"{len(truth)} places, {truth.mean():.1%} with the target. Correlation of looks: {measured:.2f}\n")
    ways = {
        "Belief": [combine(row, settings.prior, settings.correlation) for row in ratios],
        "The first look alone": [combine(row[:1], settings.prior, 0) for row in ratios],
        "The mean of the looks": [combine(row, settings.prior, 1) for row in ratios],
        "Looks taken as independent": [combine(row, settings.prior, 0) for row in ratios],
    }
    print("| Way | Log loss | Brier score | Right, of those above 0.95 |\n|---|---|---|---|")
    for name, listed in ways.items():
        beliefs = np.array(listed)
        loss = np.logaddexp(0, np.where(truth, -1, 1) * [logit(belief) for belief in beliefs]).mean()
        print(f"| {name} | {loss:.4f} | {np.mean((beliefs - truth) ** 2):.4f} | {truth[beliefs > 0.95].mean():.1%} |")
    print("\n| Belief | Places | Mean belief | Held the target |\n|---|---|---|---|")
    beliefs = np.array(ways["Belief"])
    for low, high in pairwise(BINS):
        if (inside := (low < beliefs) & (beliefs <= high)).any():
            print(f"| {low} to {high} | {inside.sum()} | {beliefs[inside].mean():.3f} | {truth[inside].mean():.3f} |")


if __name__ == "__main__":
    main()
