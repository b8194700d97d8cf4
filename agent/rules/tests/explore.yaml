include: [../explore.yaml]

tests:
  - name: the frontier is the open cells beside unknown ones
    given:
      - cell: {x: 0, y: 0}
      - cell: {x: 1, y: 0}
      - cell: {x: -1, y: 0, open: false}
      - cell: {x: 0, y: 1, open: false}
      - cell: {x: 0, y: -1}
      - scouted: {x: 0, y: -1}
    expect:
      - frontier: {x: 1, y: 0}
      - {frontier: {}, times: 1}

  - name: the nearest unchecked place comes first
    given:
      - goal: {find: person}
      - pose: {x: 0, y: 0}
      - place: {id: checked, x: 1, y: 0}
      - place: {id: near, x: 2, y: 0}
      - place: {id: far, x: 5, y: 0}
      - checked: {place: checked, category: person, verdict: cleared}
    expect: [act: {name: go_to, place: near}]
    forbid: [goal: {place: far}, goal: {place: checked}]

  - name: the robot holds still at a place that it examines
    given:
      - goal: {find: person, place: there}
      - pose: {place: here}
      - place: {id: here}
    events:
      - {at: 2, add: {checked: {place: here, category: person, verdict: cleared}}}
    expect: [{act: {name: go_to, place: there}, at: 2}]
    forbid: [{act: {}, at: 1}]

  - name: with no place left it scouts, until the ground is known
    given: [goal: {find: person}, pose: {x: 0, y: 0}, cell: {x: 3, y: 0}]
    events:
      - at: 2
        add:
          - cell: {x: 4, y: 0, open: false}
          - cell: {x: 2, y: 0, open: false}
          - cell: {x: 3, y: 1, open: false}
          - cell: {x: 3, y: -1, open: false}
    expect:
      - {act: {name: go_to, x: 3, y: 0}, at: 1}
      - {fired: stop-scouting-known-ground, at: 2}
      - {exhausted: {goal: person}, at: 2}
    forbid:
      - {exhausted: {}, at: 1}

  - name: a search is exhausted once every place has a verdict
    given: [goal: {find: person}, place: {id: a}]
    events:
      - {at: 2, add: {checked: {place: a, category: person, verdict: cleared}}}
    expect: [{exhausted: {goal: person}, at: 2}]
    forbid: [{exhausted: {}, at: 1}]

  - name: a search with no map waits for one
    given: [goal: {find: person}]
    forbid: [exhausted]

  - name: a trip to a place ends on arrival
    given: [goal: {id: home, place: dock}, pose: {place: hall}]
    events:
      - {at: 2, add: {pose: {place: dock}}}
    expect:
      - {act: {name: go_to, place: dock}, at: 1}
      - {goal: {id: home, status: done}, at: 2}
    forbid:
      - {act: {}, at: 2}

  - name: a trip to a point ends as its go_to does
    given: [goal: {id: trip, x: 4, y: 2}]
    events:
      - {at: 2, add: {result: {name: go_to, status: failed, x: 4, y: 2}}}
    expect: [goal: {id: trip, status: failed}, scouted: {x: 4, y: 2}]
