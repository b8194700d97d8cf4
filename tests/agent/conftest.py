import textwrap

import pytest

from exgate.agent import Agent, Settings
from exgate.symbolic import Document, load_rules


class Script:
    """Eyes that answer with `answer(frame, cue)` and note each cue."""

    def __init__(self, answer):
        self.answer = answer
        self.cues = []

    def see(self, frame, cue=None):
        self.cues.append(cue)
        return self.answer(frame, cue)


@pytest.fixture
def agent_for():
    """Makes an agent from YAML text. By default, a frame is the list of percepts that it shows."""

    def make(text="include: [agent]", answer=lambda frame, cue: frame, record=False, **settings):
        program = load_rules(Document(textwrap.dedent(text), "test.yaml"))
        return Agent(program, Script(answer), Settings(**settings), record=record)

    return make
