# Finds hazards, and works out how bad they are and what they put at risk.
include: [agent, agent/look-once]
types:
  hazard: {place: str, label: str}
  severity: {label: str, level: int, reach: float}
  danger: {place: str, level: int, reach: float, x: float, y: float}
  flare_up: {place: str}
  at_risk: {place: str, level: int}
  worst: {place: str}
  site_risk: {total: int}
facts:
  - severity: {label: fire, level: 3, reach: 3}
  - severity: {label: live_cable, level: 2, reach: 2}
  - severity: {label: barrel, level: 1, reach: 2}

rules:
  - name: log-a-sure-hazard
    priority: 30
    when:
      - belief: {category: hazard, place: $place, label: $label, probability: $p}
      - test: $p >= 0.9
      - not: {hazard: {place: $place}}
    then:
      - add: {hazard: {place: $place, label: $label}}

  - name: log-a-hazard-seen-twice
    priority: 29
    when:
      - recently: {percept: {status: seen, category: hazard, label: $label, place: $place}}
        times: 2
        within: 4
      - place: {id: $place}
      - not: {hazard: {place: $place}}
    then:
      - add: {hazard: {place: $place, label: $label}}

  - name: report-a-hazard
    priority: 28
    when:
      - hazard: {place: $place, label: $label}
    then:
      - add: {checked: {place: $place, category: hazard, verdict: confirmed}}
      - add: {act: {name: report, place: $place, label: $label}}

  - name: rate-a-hazard
    when:
      - hazard: {place: $place, label: $label}
      - severity: {label: $label, level: $level, reach: $reach}
      - place: {id: $place, x: $x, y: $y}
      - not: {flare_up: {place: $place}}
    then:
      - derive: {danger: {place: $place, level: $level, reach: $reach, x: $x, y: $y}}

  - name: spot-a-barrel-near-a-fire
    when:
      - hazard: {label: barrel, place: $barrel}
      - place: {id: $barrel, x: $x, y: $y}
      - hazard: {label: fire, place: $fire}
      - place: {id: $fire, x: $fire_x, y: $fire_y}
      - test: hypot($x - $fire_x, $y - $fire_y) <= 2
    then:
      - derive: {flare_up: {place: $barrel}}

  - name: rate-a-flare-up
    when:
      - flare_up: {place: $place}
      - place: {id: $place, x: $x, y: $y}
    then:
      - derive: {danger: {place: $place, level: 5, reach: 4, x: $x, y: $y}}

  - name: mark-a-place-at-risk
    when:
      - place: {id: $place, x: $x, y: $y}
      - not: {hazard: {place: $place}}
      - max: $level
        over:
          - danger: {level: $level, reach: $reach, x: $danger_x, y: $danger_y}
          - test: hypot($x - $danger_x, $y - $danger_y) <= $reach
        as: $highest
    then:
      - derive: {at_risk: {place: $place, level: $highest}}

  - name: name-the-worst-hazard
    when:
      - best: {danger: {place: $place, level: $level}}
        by: $level
    then:
      - derive: {worst: {place: $place}}

  - name: add-up-the-risk
    when:
      - sum: $level
        over: {danger: {level: $level}}
        as: $total
    then:
      - derive: {site_risk: {total: $total}}

tests:
  - name: reports a sure hazard once
    given: [goal: {find: hazard}, pose: {place: a}, place: {id: a}, cue: {category: hazard}]
    see: [{cue: hazard, label: fire, presence: 0.999}]
    ticks: 4
    expect:
      - {act: {name: report, label: fire, place: a}, times: 1}
      - checked: {place: a, verdict: confirmed}

  - name: reports a faint hazard at the second sight
    given: [pose: {place: a}, place: {id: a}]
    see: [{category: hazard, label: barrel, presence: 0.7}]
    ticks: 3
    expect: [{act: {name: report, label: barrel}, at: 2}]

  - name: a barrel near a fire is the worst, and reaches furthest
    given:
      - place: {id: a, x: 0, y: 0}
      - place: {id: b, x: 1, y: 1}
      - place: {id: near, x: 4, y: 2}
      - place: {id: far, x: 7, y: 7}
      - hazard: {place: a, label: fire}
      - hazard: {place: b, label: barrel}
    expect: [worst: {place: b}, site_risk: {total: 8}, at_risk: {place: near, level: 5}]
    forbid: [at_risk: {place: far}, at_risk: {place: a}]
