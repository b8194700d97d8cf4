# Sweep each view once. Zoom in on whatever the sweep turns up, and report it only if the closer look agrees.
include: [agent, agent/scenes]
parameters:
  sweep_budget: 12       # glimpses in a wide view
  balance: 0.1
  close_up: 76.0         # the frame's pixels that a suspect is to fill: as many as the shipped guide knows
  report_above: 0.05     # the closer look's `presence`
types:
  act:
    zoom: {type: float, default: null}
  seeking: {goal: str, category: str}
  swept: {place: str, category: str}
  suspect: {track: int}
  judged: {track: int}

rules:
  - name: seek-what-the-active-goal-finds
    when:
      - active: {goal: $goal}
      - goal: {id: $goal, status: open, find: $category}
      - test: $goal != null and $category != null
    then:
      - derive: {seeking: {goal: $goal, category: $category}}

  - name: cue-the-whole-view
    when:
      - seeking: {category: $category}
    then:
      - derive: {cue: {category: $category, budget: $sweep_budget, balance: $balance}}

  - name: mark-a-view-swept
    when:
      - percept: {cue: $category, place: $place}
      - test: $category != null
      - place: {id: $place}
    then:
      - add: {swept: {place: $place, category: $category}}

  - name: pan-to-the-nearest-unswept-view
    when:
      - seeking: {category: $category}
      - pose: {x: $x, y: $y}
      - best:
          - place: {id: $place, x: $to_x, y: $to_y}
          - not: {swept: {place: $place, category: $category}}
        by: -abs($to_x - $x) - abs($to_y - $y)
    then:
      - derive: {act: {name: aim, place: $place}}

  - name: suspect-the-oldest-track
    when:
      - seeking: {category: $category}
      - best:
          - track: {id: $track, category: $category}
          - not: {judged: {track: $track}}
        by: -$track
    then:
      - derive: {suspect: {track: $track}}

  - name: zoom-in-on-the-suspect
    doc: The close look needs few glimpses, in a small region, and no help from saliency.
    when:
      - suspect: {track: $track}
      - track: {id: $track, category: $category, x: $x, y: $y, width: $width, height: $height}
      - let:
          $size: max($width, $height, 1)
    then:
      - derive: {act: {name: aim, priority: 1, x: $x, y: $y, zoom: "max(1.1, $close_up / $size)"}}
      - derive:
          cue:
            category: $category
            priority: 1
            region: "[$x - $size / 2, $y - $size / 2, $x + $size / 2, $y + $size / 2]"
            budget: 3
            balance: 0
            count: 1

  - name: report-what-the-closer-look-confirms
    doc: A report is about the category, so it rests on `presence`. `confidence` would also doubt the label.
    priority: 10
    when:
      - suspect: {track: $track}
      - track: {id: $track, category: $category, label: $label, x: $x, y: $y, sightings: $sightings, tick: $tick}
      - percept: {status: seen, cue: $category, tick: $tick, presence: $p}
      - test: $sightings >= 2 and $p != null and $p >= $report_above
    then:
      - add: {judged: {track: $track}}
      - add: {act: {name: report, category: $category, label: $label, x: $x, y: $y}}

  - name: dismiss-a-suspect
    when:
      - suspect: {track: $track}
      - track: {id: $track, sightings: $sightings, misses: $misses}
      - test: $sightings + $misses >= 2
    then:
      - add: {judged: {track: $track}}

  - name: give-up-on-a-suspect
    doc: The same pixels again are neither a sighting nor a miss, so no other verdict would come.
    when:
      - held: {suspect: {track: $track}}
        for: 5
    then:
      - add: {judged: {track: $track}}

  - name: finish-the-sweep
    priority: -10
    when:
      - seeking: {goal: $id, category: $category}
      - goal: {id: $id, status: open}
        as: $goal
      - exists: {place: {}}
      - forall: {place: {id: $place}}
        holds: {swept: {place: $place, category: $category}}
      - not: {suspect: {}}
    then:
      - change: {$goal: {status: done}}
