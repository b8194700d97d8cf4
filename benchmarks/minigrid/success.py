"""The figures of docs/minigrid.md: python -m benchmarks.minigrid.success clean|spoilt [FIRST_SEED COUNT]

The rules and the model were developed on seeds below 1,000.
"""

import sys
import time
from random import Random

import numpy as np

from benchmarks.guided_search.tables import shown
from exgate.agent import Action
from exgate.perception.evaluation.metrics import proportion
from exgate.scenarios import Simulation, load_scenario

TASKS = ("BabyAI-GoToLocal", "MiniGrid-Fetch-8x8-N3")
CAMERAS = {"clean": [], "spoilt": ["faults.darkness=0.4", "faults.noise=25"]}
RANDOM_ACTIONS = {"BabyAI-GoToLocal": ("left", "right", "forward"), TASKS[1]: ("left", "right", "forward", "pickup")}


def at_random(simulation, task, seed):
    """Only the actions that the task needs, which is the stronger random agent."""
    episode, random, ticks = simulation.start(seed), Random(seed), 0
    while not episode.ended:
        episode.step([Action(random.choice(RANDOM_ACTIONS[task]))])
        ticks += 1
    return episode.adapter.score().found, ticks, episode.reward


def by_rules(simulation, task, seed):
    outcome = simulation.run(seed)
    return outcome.found, outcome.ticks, outcome.reward


def main(camera, first=1000, count=500):
    agents = {"gated": by_rules, "none": by_rules} | ({"random": at_random} if camera == "clean" else {})
    for task in TASKS:
        for name, play in agents.items():
            attention = [] if name == "random" else [f"perception.attention={name}"]
            simulation = Simulation(load_scenario("minigrid", [f"world.id={task}", *attention, *CAMERAS[camera]]))
            started = time.process_time()
            found, ticks, reward = np.array([play(simulation, task, seed) for seed in range(first, first + count)]).T
            print(
                f"{task}, {name}: {int(found.sum())} of {count}, {shown(proportion(found > 0))};"
                f" {ticks.mean():.1f} steps, reward {reward.mean():.3f},"
                f" {(time.process_time() - started) / count * 1000:.0f} ms an episode",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
