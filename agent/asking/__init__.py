"""Captions and answers that rules ask for. Its modules load only for an agent that asks."""

from exgate.symbolic import Program

REPLY_TYPES = {"describe": "caption", "ask": "answer"}


def asks_for_words(program: Program) -> bool:
    """Whether it includes `agent/language`."""
    return all(kind in program.types and "region" in program.types[kind].slots for kind in REPLY_TYPES)
