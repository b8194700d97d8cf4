# The facts that an agent reads and writes, and the choice among goals.
types:
  goal:
    find: {type: str, default: null}             # a category
    id: {type: str, default: $find}
    urgency: {type: float, default: 0}           # ranks goals that have the same parent
    status: {one_of: [open, done, failed], default: open}
    parent: {type: str, default: null}
    count: {type: int, default: null}            # how many to find; null is all there are
    deadline: {type: int, default: null}         # a tick
    place: {type: str, default: null}            # where to be
    x: {type: float, default: null}
    y: {type: float, default: null}
    temporary: {type: bool, default: false}      # removed once it is closed
  pursued:                                       # the active goal and its ancestors
    goal: {type: str, default: null}
  active:
    goal: {type: str, default: null}

  cue:
    category: {type: str, default: null}         # null asks for no category
    priority: {type: float, default: 0}
  percept:
    status: {one_of: [seen, absent, unknown], default: seen}
    label: {type: str, default: null}
    category: {type: str, default: null}
    confidence: {type: float, default: 1}
    presence: {type: float, default: null}
    guess: {type: str, default: null}
    box: {type: [float], default: []}
    cue: {type: str, default: null}
    place: {type: str, default: ""}
    tick: {type: int, default: 0}                # when its frame was taken
  belief:
    place: str
    category: str
    probability: float
    label: {type: str, default: null}
    looks: {type: int, default: 1}
    cued: {type: bool, default: true}            # false while it rests on things noticed without a cue
    tick: {type: int, default: 0}                # of the latest look

  act:
    name: str
    channel: {type: str, default: null}
    priority: {type: float, default: 0}
    label: {type: str, default: null}
    category: {type: str, default: null}
    place: {type: str, default: null}
    x: {type: float, default: null}
    y: {type: float, default: null}
    direction: {type: str, default: null}
  result:
    name: str
    status: {one_of: [done, failed], default: done}
    reason: {type: str, default: null}
    place: {type: str, default: null}
    x: {type: float, default: null}
    y: {type: float, default: null}

  tick:
    count: int
    seconds: {type: float, default: 0}
  pose:
    x: {type: float, default: 0}
    y: {type: float, default: 0}
    heading: {type: float, default: 0}
    place: {type: str, default: ""}              # empty between places
  place:
    id: str
    x: {type: float, default: 0}
    y: {type: float, default: 0}
  cell:
    x: int
    y: int
    open: {type: bool, default: true}

rules:
  - name: pursue-the-most-urgent-goal
    doc: The oldest wins a tie. A goal that loses its turn stays open, and resumes when it wins again.
    when:
      - best: {goal: {id: $goal, parent: null, status: open, urgency: $urgency}}
        by: $urgency
    then:
      - derive: {pursued: {goal: $goal}}

  - name: pursue-its-most-urgent-subgoal
    when:
      - pursued: {goal: $parent}
      - test: $parent != null
      - best: {goal: {id: $goal, parent: $parent, status: open, urgency: $urgency}}
        by: $urgency
    then:
      - derive: {pursued: {goal: $goal}}

  - name: activate-the-innermost-goal
    when:
      - pursued: {goal: $goal}
      - not:
          - goal: {parent: $goal, status: open}
          - test: $goal != null
    then:
      - derive: {active: {goal: $goal}}

  - name: remove-a-closed-temporary-goal
    priority: 50
    when:
      - goal: {temporary: true, status: $status}
        as: $goal
      - test: $status != 'open'
    then:
      - remove: $goal
