include: [../agent.yaml]

tests:
  - name: the most urgent goal is active, and the other resumes after it
    given:
      - goal: {find: person}
    events:
      - {at: 2, add: {goal: {find: hazard, urgency: 9}}}
      - {at: 3, remove: {goal: {find: hazard}}}
    expect:
      - {active: {goal: person}, at: [1, 3]}
      - {active: {goal: hazard}, at: 2}
    forbid:
      - {active: {goal: person}, at: 2}

  - name: the oldest goal wins a tie
    given: [goal: {id: first}, goal: {id: second}]
    expect: [active: {goal: first}]
    forbid: [active: {goal: second}]

  - name: a parent hands its turn to its most urgent subgoal
    given:
      - goal: {id: tidy}
      - goal: {id: dust, parent: tidy, urgency: 1}
      - goal: {id: mop, parent: tidy, urgency: 2}
    expect: [pursued: {goal: tidy}, active: {goal: mop}]
    forbid: [active: {goal: tidy}, pursued: {goal: dust}]

  - name: only a temporary goal is removed once it is closed
    given:
      - goal: {id: errand, temporary: true, status: done}
      - goal: {id: mission, status: done}
    expect: [goal: {id: mission}]
    forbid: [goal: {id: errand}, active]
