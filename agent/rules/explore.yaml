# Explore: a goal that finds a category gets one subgoal at a time, to visit a place or to scout the map's edge.
include: [agent, agent/look-once]
types:
  frontier: {x: float, y: float}                 # an open cell beside an unknown one
  scouted: {x: float, y: float}
  searching: {goal: str, category: str}          # the active goal, when it needs somewhere to go

rules:
  - name: mark-the-frontier
    when:
      - cell: {x: $x, y: $y, open: true}
      - any:
          - not: {cell: {x: $x + 1, y: $y}}
          - not: {cell: {x: $x - 1, y: $y}}
          - not: {cell: {x: $x, y: $y + 1}}
          - not: {cell: {x: $x, y: $y - 1}}
      - not: {scouted: {x: $x, y: $y}}
    then:
      - derive: {frontier: {x: $x, y: $y}}

  - name: search-for-the-active-goal
    when:
      - active: {goal: $goal}
      - goal: {id: $goal, status: open, find: $category, place: null, x: null}
      - test: $goal != null and $category != null
    then:
      - derive: {searching: {goal: $goal, category: $category}}

  - name: visit-the-nearest-place
    priority: -10
    when:
      - searching: {goal: $goal, category: $category}
      - pose: {x: $x, y: $y}
      - best:
          - place: {id: $place, x: $to_x, y: $to_y}
          - not: {checked: {place: $place, category: $category}}
        by: -abs($to_x - $x) - abs($to_y - $y)
    then:
      - add: {goal: {id: $goal + '/' + $place, parent: $goal, find: $category, place: $place, temporary: true}}

  - name: scout-the-nearest-frontier
    priority: -11
    when:
      - searching: {goal: $goal, category: $category}
      - pose: {x: $x, y: $y}
      - best: {frontier: {x: $to_x, y: $to_y}}
        by: -abs($to_x - $x) - abs($to_y - $y)
    then:
      - add: {goal: {id: $goal + '/scout', parent: $goal, find: $category, x: $to_x, y: $to_y, temporary: true}}

  - name: stop-scouting-known-ground
    when:
      - goal: {id: $id, parent: $parent, status: open, x: $x, y: $y, temporary: true}
        as: $goal
      - test: $parent != null and $id == $parent + '/scout'
      - not: {frontier: {x: $x, y: $y}}
    then:
      - change: {$goal: {status: done}}

  - name: run-out-of-places
    when:
      - searching: {goal: $goal, category: $category}
      - any: [exists: {place: {}}, exists: {cell: {}}]     # with no map yet, the goal waits for one
      - not: {frontier: {}}
      - forall: {place: {id: $place}}
        holds: {checked: {place: $place, category: $category}}
    then:
      - derive: {exhausted: {goal: $goal}}

  - name: head-for-the-active-goal
    doc: The robot holds still while it examines a place, even one that it only passes.
    when:
      - active: {goal: $goal}
      - goal: {id: $goal, status: open, place: $place, x: $x, y: $y}
      - test: $place != null or $x != null
      - not: {examining: {}}
      - not: {pose: {place: $place}}
    then:
      - derive: {act: {name: go_to, place: $place, x: $x, y: $y}}

  - name: finish-on-arrival
    when:
      - active: {goal: $id}
      - goal: {id: $id, status: open, find: null, place: $place}
        as: $goal
      - pose: {place: $place}
    then:
      - change: {$goal: {status: done}}

  - name: finish-a-trip-to-a-point
    when:
      - result: {name: go_to, status: $status, place: null, x: $x, y: $y}
      - test: $x != null and $y != null
      - goal: {status: open, x: $x, y: $y}
        as: $goal
    then:
      - add: {scouted: {x: $x, y: $y}}
      - change: {$goal: {status: $status}}
