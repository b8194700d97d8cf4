# Every agent walks the 5 by 3 places once, row by row, and stays at each until the library has a verdict on it.
include: [agent, agent/look-once, agent/confirm]

rules:
  - name: cue-the-goal
    when:
      - goal: {find: $category}
    then:
      - derive: {cue: {category: $category}}

  - name: ignore-what-no-goal-finds
    doc: A wrong cue gets an answer about another category. Reporting it would dilute the share of false reports.
    priority: 100
    when:
      - belief: {category: $category}
        as: $belief
      - not: {goal: {find: $category}}
    then:
      - remove: $belief

  - name: walk-on
    when:
      - pose: {x: $x, y: $y, place: $place}
      - checked: {place: $place}
      - let: {$row_ends: "$x == (0 if $y == 1 else 4)"}
      - test: not ($row_ends and $y == 2)
    then:
      - add: {act: {name: move, direction: "'south' if $row_ends else 'west' if $y == 1 else 'east'"}}

  - name: stop-at-the-last-place
    priority: -1
    when:
      - checked: {place: x4y2}
    then:
      - halt
