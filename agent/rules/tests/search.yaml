include: [../search.yaml]

tests:
  - name: a search cues, looks until it is sure, reports and ends
    given: [goal: {find: person}, place: {id: a}, pose: {place: a}]
    see:
      - {cue: person, label: lying_person, presence: 0.999}
    ticks: 5
    expect:
      - {cue: {category: person}, at: 1}
      - {act: {name: report, place: a, label: lying_person}, times: 1}
      - goal: {id: person, status: done}

  - name: an empty place is cleared without a report
    given: [goal: {find: person}, place: {id: a}, pose: {place: a}]
    see:
      - {cue: person, status: absent, presence: 0.001}
    expect: [checked: {place: a, verdict: cleared}]
    forbid: [act]

  - name: a goal that finds nothing cues nothing
    given: [goal: {id: home, place: dock}]
    forbid: [cue]
