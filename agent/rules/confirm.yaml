# Confirm before reporting: a report needs a strong belief from several looks under the cue.
include: [agent, agent/look-once]
parameters:
  report_above: 0.8
  least_looks: 3
  single_out_above: 0.6  # how likely a place must be, given how many are still missing
types:
  finding:
    place: str
    category: str
    label: {type: str, default: null}

rules:
  - name: confirm-a-strong-belief
    doc: A later look may overturn any verdict but this one.
    priority: 30
    when:
      - belief: {place: $place, category: $category, label: $label, cued: true, probability: $p, looks: $looks}
      - test: $p >= $report_above and $looks >= $least_looks
      - not: {checked: {place: $place, category: $category, verdict: confirmed}}
    then:
      - add: {finding: {place: $place, category: $category, label: $label}}

  - name: confirm-by-elimination
    doc: >-
      A goal with a count knows how many are still somewhere. The likeliest place is weighed against the others, so a
      bias that all looks share cancels out. The estimate is exact for one missing, and for places with even odds.
    when:
      - exhausted: {goal: $goal}
      - goal: {id: $goal, status: open, find: $category, count: $count}
      - test: $count != null
      - best:
          - belief: {place: $place, category: $category, label: $label, cued: true, probability: $p}
          - not: {checked: {place: $place, category: $category, verdict: confirmed}}
        by: $p
      - sum: $q / (1 - $q)
        over:
          - belief: {place: $other, category: $category, cued: true, probability: $q}
          - not: {checked: {place: $other, category: $category, verdict: confirmed}}
        as: $odds
      - count: {credit: {goal: $goal}}
        as: $found
      - let: {$own: $p / (1 - $p), $missing: $count - $found}
      - test: $p >= 0.1 and $missing * $own >= $single_out_above * ($odds + ($missing - 1) * $own)
    then:
      - add: {finding: {place: $place, category: $category, label: $label}}

  - name: credit-a-finding
    priority: 42
    when:
      - finding: {place: $place, category: $category}
      - goal: {id: $goal, status: open, find: $category, count: $count}
      - test: $count != null and $goal != null
    then:
      - add: {credit: {goal: $goal, place: $place}}

  - name: overturn-an-earlier-verdict
    priority: 41
    when:
      - finding: {place: $place, category: $category}
      - checked: {place: $place, category: $category}
        as: $earlier
    then:
      - remove: $earlier

  - name: report-a-finding
    priority: 40
    when:
      - finding: {place: $place, category: $category, label: $label}
        as: $finding
    then:
      - remove: $finding
      - add: {checked: {place: $place, category: $category, verdict: confirmed}}
      - add: {act: {name: report, place: $place, category: $category, label: $label}}

  - name: finish-at-the-count
    priority: 35
    when:
      - goal: {id: $id, status: open, count: $count}
        as: $goal
      - test: $count != null
      - count: {credit: {goal: $id}}
        as: $found
      - test: $found >= $count
    then:
      - change: {$goal: {status: done}}

  - name: drop-the-credit-of-a-closed-goal
    priority: 35
    when:
      - credit: {goal: $goal}
        as: $credit
      - not: {goal: {id: $goal, status: open}}
    then:
      - remove: $credit
