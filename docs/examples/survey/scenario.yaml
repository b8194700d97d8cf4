name: survey
description: Map the hazards in a ruin, check the places near them for people, and get back to the dock with charge left.
world: {kind: rubble, size: [8, 8], piles: 14, clutter: 0.2, target: hazard, objects: {hazard: 4, person: 5, animal: 2}}
perception: {model: rescue, strangers: 0.5}   # rubble holds only what the model was trained on
rules: [mission.yaml]
facts:
  - goal: {id: survey, find: hazard, urgency: 2}
  - battery: {level: 100}
max_ticks: 400
expect:
  - eventually: {world.found: {count: 4}}
  - eventually: {world.report: {category: person, correct: true}}
  - eventually: {verdict: {grade: complete}}
  - never: {battery: {level: 0}}
