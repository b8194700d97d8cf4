include: [../lookout.yaml]

tests:
  - name: an empty view is swept, and the camera pans to the next
    given: [goal: {find: vehicles}, place: {id: a}, place: {id: b, x: 1}, pose: {place: a}]
    events: [{at: 2, add: {pose: {place: b, x: 1}}}]
    see: [{cue: vehicles, status: absent}]
    expect:
      - {cue: {category: vehicles, budget: 12}, at: 1}
      - {act: {name: aim, place: b}, at: 1}
      - {goal: {status: done}, at: 2}
    forbid: [{goal: {status: done}, at: 1}]

  - name: a sighting is reported once, after a closer look in a small region, however unsure its label
    given: [goal: {find: vehicles}, place: {id: a}, pose: {place: a, view: [0, 0, 512, 384]}]
    events: [{at: 2, add: {pose: {view: [50, 50, 306, 242], zoom: 2}}}]
    see:
      - {at: 1, cue: vehicles, label: ship, presence: 0.9, box: [100, 100, 138, 138]}
      - {at: [2, 3], cue: vehicles, label: ship, presence: 0.9, confidence: 0.3, box: [100, 100, 176, 176]}
    expect:
      - {act: {name: aim, x: 119, y: 119, zoom: 2}, at: 1}
      - {cue: {region: [100, 100, 138, 138], budget: 3, count: 1}, at: 2}
      - {act: {name: report, label: ship, x: 119, y: 119}, times: 1}
    forbid: [{act: {name: report}, at: 1}]

  - name: a suspect that the closer look does not find is dismissed
    given: [goal: {find: vehicles}, place: {id: a}, pose: {place: a}]
    see: [{at: 1, cue: vehicles, label: ship, box: [100, 100, 128, 128]}]
    expect: [{fired: dismiss-a-suspect, at: 2}, {goal: {status: done}, at: 2}]
    forbid: [act: {name: report}]

  - name: so is one that it finds only faintly, however sure the wide view was
    given: [goal: {find: vehicles}, place: {id: a}, pose: {place: a}]
    see:
      - {at: 1, cue: vehicles, label: ship, presence: 0.9, box: [100, 100, 128, 128]}
      - {at: 2, cue: vehicles, label: ship, presence: 0.01, box: [100, 100, 128, 128]}
    expect: [{fired: dismiss-a-suspect, at: 2}]
    forbid: [act: {name: report}]

  - name: a camera that shows nothing new does not hold up the sweep
    given: [goal: {find: vehicles}, track: {id: 1, category: vehicles, x: 50, y: 50}]
    expect: [{fired: give-up-on-a-suspect, at: 6}]
    forbid: [act: {name: report}]
