# Ends a run once its goals are closed. Leave it out for an agent that waits for more.
include: [agent]

rules:
  - name: halt-when-all-goals-are-closed
    priority: -1000
    when:
      - exists: {goal: {}}
      - not: {pursued: {}}
      - not: {act: {}}
    then:
      - halt
