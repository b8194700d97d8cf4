# Keeps enough charge to get back, and recharges at the dock.
include: [agent]
parameters:
  margin: 10
types:
  battery: {level: int, at: {type: int, default: 0}}    # `at` is the tick of the last drain
  dock: {x: float, y: float}
  reserve: {level: float}
  docked: {}

rules:
  - name: remember-the-dock
    priority: 90
    when:
      - pose: {x: $x, y: $y}
      - not: {dock: {}}
    then:
      - add: {dock: {x: $x, y: $y}}

  - name: drain-on-a-move
    when:
      - result: {name: move, status: done}
      - tick: {count: $now}
      - battery: {level: $level, at: $at}
        as: $battery
      - test: $now > $at
    then:
      - change: {$battery: {level: $level - 2, at: $now}}

  - name: work-out-the-reserve
    when:
      - pose: {x: $x, y: $y}
      - dock: {x: $dock_x, y: $dock_y}
    then:
      - derive: {reserve: {level: 3 * (abs($x - $dock_x) + abs($y - $dock_y)) + $margin}}

  - name: be-docked
    when:
      - pose: {x: $x, y: $y}
      - dock: {x: $x, y: $y}
    then:
      - derive: {docked: {}}

  - name: turn-back-to-charge
    when:
      - battery: {level: $level}
      - reserve: {level: $needed}
      - test: $level <= $needed
      - dock: {x: $x, y: $y}
      - not: {goal: {id: charge}}
    then:
      - add: {goal: {id: charge, x: $x, y: $y, urgency: 100, temporary: true}}

  - name: recharge-at-the-dock
    priority: 5
    when:
      - docked: {}
      - battery: {level: $level}
        as: $battery
      - test: $level < 100
    then:
      - change: {$battery: {level: 100}}

  - name: halt-when-flat
    when:
      - battery: {level: $level}
      - test: $level <= 0
    then:
      - halt

tests:
  - name: a move costs two
    given: [battery: {level: 50}, result: {name: move}]
    expect: [battery: {level: 48}]

  - name: turns back in time, and recharges
    given: [pose: {x: 0, y: 0}]
    events:
      - {at: 2, add: [pose: {x: 3, y: 1}, battery: {level: 22}]}
      - {at: 3, add: {pose: {x: 0, y: 0}}}
    expect:
      - {active: {goal: charge}, at: 2}
      - {battery: {level: 100}, at: 3}

  - name: stops when flat
    given: [battery: {level: 0}]
    expect: [fired: halt-when-flat]
