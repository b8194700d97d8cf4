include: [../finish.yaml]

tests:
  - name: the run halts once its goals are closed and its acts are done
    given: [goal: {find: person}]
    events:
      - {at: 2, remove: {goal: {}}, add: [goal: {find: person, status: done}, act: {name: report}]}
    expect: [{fired: halt-when-all-goals-are-closed, at: 3}]
    forbid: [{fired: halt-when-all-goals-are-closed, at: [1, 2]}]

  - name: an agent with no goal waits for one
    forbid: [fired: halt-when-all-goals-are-closed]
