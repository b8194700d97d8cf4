name: rescue
description: Find and report the people in the rubble, and break off for hazards.
world: {kind: rubble, size: [12, 12], clutter: 0.5, objects: {person: 3, hazard: 4, animal: 3, vehicle: 2}}
perception: {model: rescue, strangers: 0.5}   # the rubble holds nothing that the model was not trained on
agent: {prior: 0.1, correlation: 0.6}
rules: [agent/search, rules/hazards.yaml, agent/finish]
facts:
  - goal: {find: person}
events:
  - {at: 40, add: {goal: {id: alarm, find: hazard, urgency: 9, count: 1, deadline: 60}}}
max_ticks: 400
expect:
  - {eventually: {world.found: {count: 3}}, within: 200}
  - never: {world.false_report: {}}
