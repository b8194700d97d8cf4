name: photo-search
description: Find the vehicles among photographs, half of which are overlaid with a second one.
parameters: {targets: 4}
world: {kind: photos, places: 40, targets: $targets, overlaid: 0.5}
perception: {model: cifar10}
agent: {prior: 0.1, correlation: 0.9}
rules:
  - agent/search
  - agent/confirm: {report_above: 0.9, least_looks: 4, single_out_above: 0.42}
  - agent/finish
facts:
  - goal: {find: vehicles, count: $targets}   # the robot is told how many there are, but not where
max_ticks: 200
expect:
  - eventually: {world.found: {count: 3}}
