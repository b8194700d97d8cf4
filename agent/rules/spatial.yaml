# Spatial relations between tracks. Each holds the ids of two, and reads "first is ... second".
include: [agent/scenes]
parameters:
  near_within: 1.0       # the gap between two boxes, in sizes of the smaller one
  inside_share: 0.8      # of the first box's area
types:
  left_of: {first: int, second: int}
  above: {first: int, second: int}
  near: {first: int, second: int}
  inside: {first: int, second: int}

rules:
  - name: relate-left-of
    doc: Each centre lies beyond the other's edge, so boxes may overlap a little, but not stand in one column.
    when:
      - track: {id: $first, place: $place, x: $x1, width: $w1}
      - track: {id: $second, place: $place, x: $x2, width: $w2}
      - test: $x2 - $x1 > max($w1, $w2) / 2
    then:
      - derive: {left_of: {first: $first, second: $second}}

  - name: relate-above
    when:
      - track: {id: $first, place: $place, y: $y1, height: $h1}
      - track: {id: $second, place: $place, y: $y2, height: $h2}
      - test: $y2 - $y1 > max($h1, $h2) / 2
    then:
      - derive: {above: {first: $first, second: $second}}

  - name: relate-near
    when:
      - track: {id: $first, place: $place, x: $x1, y: $y1, width: $w1, height: $h1}
      - track: {id: $second, place: $place, x: $x2, y: $y2, width: $w2, height: $h2}
      - let:
          $across: max(0, abs($x2 - $x1) - ($w1 + $w2) / 2)
          $down: max(0, abs($y2 - $y1) - ($h1 + $h2) / 2)
      - test: $first != $second and hypot($across, $down) <= $near_within * min(max($w1, $h1), max($w2, $h2))
    then:
      - derive: {near: {first: $first, second: $second}}

  - name: relate-inside
    when:
      - track: {id: $first, place: $place, x: $x1, y: $y1, width: $w1, height: $h1}
      - track: {id: $second, place: $place, x: $x2, y: $y2, width: $w2, height: $h2}
      - let:
          $across: min($w1, $w2, ($w1 + $w2) / 2 - abs($x2 - $x1))
          $down: min($h1, $h2, ($h1 + $h2) / 2 - abs($y2 - $y1))
      - test: min($across, $down) >= 0 and $across * $down >= $inside_share * $w1 * $h1 and $w1 * $h1 < $w2 * $h2
    then:
      - derive: {inside: {first: $first, second: $second}}
