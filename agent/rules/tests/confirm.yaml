include: [../confirm.yaml]

tests:
  - name: a strong belief from enough looks is reported once
    given: [belief: {place: a, category: person, label: lying_person, probability: 0.99, looks: 3}]
    ticks: 3
    expect:
      - {act: {name: report, place: a, label: lying_person}, times: 1}
      - checked: {place: a, category: person, verdict: confirmed}

  - name: a weak belief is not reported
    given: [belief: {place: a, category: person, probability: 0.3, looks: 3}]
    forbid: [act]

  - name: a finding overturns an earlier verdict
    given:
      - checked: {place: a, category: person, verdict: doubtful}
      - belief: {place: a, category: person, probability: 0.99, looks: 6}
    expect: [checked: {verdict: confirmed}]
    forbid: [checked: {verdict: doubtful}]

  - name: a goal ends at its count, and its credit goes
    given:
      - goal: {find: person, count: 2}
      - belief: {place: a, category: person, probability: 0.99, looks: 3}
    events:
      - {at: 2, add: {belief: {place: b, category: person, probability: 0.99, looks: 3}}}
    expect:
      - {credit: {goal: person, place: a}, at: 1}
      - {goal: {status: open}, at: 1}
      - {goal: {status: done}, at: 2}
    forbid:
      - {credit: {}, at: 2}

  - name: the one place that holds most of the odds is reported by elimination
    given:
      - goal: {find: person, count: 2}
      - exhausted: {goal: person}
      - checked: {place: found, category: person, verdict: confirmed}
      - credit: {goal: person, place: found}
      - belief: {place: found, category: person, probability: 0.99, looks: 3}
      - belief: {place: a, category: person, probability: 0.4}
      - belief: {place: b, category: person, probability: 0.05}
    expect: [act: {name: report, place: a}]
    forbid: [act: {place: b}, act: {place: found}]

  - name: two places with even odds are not told apart
    given:
      - goal: {find: person, count: 1}
      - exhausted: {goal: person}
      - belief: {place: a, category: person, probability: 0.3}
      - belief: {place: b, category: person, probability: 0.3}
    forbid: [fired: confirm-by-elimination]
