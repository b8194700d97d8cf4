name: inspect
description: Visit photographs of rooms, ask about each, follow the answers up, and write a captioned report.
world: {kind: gallery, places: 6}
language: {latency: 2}
rules: [rules/inspect.yaml, agent/finish]
facts:
  - goal: {id: inspect}
max_ticks: 200
expect:
  - eventually: {world.note: {}}
  - eventually: {goal: {id: inspect, status: done}}
