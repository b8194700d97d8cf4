# Maps the tiles in view, explores until the mission's object is seen under its cue, and goes to it.
include: [agent, mission.yaml]
parameters:
  tile_pixels: 8
  view_tiles: 7          # each way. The agent is in the middle of the bottom row, and faces up.
types:
  seeking: {category: str, label: {type: str, default: null}, fetch: bool}
  stance: {tick: int, x: int, y: int, dx: int, dy: int}     # where the agent stood, and which way it faced
  sighting: {x: int, y: int, category: str, label: str, cued: bool}
  tile: {x: int, y: int, category: str, label: str, cued: bool}     # the latest sighting at a cell
  step: {dx: int, dy: int}
  match: {x: int, y: int}                                   # a tile that shows what is sought
  lead: {x: int, y: int, rank: int}                         # somewhere worth going
  aim: {x: int, y: int, rank: int}                          # the lead that is being followed
  barred: {x: int, y: int}
facts:
  - step: {dx: 1, dy: 0}
  - step: {dx: 0, dy: 1}
  - step: {dx: -1, dy: 0}
  - step: {dx: 0, dy: -1}

rules:
  - name: cue-the-object
    when:
      - active: {goal: $goal}
      - goal: {id: $goal, find: $category, label: $label, fetch: $fetch}
      - test: $category != null
    then:
      - derive: {seeking: {category: $category, label: $label, fetch: $fetch}}
      - derive: {cue: {category: $category}}

  - name: note-the-stance
    doc: It is kept a while, so that percepts that come late are mapped from where their frame was taken.
    priority: 30
    when:
      - tick: {count: $tick}
      - pose: {x: $x, y: $y, heading: $heading}
    then:
      - add: {stance: {tick: $tick, x: round($x), y: round($y), dx: round(cos($heading)), dy: round(sin($heading))}}
        for: 20

  - name: locate-a-percept
    when:
      - percept: {status: seen, tick: $tick, box: $box, category: $category, label: $label, cue: $cue}
      - test: len($box) == 4 and $category != null and $label != null
      - stance: {tick: $tick, x: $x, y: $y, dx: $dx, dy: $dy}
      - let:
          $right: floor($box[0] / $tile_pixels) - $view_tiles // 2
          $ahead: $view_tiles - 1 - floor($box[1] / $tile_pixels)
    then:
      - derive:
          sighting:
            x: $x + $ahead * $dx - $right * $dy
            y: $y + $ahead * $dy + $right * $dx
            category: $category
            label: $label
            cued: $cue != null

  - name: correct-a-tile
    priority: 21
    when:
      - sighting: {x: $x, y: $y, category: $category, label: $label, cued: $cued}
      - tile: {x: $x, y: $y, label: $old_label, cued: $old_cued}
        as: $tile
      - not: {sighting: {x: $x, y: $y, label: $old_label, cued: $old_cued}}
    then:
      - change: {$tile: {category: $category, label: $label, cued: $cued}}

  - name: map-a-tile
    priority: 20
    when:
      - sighting: {x: $x, y: $y, category: $category, label: $label, cued: $cued}
      - not: {tile: {x: $x, y: $y}}
    then:
      - add: {tile: {x: $x, y: $y, category: $category, label: $label, cued: $cued}}

  - name: match-the-mission
    doc: Only an answer to the cue counts. What is merely noticed serves the map.
    when:
      - seeking: {category: $category, label: $wanted}
      - tile: {x: $x, y: $y, category: $category, label: $label, cued: true}
      - test: $wanted == null or $label == $wanted
    then:
      - derive: {match: {x: $x, y: $y}}
      - derive: {lead: {x: $x, y: $y, rank: 1}}

  - name: walk-around-all-else
    when:
      - any:
          - - tile: {x: $x, y: $y, category: $category}
            - test: $category != 'ground'
          - barred: {x: $x, y: $y}
      - not: {match: {x: $x, y: $y}}
    then:
      - derive: {cell: {x: $x, y: $y, open: false}}

  - name: find-the-edge-of-the-map
    when:
      - tile: {x: $x, y: $y, category: ground}
      - step: {dx: $dx, dy: $dy}
      - not: {tile: {x: $x + $dx, y: $y + $dy}}
    then:
      - derive: {lead: {x: $x + $dx, y: $y + $dy, rank: 0}}

  - name: drop-a-stale-aim
    priority: 11
    when:
      - aim: {x: $x, y: $y, rank: $rank}
        as: $aim
      - any:
          - not: {lead: {x: $x, y: $y, rank: $rank}}
          - barred: {x: $x, y: $y}
          - - lead: {x: $other_x, y: $other_y, rank: $other}
            - test: $other > $rank
            - not: {barred: {x: $other_x, y: $other_y}}
    then:
      - remove: $aim

  - name: aim-at-the-nearest-lead
    doc: The aim is kept on the way, since a detour may bring another lead nearer.
    priority: 10
    when:
      - not: {aim: {}}
      - pose: {x: $here_x, y: $here_y}
      - best:
          - lead: {x: $x, y: $y, rank: $rank}
          - not: {barred: {x: $x, y: $y}}
        by: "[$rank, -abs($x - $here_x) - abs($y - $here_y), $x, $y]"
    then:
      - add: {aim: {x: $x, y: $y, rank: $rank}}

  - name: go-to-the-aim
    when:
      - aim: {x: $x, y: $y}
    then:
      - derive: {act: {name: go_to, x: $x, y: $y}}

  - name: pick-up-the-match-ahead
    when:
      - seeking: {fetch: true}
      - tick: {count: $tick}
      - stance: {tick: $tick, x: $x, y: $y, dx: $dx, dy: $dy}
      - match: {x: $x + $dx, y: $y + $dy}
    then:
      - derive: {act: {name: pickup, channel: moving, priority: 1}}

  - name: bar-a-finished-aim
    doc: There is no way to it, or the agent stands on it and the mission goes on.
    priority: 25
    when:
      - result: {name: go_to, x: $x, y: $y}
      - test: $x != null and $y != null
    then:
      - add: {barred: {x: round($x), y: round($y)}}

  - name: bar-what-the-agent-bumps-into
    priority: 25
    when:
      - result: {name: move, reason: blocked}
      - tick: {count: $tick}
      - stance: {tick: $tick, x: $x, y: $y, dx: $dx, dy: $dy}
    then:
      - add: {barred: {x: $x + $dx, y: $y + $dy}}

  - name: give-up-when-no-lead-is-left
    priority: -10
    when:
      - exists: {tile: {}}
      - not: {aim: {}}
      - active: {goal: $id}
      - goal: {id: $id, status: open}
        as: $goal
    then:
      - change: {$goal: {status: failed}}
