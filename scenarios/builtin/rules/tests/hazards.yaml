include: [../hazards.yaml]

tests:
  - name: a hazard that is noticed takes over until it has a verdict
    given: [goal: {find: person}, pose: {place: a}]
    see:
      - {at: 1, category: hazard, label: fire, presence: 0.99}
    events:
      - {at: 2, add: {checked: {place: a, category: hazard, verdict: confirmed}}}
    expect:
      - {active: {goal: hazard-at-a}, at: 1}
      - {active: {goal: person}, at: 2}

  - name: a faint hazard does not interrupt
    given: [goal: {find: person}, pose: {place: a}]
    see:
      - {category: hazard, label: fire, presence: 0.5}
    forbid: [goal: {find: hazard}]
