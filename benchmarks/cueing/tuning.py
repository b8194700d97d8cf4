"""Chooses each agent's thresholds by the same search, on pictures and seeds that the study does not use.

The library's rules treat each place on its own, so their cost and yield follow from a table of looks.
"""

from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from exgate.perception import Perception
from exgate.scenarios import Simulation, load_scenario

AGENTS = ("none", "masked", "gated")
FIRST_SEED, WORLDS = 1_000_000, 3
TARGETS = 400  # in each of those worlds
PLACES = {"vehicles": 1500, "animals": 1100}  # as many as the other category's pictures can fill
LOOKS = 4
CORRELATIONS = (0.6, 0.9)
CLEAR_BELOW = (0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9)
REPORT_ABOVE = np.round(1 / (1 + np.exp(-np.linspace(-4, 5, 181))), 4)


class Policy(NamedTuple):
    correlation: float
    least_looks: int
    most_looks: int
    clear_below: float
    report_above: float
    looks_per_find: float
    """On the tuning pictures."""


def measure_looks(pictures: Path, model: str, target: str) -> dict[str, np.ndarray]:
    """Each agent's log likelihood ratios, (alone or overlaid, places, looks), and which places hold a `target`."""
    eyes, table = Perception.load(model, threads=1), {name: [] for name in (*AGENTS, "target")}
    for overlaid in (0, 1):
        given = {"pictures": pictures, "places": PLACES[target], "targets": TARGETS, "overlaid": overlaid}
        settings = [f"world.{key}={value}" for key, value in given.items()]
        simulation = Simulation(load_scenario("photo-search", [*settings, f"facts.goal.find={target}"]))
        for seed in range(FIRST_SEED, FIRST_SEED + WORLDS):
            world = simulation.start(seed).adapter.env
            for cell in world.layout.places:
                scores = eyes.scores(np.array([world.look(cell, look + 1) for look in range(LOOKS)]), [target])
                table["target"].append(world.holds(cell, target))
                for agent in AGENTS:
                    presence = eyes.decide(scores, agent).presence[:, 0].astype(float)
                    table[agent].append(np.log(presence / (1 - presence)))
    return {name: np.reshape(rows, (2, WORLDS * PLACES[target], -1)) for name, rows in table.items()}


def tune(table: dict[str, np.ndarray], agent: str, clutter: float, prior: float, false_share: float) -> Policy:
    """The policy with the fewest looks for each target found, of those with at most that share of false reports."""
    is_target, ratios = table["target"][..., 0], table[agent].reshape(-1, LOOKS)
    weights = np.where(is_target, prior / is_target.mean(), (1 - prior) / (1 - is_target.mean()))
    weights, is_target = (weights * [[1 - clutter], [clutter]]).ravel(), is_target.ravel()
    ratios, is_target, weights = (column[weights > 0] for column in (ratios, is_target, weights))
    counts, policies = np.arange(1, LOOKS + 1), []
    for correlation, most, clear in product(CORRELATIONS, counts.tolist(), CLEAR_BELOW):
        odds = np.log(prior / (1 - prior)) + ratios.cumsum(1) / (1 + (counts - 1) * correlation)
        beliefs = 1 / (1 + np.exp(-odds))
        looks = ((beliefs < clear) | (counts == most)).argmax(1) + 1  # had it never reported
        for least in range(1, most + 1):
            highest = np.maximum.accumulate(np.where((counts >= least) & (counts <= looks[:, None]), beliefs, 0), 1)
            order = np.argsort(-highest[:, -1])
            reported = np.searchsorted(-highest[order, -1], -REPORT_ABOVE, "right")
            found, false = (np.r_[0, (weights * kind)[order].cumsum()][reported] for kind in (is_target, ~is_target))
            if len(allowed := np.flatnonzero((false <= false_share * (found + false)) & (found > 0))):
                above = float(REPORT_ABOVE[allowed[0]])
                spent = np.where(highest[:, -1] >= above, (highest >= above).argmax(1) + 1, looks)
                cost = float(weights @ spent / found[allowed[0]])
                policies.append(Policy(correlation, least, most, clear, above, cost))
    return min(policies, key=lambda policy: policy.looks_per_find)
