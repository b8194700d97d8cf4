include: [../look-once.yaml]

tests:
  - name: a place is examined until it is cleared
    given: [goal: {find: person}, place: {id: a}, pose: {place: a}]
    events:
      - {at: 2, add: {belief: {place: a, category: person, probability: 0.001}}}
    expect:
      - {examining: {place: a, category: person}, at: 1}
      - {checked: {place: a, category: person, verdict: cleared}, at: 2}
    forbid:
      - {examining: {}, at: 2}

  - name: a place that stays unclear is left as doubtful
    given:
      - belief: {place: a, category: person, probability: 0.4, looks: 5}
      - belief: {place: b, category: person, probability: 0.4, looks: 4}
    expect: [checked: {place: a, verdict: doubtful}]
    forbid: [checked: {place: b}]

  - name: what was noticed without a cue gives no verdict
    given: [belief: {place: a, category: person, probability: 0.001, looks: 9, cued: false}]
    forbid: [checked]

  - name: a verdict closes the goal to check its place
    given:
      - goal: {id: near, find: person, place: a}
      - goal: {id: far, find: person, place: b}
      - checked: {place: a, category: person, verdict: cleared}
      - checked: {place: b, category: person, verdict: unreachable}
    expect: [goal: {id: near, status: done}, goal: {id: far, status: failed}]

  - name: forgetting a place drops its belief and verdict alone
    given:
      - belief: {place: a, category: person, probability: 0.5}
      - checked: {place: a, category: person, verdict: doubtful}
      - checked: {place: b, category: person, verdict: cleared}
      - forget: {place: a}
    expect: [checked: {place: b}]
    forbid: [belief, checked: {place: a}, forget]
