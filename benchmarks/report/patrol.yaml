# `rescue` without an end: the agent forgets its checks before it has made them all.
name: patrol
world: {kind: rubble, size: [24, 24], clutter: 0.5, objects: {person: 12, hazard: 16, animal: 12, vehicle: 8}}
perception: {model: rescue}
agent: {prior: 0.1, correlation: 0.6}
rules: [agent/search, forget.yaml]
facts:
  - goal: {find: person}
max_ticks: 10000
