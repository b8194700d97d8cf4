# Visits each place, has it described, and asks questions that follow from the answers. The robot does not wait for
# replies: a request that names its place is about the frame that was taken there.
include: [agent/language]
parameters:
  follow_above: 0.2   # a guess this likely is worth another question
types:
  visited: {place: str}

rules:
  - name: head-for-the-first-place-not-visited
    when:
      - active: {goal: inspect}
      - best:
          - place: {id: $place, x: $x}
          - not: {visited: {place: $place}}
        by: -$x
    then:
      - derive: {act: {name: go_to, place: $place}}

  - name: take-in-a-new-place
    when:
      - active: {goal: inspect}
      - pose: {place: $place}
      - test: $place != ''
      - not: {visited: {place: $place}}
    then:
      - add: {visited: {place: $place}}
      - add: {describe: {place: $place}}
      - add: {ask: {id: object, question: what is the largest object, place: $place}}

  - name: ask-about-the-largest-object
    when:
      - answer: {id: object, guess: $object, confidence: $p, place: $place}
      - test: $object != null and $p >= $follow_above
    then:
      - add: {ask: {id: colour, question: "'what color is the ' + $object", place: $place}}
      - add: {ask: {id: on-it, question: "'what is on the ' + $object", place: $place}}

  - name: ask-about-what-is-on-it
    when:
      - answer: {id: on-it, guess: $thing, confidence: $p, place: $place}
      - test: $thing != null and $p >= $follow_above
    then:
      - add: {ask: {id: its-colour, question: "'what color is the ' + $thing", place: $place}}

  - name: report-a-caption
    when:
      - caption: {status: known, text: $text, place: $place}
    then:
      - add: {act: {name: report, place: $place, text: "'Caption: ' + $text + '.'"}}

  - name: report-a-doubtful-caption
    when:
      - caption: {status: unknown, guess: $guess, reason: $reason, place: $place}
    then:
      - add: {act: {name: report, place: $place, text: "'Caption, perhaps invented (' + $reason + '): ' + $guess + '.'"}}

  - name: report-an-answer
    when:
      - answer: {question: $question, status: $status, guess: $guess, confidence: $p, place: $place}
      - test: $guess != null
    then:
      - add:
          act:
            name: report
            place: $place
            text: >-
              $question + ('? ' if $status == 'known' else '? Unknown, perhaps ') + $guess
              + ' (' + str(round(100 * $p)) + '%).'

  - name: report-that-there-is-no-answer
    when:
      - answer: {question: $question, guess: null, reason: $reason, place: $place}
    then:
      - add: {act: {name: report, place: $place, text: "$question + '? Unknown: ' + $reason + '.'"}}

  - name: finish-when-nothing-is-left
    priority: -10
    when:
      - goal: {id: inspect, status: open}
        as: $goal
      - exists: {visited: {}}
      - not: {describe: {}}
      - not: {ask: {}}
      - not: {act: {}}
    then:
      - change: {$goal: {status: done}}
