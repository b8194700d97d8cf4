include: [agent/search]
rules:
  - name: forget-a-check
    when:
      - tick: {count: $tick}
      - test: $tick % 300 == 0
      - checked: {place: $place, category: $category}
        as: $check
      - belief: {place: $place, category: $category}
        as: $belief
    then:
      - remove: $check
      - remove: $belief

  - name: forget-a-finding
    when:
      - finding: {place: $place}
        as: $finding
      - not: {belief: {place: $place}}
    then:
      - remove: $finding
