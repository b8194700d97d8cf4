# Checks the places at risk for people, the most endangered first.
include: [agent, agent/look-once, hazards.yaml]
types:
  casualty: {place: str, label: str, urgent: {type: bool, default: false}}
  animal: {place: str}
  headcount: {people: int, urgent: int}

rules:
  - name: plan-a-check
    when:
      - goal: {id: survey, status: done}
      - at_risk: {place: $place, level: $level}
      - not: {checked: {place: $place, category: person}}
      - not: {goal: {id: "'check-' + $place"}}
    then:
      - add: {goal: {id: "'check-' + $place", find: person, place: $place, urgency: $level / 10}}

  - name: skip-a-place-with-an-animal
    priority: 5
    when:
      - animal: {place: $place}
      - not: {checked: {place: $place, category: person}}
    then:
      - add: {checked: {place: $place, category: person, verdict: cleared}}

  - name: note-an-animal
    when:
      - belief: {category: animal, place: $place, probability: $p}
      - test: $p >= 0.9
    then:
      - derive: {animal: {place: $place}}

  - name: log-a-casualty
    priority: 30
    when:
      - belief: {category: person, place: $place, label: $label, probability: $p}
      - test: $p >= 0.9
      - not: {casualty: {place: $place}}
    then:
      - add: {casualty: {place: $place, label: $label}}
      - add: {checked: {place: $place, category: person, verdict: confirmed}}

  - name: report-a-casualty
    when:
      - casualty: {place: $place, label: $label}
    then:
      - add: {act: {name: report, place: $place, label: $label, priority: 1}}

  - name: mark-a-casualty-as-urgent
    when:
      - casualty: {place: $place, label: $label, urgent: false}
        as: $casualty
      - any:
          - test: $label == 'lying_person'
          - [at_risk: {place: $place, level: $level}, test: $level >= 3]
    then:
      - change: {$casualty: {urgent: true}}

  - name: count-heads
    when:
      - count: {casualty: {}}
        as: $people
      - count: {casualty: {urgent: true}}
        as: $urgent
    then:
      - derive: {headcount: {people: $people, urgent: $urgent}}

tests:
  - name: checks the most endangered place first, after the survey
    given:
      - goal: {id: survey, status: done}
      - at_risk: {place: a, level: 1}
      - at_risk: {place: b, level: 3}
      - at_risk: {place: pen, level: 5}
      - belief: {category: animal, place: pen, probability: 0.95}
    expect: [active: {goal: check-b}, goal: {id: check-a}]
    forbid: [goal: {id: check-pen}]

  - name: a casualty is reported before a hazard
    given:
      - hazard: {place: a, label: fire}
      - belief: {category: person, place: b, label: sitting_person, probability: 0.95}
    expect:
      - {act: {label: sitting_person}, at: 1}
      - {act: {label: fire}, at: 2}

  - name: those who lie down or are in danger are urgent
    given:
      - casualty: {place: a, label: lying_person}
      - casualty: {place: b, label: standing_person}
      - casualty: {place: c, label: standing_person}
      - at_risk: {place: b, level: 3}
    expect: [headcount: {people: 3, urgent: 2}]
