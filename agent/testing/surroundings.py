"""What the checker may assume of any agent."""

from exgate.symbolic.checks.survey import Surroundings

_PROBABILITY = (0, 1)

AROUND_AN_AGENT = Surroundings(
    supplied=("percept", "belief", "result", "tick", "pose", "place", "cell", "track", "caption", "answer"),
    single=("tick", "pose", "active"),
    ranges={
        ("percept", "confidence"): _PROBABILITY,
        ("percept", "presence"): _PROBABILITY,
        ("belief", "probability"): _PROBABILITY,
    },
)
