# yaml-language-server: $schema=.schemas/scenario.json
name: NAME
description: Search a small ruin for two people.
world: {kind: rubble, size: [7, 7], clutter: 0.2, objects: {person: 2, hazard: 2, animal: 1}}
perception: {model: rescue, strangers: 0.5}   # rubble holds only what the model was trained on
rules:
  - rules.yaml
  - agent/explore    # goes from place to place
  - agent/give-up    # leaves out what cannot be reached, and ends a search that has nowhere left to look
  - agent/finish     # ends the run when no goal is open
facts:
  - goal: {find: person}
max_ticks: 200
expect:
  - eventually: {world.found: {count: 2}}
  - never: {world.false_report: {}}
