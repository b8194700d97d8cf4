include: [../inspect.yaml]

tests:
  - name: the nearest place comes first, and is described and asked about on arrival
    given: [goal: {id: inspect}, place: {id: a, x: 2}, place: {id: b, x: 4}]
    events:
      - {at: 2, add: {pose: {place: a}}}
    expect:
      - {act: {name: go_to, place: a}, at: 1}
      - {act: {name: go_to, place: b}, at: 2}
      - describe: {place: a}
      - ask: {id: object, place: a}
    forbid: [goal: {status: done}]

  - name: each question follows from the answer before it
    given: [answer: {id: object, question: what is largest, guess: bed, confidence: 0.6, place: a}]
    events:
      - {at: 2, add: {answer: {id: on-it, question: what is on it, status: unknown, guess: pillow, confidence: 0.3, place: a}}}
    expect:
      - ask: {question: what is on the bed, place: a}
      - ask: {question: what color is the pillow, place: a}
      - act: {text: what is largest? bed (60%).}
      - act: {text: "what is on it? Unknown, perhaps pillow (30%)."}

  - name: a wild guess is not followed up
    given: [answer: {id: object, question: what is largest, status: unknown, guess: bed, confidence: 0.1}]
    forbid: [ask]

  - name: doubt is reported as doubt
    given:
      - caption: {text: a dog runs}
      - caption: {status: unknown, guess: a man sits, reason: strange}
      - answer: {question: why, status: unknown, reason: strange}
    ticks: 3
    expect:
      - act: {text: "Caption: a dog runs."}
      - act: {text: "Caption, perhaps invented (strange): a man sits."}
      - act: {text: "why? Unknown: strange."}

  - name: it ends when all is visited and nothing is awaited
    given: [goal: {id: inspect}, place: {id: a}, visited: {place: a}]
    expect: [goal: {status: done}]

  - name: it does not end while a question is open
    given: [goal: {id: inspect}, visited: {place: a}, ask: {question: what is there}]
    forbid: [goal: {status: done}]

  - name: it does not end before the last report is sent
    given: [goal: {id: inspect}, visited: {place: a}, caption: {text: a dog runs}]
    ticks: 2
    forbid: [{goal: {status: done}, at: 1}]
    expect: [{goal: {status: done}, at: 2}]
