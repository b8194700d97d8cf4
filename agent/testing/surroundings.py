"""What the checker may assume of any agent."""

from exgate.symbolic.checks.survey import Surroundings
from exgate.symbolic.language.program import Program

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


def is_for_agent(program: Program) -> bool:
    """Whether it includes the built-in types."""
    return {"active", "cue", "percept", "belief", "act", "pose"} <= program.types.keys()
