# Whole scenes: cues that direct a search, and tracks of the objects that it finds.
include: [agent]
types:
  cue:
    region: {type: [float], default: []}         # left, top, right, bottom; empty is the whole frame
    budget: {type: int, default: null}           # glimpses; null leaves this, and the next two, to the eyes
    balance: {type: float, default: null}        # 0 follows the cue alone, and 1 saliency alone
    count: {type: int, default: null}            # stop at this many
  pose:
    view: {type: [float], default: []}           # the part of the scene in the frame; empty for a fixed camera
    zoom: {type: float, default: 1}              # the frame's pixels to the scene's unit
  track:
    id: int
    category: {type: str, default: null}
    label: {type: str, default: null}
    confidence: {type: float, default: 1}        # of the latest sighting
    x: float                                     # the centre, in the scene
    y: float
    width: {type: float, default: 0}
    height: {type: float, default: 0}
    dx: {type: float, default: 0}                # its speed, for each tick
    dy: {type: float, default: 0}
    sightings: {type: int, default: 1}
    misses: {type: int, default: 0}              # looks since the latest sighting that should have found it
    cued: {type: bool, default: true}            # false while it has only been noticed
    place: {type: str, default: ""}
    tick: {type: int, default: 0}                # of the latest sighting
