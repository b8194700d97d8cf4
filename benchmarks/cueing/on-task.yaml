include: [agent]

rules:
  - name: ignore-what-no-goal-finds
    doc: A wrong cue gets an answer about another category. Reporting it would dilute the share of false reports.
    priority: 100
    when:
      - belief: {category: $category}
        as: $belief
      - not: {goal: {find: $category}}
    then:
      - remove: $belief
