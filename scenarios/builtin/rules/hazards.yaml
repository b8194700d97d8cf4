include: [agent, agent/look-once]
parameters:
  suspect_above: 0.3

rules:
  - name: break-off-for-a-hazard
    doc: A hazard that was noticed without a cue gets an urgent goal of its own. The search resumes after it.
    priority: 25
    when:
      - belief: {category: hazard, place: $place, cued: false, probability: $p}
      - test: $p >= $suspect_above
      - not: {checked: {category: hazard, place: $place}}
    then:
      - add: {goal: {id: "'hazard-at-' + $place", find: hazard, place: $place, urgency: 10, temporary: true}}
