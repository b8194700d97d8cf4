"""A percept in a few words."""

from exgate.perception.percept import Percept


def describe(percept: Percept) -> str:
    if percept.status == "seen":
        category = f" ({percept.category})" if percept.category else ""
        return f"seen {percept.label}{category} {percept.confidence:.0%}{'' if percept.cue else ', uncued'}"
    if percept.status == "absent":
        return f"absent ({percept.cue or 'no object'}) {percept.confidence:.0%}"
    return f"unknown{f' ({percept.cue})' if percept.cue else ''}{f', nearest {percept.guess}' * bool(percept.guess)}"
