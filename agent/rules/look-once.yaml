# Do not look twice: each place is examined once for a category, until it has a verdict.
include: [agent]
parameters:
  clear_below: 0.01      # a belief below this clears the place
  most_looks: 5
types:
  checked:
    place: str
    category: str
    verdict: {one_of: [confirmed, cleared, doubtful, unseen, unreachable]}
  examining: {place: str, category: str}
  exhausted: {goal: str}                         # it has nowhere left to look
  credit: {goal: str, place: str}                # a find that counts towards the goal
  forget:                                        # asks for a fresh look; null stands for all
    place: {type: str, default: null}
    category: {type: str, default: null}

rules:
  - name: examine-an-unchecked-place
    when:
      - active: {goal: $goal}
      - goal: {id: $goal, status: open, find: $category}
      - test: $category != null
      - pose: {place: $place}
      - place: {id: $place}
      - not: {checked: {place: $place, category: $category}}
    then:
      - derive: {examining: {place: $place, category: $category}}

  - name: clear-an-unlikely-place
    priority: 20
    when:
      - belief: {place: $place, category: $category, cued: true, probability: $p}
      - test: $p < $clear_below
      - not: {checked: {place: $place, category: $category}}
    then:
      - add: {checked: {place: $place, category: $category, verdict: cleared}}

  - name: leave-a-doubtful-place
    priority: 20
    when:
      - belief: {place: $place, category: $category, cued: true, looks: $looks}
      - test: $looks >= $most_looks
      - not: {checked: {place: $place, category: $category}}
    then:
      - add: {checked: {place: $place, category: $category, verdict: doubtful}}

  - name: finish-a-check
    priority: 10
    when:
      - goal: {status: open, place: $place, find: $category}
        as: $goal
      - checked: {place: $place, category: $category, verdict: $verdict}
    then:
      - change:
          $goal: {status: "'failed' if $verdict in ['unseen', 'unreachable'] else 'done'"}

  - name: forget-a-belief
    priority: 61
    when:
      - forget: {place: $some_place, category: $some_category}
      - belief: {place: $place, category: $category}
        as: $belief
      - test: ($some_place == null or $some_place == $place) and ($some_category == null or $some_category == $category)
    then:
      - remove: $belief

  - name: forget-a-verdict
    priority: 61
    when:
      - forget: {place: $some_place, category: $some_category}
      - checked: {place: $place, category: $category}
        as: $checked
      - test: ($some_place == null or $some_place == $place) and ($some_category == null or $some_category == $category)
    then:
      - remove: $checked

  - name: finish-forgetting
    priority: 60
    when:
      - forget: {}
        as: $forget
    then:
      - remove: $forget
