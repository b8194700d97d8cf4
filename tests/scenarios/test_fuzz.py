"""A damaged scenario is refused or runs, and never gives a traceback."""

import json
import random
from collections import Counter
from contextlib import suppress

import yaml

from exgate.agent.trace.records import as_line
from exgate.errors import ExgateError
from exgate.scenarios import Simulation, load_scenario
from exgate.scenarios.running.equipment import Equipment
from tests.symbolic.test_fuzz import ODD_VALUES, SCRAPS, damaged

TEXT = """
name: trial
seed: 1
parameters: {n: {integer: [1, 2]}, gloom: {normal: [0.3, 0.2]}, who: {choice: [person, animal]}, k: 3}
constraints: [0 <= $gloom <= 0.6]
world: {kind: rubble, size: [3, 3], piles: 4, clutter: {uniform: [0, 0.4]}, objects: {person: $n}}
perception: {model: rescue, attention: masked}
agent: {prior: 0.1, percept_lifetime: 2}
rules: [agent/give-up: {patience: 15}]
facts: [goal: {find: person}]
faults: {drop: 0.1, late: 0.2, late_by: $n + 1, wrong_cue: 0.2}
events:
  - {when: {world.found: {count: 0}}, faults: {darkness: $gloom}, repeat: true, delay: 1}
  - {at: 2, add: {goal: {find: $who}}}
  - {at: 3, remove: {goal: {find: animal}}}
max_ticks: 3
seconds_per_tick: 0.5
metrics:
  first_find: {first: {world.found: {count: {at_least: 1}}}}
  surest: {max: probability, of: {belief: {category: person}}}
scores: {worth: 10 * $found - $ticks / $k}
expect:
  - {after: {goal: {find: person}}, eventually: {cue: {category: person}}, within: 2}
  - {always: {not: {any: [world.bump: {}, {metric: worth, below: -5}]}}, until: {world.found: {count: 1}}}
  - {metric: ticks, at_most: 12}
"""
DATA = yaml.safe_load(TEXT)
ODD = [
    *ODD_VALUES,
    *("$n", "$gloom", "$n / 0", 1e308, "1e999", "a\0b", "~nobody/x", "x" * 300, "."),
    *({"uniform": [0, 1]}, {"choice": [[], {}]}, {"normal": [1e308, 1e308]}, {"integer": [0, 10**29]}),
]


def damaged_scenario(seed):
    rng = random.Random(seed)
    if seed % 6:
        return json.dumps(damaged(DATA, rng, ODD)).replace('"1e999"', "1e999")
    start = rng.randrange(len(TEXT))
    return TEXT[:start] + rng.choice(SCRAPS) + TEXT[start + rng.choice([0, 1, 5]) :]


def fate(path, equipment):
    with suppress(ExgateError):
        scenario = load_scenario(path)
        if scenario.settings.max_ticks > 3:
            return "loaded"
        Simulation(scenario, equipment=equipment).run(observers=[require_strict_json])
        return "ran"
    return "refused"


def require_strict_json(record):
    json.dumps(json.loads(as_line(record)), allow_nan=False)


def test_any_scenario_is_refused_or_runs(write):
    equipment = Equipment()
    assert fate(write(TEXT), equipment) == "ran"
    fates = Counter(fate(write(damaged_scenario(seed)), equipment) for seed in range(80))
    assert min(fates["ran"], fates["refused"]) > 3
