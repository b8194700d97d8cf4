name: lookout
description: Sweep a wide, cluttered scene with a pan-and-zoom camera, zoom in on each likely vehicle, and report it.
world: {kind: panorama, size: [3, 2], targets: 4, others: 80}
perception: {model: cifar10, search: true, false_alarms: 0.5}
rules: [rules/lookout.yaml, agent/finish]
facts:
  - goal: {find: vehicles}
max_ticks: 60
expect:
  - eventually: {world.found: {count: 2}}
  - eventually: {goal: {status: done}}
