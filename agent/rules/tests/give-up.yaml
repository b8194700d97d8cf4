include: [../give-up.yaml]

tests:
  - name: a place that cannot be reached is left out
    given:
      - goal: {find: person, place: a}
      - result: {name: go_to, status: failed, place: a}
    expect: [checked: {place: a, category: person, verdict: unreachable}, goal: {status: failed}]

  - name: a trip that cannot be made fails
    given:
      - goal: {id: home, place: dock}
      - result: {name: go_to, status: failed, place: dock}
    expect: [goal: {id: home, status: failed}]
    forbid: [checked]

  - name: a place that shows nothing is left after twenty ticks
    given: [goal: {find: person}, place: {id: a}, pose: {place: a}]
    expect: [{checked: {place: a, verdict: unseen}, at: 21}]
    forbid: [{checked: {}, at: 20}]

  - name: a goal fails after its deadline, and its subgoals with it
    given:
      - goal: {id: late, deadline: 2}
      - goal: {id: part, parent: late}
    expect:
      - {goal: {status: open}, at: 2, times: 2}
      - {goal: {status: failed}, at: 3, times: 2}

  - name: an exhausted search is done unless it is short or left a place out
    given:
      - goal: {find: person}
      - goal: {find: animal, count: 2}
      - goal: {find: hazard}
      - checked: {place: a, category: person, verdict: cleared}
      - checked: {place: a, category: hazard, verdict: unseen}
      - exhausted: {goal: person}
      - exhausted: {goal: animal}
      - exhausted: {goal: hazard}
    expect:
      - goal: {id: person, status: done}
      - goal: {id: animal, status: failed}
      - goal: {id: hazard, status: failed}
