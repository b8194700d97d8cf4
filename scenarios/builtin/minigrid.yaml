name: minigrid
description: Read the mission, cue the object that it names, and find that object from pixels.
world: {kind: minigrid, id: BabyAI-GoToLocal}
perception: {model: minigrid, tiles: [7, 7]}
agent: {percept_lifetime: 1}
rules: [rules/mission.yaml, rules/minigrid.yaml, agent/finish]
max_ticks: 400
expect:
  - eventually: {world.found: {count: 1}}
