# Reads a MiniGrid mission, such as "you must fetch a red key", into a goal for the first object that it names.
include: [agent]
types:
  word: {position: int, text: str}
  goal:
    label: {type: str, default: null}            # the class; null is any of the category
    fetch: {type: bool, default: false}          # pick it up, rather than go to it
  noun: {text: str}
  colour: {text: str}
  fetching: {}
facts:
  - noun: {text: ball}
  - noun: {text: box}
  - noun: {text: key}
  - noun: {text: door}
  - noun: {text: goal}
  - colour: {text: red}
  - colour: {text: green}
  - colour: {text: blue}
  - colour: {text: purple}
  - colour: {text: yellow}
  - colour: {text: grey}

rules:
  - name: read-the-verb
    doc: To get a thing is to fetch it, but to get to it is not.
    when:
      - word: {position: $position, text: $verb}
      - test: $verb in ['fetch', 'get', 'pick']
      - not: {word: {position: $position + 1, text: to}}
    then:
      - derive: {fetching: {}}

  - name: read-the-object
    when:
      - best:
          - word: {position: $position, text: $noun}
          - noun: {text: $noun}
        by: -$position
      - collect: $colour
        over:
          - word: {position: $position - 1, text: $colour}
          - colour: {text: $colour}
        as: $colours
      - count: {fetching: {}}
        as: $fetches
    then:
      - add:
          goal:
            id: mission
            find: $noun
            label: "$colours[0] + '_' + $noun if len($colours) > 0 else null"
            fetch: $fetches > 0

  - name: refuse-a-mission-that-names-no-object
    priority: -10
    when:
      - exists: {word: {}}
      - not: {goal: {id: mission}}
    then:
      - add: {goal: {id: mission, status: failed}}
