# yaml-language-server: $schema=.schemas/rules.json
include: [agent, agent/look-once]    # the built-in types, and `checked`: the verdict on a place

rules:
  - name: cue-the-active-goal
    doc: Look for what the active goal finds. A derived fact lasts only while `when` holds.
    when:
      - active: {goal: $goal}
      - goal: {id: $goal, find: $category}
    then:
      - derive: {cue: {category: $category}}

  - name: report-a-person
    priority: 30
    when:
      - percept: {status: seen, category: person, label: $label, place: $place, confidence: $p}
      - test: $p >= 0.8
      - not: {checked: {place: $place, category: person}}
    then:
      - add: {checked: {place: $place, category: person, verdict: confirmed}}
      - add: {act: {name: report, label: $label, place: $place}}

tests:
  - name: reports a person once
    given:
      - goal: {find: person}
      - pose: {place: kitchen}
    see:
      - {cue: person, label: lying_person, confidence: 0.9}
    ticks: 3
    expect:
      - cue: {category: person}
      - act: {name: report, label: lying_person, place: kitchen}
        times: 1

  - name: keeps quiet when unsure
    given:
      - goal: {find: person}
      - pose: {place: kitchen}
    see:
      - {cue: person, label: lying_person, confidence: 0.7}
    forbid:
      - fired: report-a-person
