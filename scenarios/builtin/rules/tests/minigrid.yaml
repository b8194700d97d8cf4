# The agent's own tile is [24, 48, 32, 56]. With a heading of 0 it faces +x, and its right is +y.
include: [../minigrid.yaml]

tests:
  - name: the goal is cued, and the agent goes to the match and around the rest
    given: [goal: {find: ball, label: red_ball}, pose: {x: 1, y: 1}]
    see:
      - {cue: ball, label: red_ball, box: [32, 24, 40, 32]}
      - {cue: ball, label: blue_ball, box: [24, 40, 32, 48]}
      - {category: obstacle, label: wall, box: [16, 48, 24, 56]}
    expect:
      - cue: {category: ball}
      - act: {name: go_to, x: 4, y: 2}
      - cell: {x: 2, y: 1, open: false}
      - cell: {x: 1, y: 0, open: false}
    forbid: [cell: {x: 4, y: 2}]

  - name: the view turns with the heading
    given: [goal: {find: key}, pose: {heading: 1.5708}]
    see: [{cue: key, label: grey_key, box: [32, 24, 40, 32]}]
    expect: [match: {x: -1, y: 3}]

  - name: what is only noticed is no match
    given: [goal: {find: key}, pose: {}]
    see: [{category: key, label: grey_key, box: [24, 40, 32, 48]}]
    expect: [tile: {x: 1, y: 0, label: grey_key}]
    forbid: [match]

  - name: the agent explores the edge of its map until a match turns up
    given: [goal: {find: box}, pose: {}]
    see:
      - {category: ground, label: agent, box: [24, 48, 32, 56]}
      - {category: ground, label: floor, box: [24, 40, 32, 48]}
      - {at: 2, cue: box, label: red_box, box: [24, 0, 32, 8]}
    expect: [{act: {name: go_to, x: 0, y: 1}, at: 1}, {act: {name: go_to, x: 6, y: 0}, at: 2}]
    forbid: [{lead: {x: 1, y: 0}}]

  - name: a later look corrects the map, and the aim is dropped
    given: [goal: {find: box, label: red_box}, pose: {}]
    see:
      - {at: 1, cue: box, label: red_box, box: [24, 0, 32, 8]}
      - {at: 2, cue: box, label: blue_box, box: [24, 0, 32, 8]}
    expect: [{aim: {x: 6}, at: 1}, {tile: {label: blue_box}, at: 4}, {goal: {status: failed}, at: 4}]

  - name: a match is picked up once it is straight ahead, if it is to be fetched
    given: [goal: {find: key, fetch: true}, pose: {}]
    events: [{at: 2, add: {pose: {x: 1}}}]
    see: [{at: 1, cue: key, label: red_key, box: [24, 32, 32, 40]}]
    expect: [{act: {name: go_to}, at: 1}, {act: {name: pickup}, at: 2}]
    forbid: [{act: {name: pickup}, at: 1}]

  - name: a match that cannot be reached gives way to another
    given: [goal: {find: key}, pose: {}]
    events: [{at: 2, add: {result: {name: go_to, status: failed, x: 2, y: 0}}}]
    see: [{cue: key, label: red_key, box: [24, 32, 32, 40]}, {cue: key, label: red_key, box: [24, 0, 32, 8]}]
    expect: [{act: {name: go_to, x: 2}, at: 1}, {act: {name: go_to, x: 6}, at: [2, 3]}]

  - name: a barred match does not stop the exploring
    given: [goal: {find: key}, pose: {}, barred: {x: 2, y: 0}]
    see: [{cue: key, label: red_key, box: [24, 32, 32, 40]}, {category: ground, label: agent, box: [24, 48, 32, 56]}]
    ticks: 2
    expect: [{aim: {rank: 0}, at: 2}]
    forbid: [fired: drop-a-stale-aim]

  - name: a bump closes the cell ahead
    given: [pose: {x: 3, heading: 3.1416}, result: {name: move, status: failed, reason: blocked}]
    expect: [cell: {x: 2, y: 0, open: false}]
