include: [../mission.yaml]

tests:
  - name: go to the red ball
    given:
      - word: {position: 0, text: go}
      - word: {position: 1, text: to}
      - word: {position: 2, text: the}
      - word: {position: 3, text: red}
      - word: {position: 4, text: ball}
    expect: [goal: {id: mission, find: ball, label: red_ball, fetch: false, status: open}]
    forbid: [goal: {status: failed}]

  - name: get a key, of any colour
    given: [word: {position: 0, text: get}, word: {position: 1, text: a}, word: {position: 2, text: key}]
    expect: [goal: {find: key, label: null, fetch: true}]

  - name: to get to the goal is not to fetch it
    given: [word: {position: 0, text: get}, word: {position: 1, text: to}, word: {position: 2, text: goal}]
    expect: [goal: {find: goal, fetch: false}]

  - name: only the first object counts, and the second does not lend it a colour
    given: [word: {position: 0, text: box}, word: {position: 3, text: grey}, word: {position: 4, text: door}]
    expect: [{goal: {}, times: 1}, goal: {find: box, label: null}]

  - name: a mission without an object fails
    given: [word: {position: 0, text: dance}]
    expect: [goal: {status: failed}]
