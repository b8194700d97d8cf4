# A whole search: cue what the active goal finds, explore, confirm, report and give up.
include: [agent, agent/look-once, agent/confirm, agent/explore, agent/give-up]

rules:
  - name: cue-what-the-active-goal-finds
    when:
      - active: {goal: $goal}
      - goal: {id: $goal, status: open, find: $category}
      - test: $category != null
    then:
      - derive: {cue: {category: $category}}
