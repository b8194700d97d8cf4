include: [../spatial.yaml]

tests:
  - name: a cup on a table is inside it and near it, but not to its left
    given:
      - track: {id: 1, x: 90, y: 95, width: 10, height: 10}
      - track: {id: 2, x: 100, y: 100, width: 100, height: 60}
    expect: [inside: {first: 1, second: 2}, near: {first: 1, second: 2}, near: {first: 2, second: 1}]
    forbid: [left_of, above, inside: {first: 2}, near: {first: 1, second: 1}]

  - name: a far thing is left of and above another, and not near it
    given:
      - track: {id: 1, x: 10, y: 10, width: 10, height: 10}
      - track: {id: 2, x: 60, y: 40, width: 20, height: 20}
    expect: [left_of: {first: 1, second: 2}, above: {first: 1, second: 2}]
    forbid: [near, inside, left_of: {first: 2}, above: {first: 2}]

  - name: relations follow an object that moves
    see:
      - {label: wall, category: fixed, box: [100, 0, 140, 40]}
      - {at: 1, label: ball, category: toys, box: [70, 0, 110, 40]}
      - {at: 2, label: ball, category: toys, box: [100, 0, 140, 40]}
      - {at: 3, label: ball, category: toys, box: [130, 0, 170, 40]}
    expect: [{left_of: {first: 1, second: 2}, at: 1}, {left_of: {first: 2, second: 1}, at: 3}]
    forbid: [{left_of: {}, at: 2}]

  - name: things at different places are not related
    given:
      - track: {id: 1, place: hall, x: 10, y: 10, width: 10, height: 10}
      - track: {id: 2, place: yard, x: 25, y: 25, width: 10, height: 10}
    forbid: [left_of, above, near, inside]
