# Captions and visual questions. Add a request, and its reply comes as a fact in a later tick.
include: [agent]
types:
  describe:
    id: {type: str, default: null}               # any name, which the reply repeats
    region: {type: [float], default: []}         # left, top, right, bottom; empty is the whole frame
    cue: {type: str, default: null}              # a category or a word to attend to
    place: {type: str, default: null}            # about the latest frame from there
    tick: {type: int, default: null}             # about the frame of that tick; with neither, the present frame
    priority: {type: float, default: 0}
  ask:
    question: str
    id: {type: str, default: null}
    region: {type: [float], default: []}
    cue: {type: str, default: null}
    place: {type: str, default: null}
    tick: {type: int, default: null}
    priority: {type: float, default: 0}

  caption:
    status: {one_of: [known, unknown, failed], default: known}
    text: {type: str, default: null}             # null unless it is known
    guess: {type: str, default: null}            # the caption, also of a picture unlike any that the model has learnt
    confidence: {type: float, default: 1}        # the mean probability of its words
    reason: {type: str, default: null}
    id: {type: str, default: null}
    region: {type: [float], default: []}
    cue: {type: str, default: null}
    place: {type: str, default: ""}              # where and when its frame was taken
    tick: {type: int, default: 0}
    model: {type: str, default: null}
  answer:
    question: {type: str, default: null}
    status: {one_of: [known, unknown, failed], default: known}
    text: {type: str, default: null}             # null unless it is known
    guess: {type: str, default: null}            # the likeliest answer, also when it is unknown
    confidence: {type: float, default: 1}        # that the guess is right
    reason: {type: str, default: null}
    id: {type: str, default: null}
    region: {type: [float], default: []}
    cue: {type: str, default: null}
    place: {type: str, default: ""}
    tick: {type: int, default: 0}
    model: {type: str, default: null}

  act:
    text: {type: str, default: null}             # what a report says
