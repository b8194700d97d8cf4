# Give up: on places that cannot be reached or seen, and on goals that are late or have nowhere left to look.
include: [agent, agent/look-once]
parameters:
  patience: 20           # ticks at one place

rules:
  - name: give-up-on-an-unreachable-place
    when:
      - result: {name: go_to, status: failed, place: $place}
      - goal: {status: open, place: $place, find: $category}
      - test: $place != null and $category != null
      - not: {checked: {place: $place, category: $category}}
    then:
      - add: {checked: {place: $place, category: $category, verdict: unreachable}}

  - name: give-up-on-a-trip
    when:
      - result: {name: go_to, status: failed, place: $place}
      - test: $place != null
      - goal: {status: open, place: $place, find: null}
        as: $goal
    then:
      - change: {$goal: {status: failed}}

  - name: give-up-on-a-place-that-shows-nothing-new
    doc: A frozen or silent camera adds no looks, so no other verdict would come.
    when:
      - held: {examining: {place: $place, category: $category}}
        for: $patience
    then:
      - add: {checked: {place: $place, category: $category, verdict: unseen}}

  - name: give-up-at-the-deadline
    when:
      - goal: {status: open, deadline: $deadline}
        as: $goal
      - test: $deadline != null
      - tick: {count: $now}
      - test: $now > $deadline
    then:
      - change: {$goal: {status: failed}}

  - name: give-up-with-the-parent
    priority: 15
    when:
      - goal: {status: open, parent: $parent}
        as: $goal
      - test: $parent != null
      - not: {goal: {id: $parent, status: open}}
    then:
      - change: {$goal: {status: failed}}

  - name: end-an-exhausted-search
    doc: It has failed if it is short of its count, or if it had to leave a place out.
    priority: -20
    when:
      - exhausted: {goal: $id}
      - goal: {id: $id, status: open, find: $category, count: $count}
        as: $goal
      - count:
          - checked: {category: $category, verdict: $verdict}
          - test: $verdict in ['unseen', 'unreachable']
        as: $left_out
    then:
      - change:
          $goal: {status: "'done' if $count == null and $left_out == 0 else 'failed'"}
