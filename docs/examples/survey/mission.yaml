# The order of work: survey, check on people, go home.
include: [agent, agent/explore, agent/give-up, hazards.yaml, people.yaml, battery.yaml]
types:
  verdict: {grade: {one_of: [complete, partial]}}
  stuck: {goal: str, x: float, y: float}

rules:
  - name: cue-the-active-goal
    when:
      - active: {goal: $goal}
      - goal: {id: $goal, find: $category}
      - test: $category != null
    then:
      - derive: {cue: {category: $category}}

  - name: go-home-when-the-work-is-done
    priority: -30
    when:
      - dock: {x: $x, y: $y}
      - exists: {goal: {id: survey}}
      - not: {goal: {status: open}}
      - not: {goal: {id: home}}
    then:
      - add: {goal: {id: home, x: $x, y: $y}}

  - name: grade-a-complete-mission
    when:
      - goal: {id: home, status: done}
      - not: {goal: {status: failed}}
    then:
      - derive: {verdict: {grade: complete}}

  - name: grade-a-partial-mission
    when:
      - any: [goal: {id: home, status: done}, goal: {id: home, status: failed}]
      - exists: {goal: {status: failed}}
    then:
      - derive: {verdict: {grade: partial}}

  - name: stop-with-a-verdict
    priority: -100
    when:
      - verdict: {}
      - not: {act: {name: report}}
    then:
      - halt

  - name: notice-being-stuck
    when:
      - held: [active: {goal: $goal}, act: {name: go_to}, pose: {x: $x, y: $y}]
        for: 5
    then:
      - derive: {stuck: {goal: $goal, x: $x, y: $y}}

  - name: drop-a-goal-that-is-stuck
    when:
      - stuck: {goal: $id}
      - goal: {id: $id, status: open}
        as: $goal
    then:
      - change: {$goal: {status: failed}}

tests:
  - name: looks for what the goal finds
    given: [goal: {id: survey, find: hazard}]
    expect: [cue: {category: hazard}]

  - name: goes home only after the survey
    given: [pose: {x: 1, y: 2}, goal: {id: survey, find: hazard}]
    events:
      - {at: 2, remove: {goal: {id: survey}}, add: {goal: {id: survey, status: done}}}
    expect: [{goal: {id: home, x: 1, y: 2}, at: 2}]
    forbid: [{goal: {id: home}, at: 1}]

  - name: is complete when nothing failed, and stops after its last report
    given: [goal: {id: home, status: done}, act: {name: report}]
    expect:
      - verdict: {grade: complete}
      - {fired: stop-with-a-verdict, at: 2}

  - name: is partial when a goal failed
    given: [goal: {id: home, status: done}, goal: {id: survey, status: failed}]
    expect: [verdict: {grade: partial}]
    forbid: [verdict: {grade: complete}]

  - name: does not set out for home twice
    given: [pose: {x: 1, y: 2}, goal: {id: survey, status: done}, goal: {id: home, status: failed}]
    expect: [verdict: {grade: partial}]
    forbid: [fired: go-home-when-the-work-is-done]

  - name: gives up only the goal that it is stuck on
    given: [pose: {x: 3, y: 3}, goal: {id: survey, place: far, urgency: 2}, goal: {id: later, place: near}]
    ticks: 6
    expect: [goal: {id: survey, status: failed}]
    forbid: [goal: {id: later, status: failed}]
