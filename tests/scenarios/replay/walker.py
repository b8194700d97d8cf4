"""A traced agent with scripted eyes and no world. It walks along a row of places, and there is a dog at each third."""

import textwrap
from pathlib import Path

import numpy as np

from exgate.agent import Agent, Settings
from exgate.agent.asking.messages import Reply
from exgate.agent.trace.records import as_line, end_record, header_record, tick_record
from exgate.perception import Percept
from exgate.symbolic import Document, load_rules

RULES = "include: [agent/search]"


class Eyes:
    """A frame's grey level is the number of its place."""

    def __init__(self, label="dog", presence=0.999):
        self.label, self.presence = label, presence

    def see(self, frame, cue=None):
        if cue and frame[0, 0, 0] % 3 == 2:
            return [Percept("seen", self.label, cue, 0.9, (1, 2, 6, 7), cue, self.presence)]
        return [Percept("absent", category=cue, cue=cue, presence=0.001)]


def rules(text):
    return load_rules(Document(textwrap.dedent(text), "walker.yaml"))


class Walker:
    def __init__(self, text=RULES, eyes=None, *, find="animal", places=4, skills=None, **settings):
        more = {} if skills is None else {"skills": skills}
        self.agent = Agent(rules(text), eyes or Eyes(), Settings(**settings), record=True, **more)
        self.records = [header_record(self.agent, scenario="walk")]
        self.x = 0
        self.news = [{"goal": {"find": find}}, *({"place": {"id": f"p{x}", "x": x}} for x in range(1, places + 1))]

    def walk(self, ticks):
        for _ in range(ticks):
            frame = np.full((8, 8, 3), self.x, np.uint8)
            frame[-1, -1] = self.agent.engine.tick % 256
            pose = {"pose": {"x": np.int64(self.x), "place": f"p{self.x}" if self.x else ""}}
            for action in self.agent.step(frame, [pose, *self.news], seconds=0.1):
                self.x += {"east": 1, "west": -1}.get(action.arguments.get("direction"), 0)
            self.news = []
            self.records.append(tick_record(self.agent.last, frame))
        return self

    def save(self, folder, *, ended=True):
        Path(folder).mkdir(exist_ok=True)
        Path(folder, "trace.jsonl").write_text("".join(map(as_line, [*self.records, *[end_record()] * ended])))
        return Path(folder)


def save_a_question(folder):
    """The trace of an agent that asks "who" about its first frame, and hears "a dog" in tick 3."""

    class Slow:
        def submit(self, request, frame, tick):
            self.reply = Reply(request, "known", "a dog", confidence=0.7, attention=((0.1, 0.8), (0.1, 0.0)))

        def collect(self, tick):
            return [self.reply] if tick == 3 else []

    wonder = "{name: wonder, when: [tick: {count: 1}], then: [add: {ask: {question: who}}]}"
    agent = Agent(rules(f"include: [agent/language]\nrules: [{wonder}]"), record=True, consultant=Slow())
    records, frame = [header_record(agent)], np.full((4, 4, 3), 200, np.uint8)
    for _ in range(4):
        agent.step(frame)
        records.append(tick_record(agent.last, frame))
    Path(folder, "trace.jsonl").write_text("".join(map(as_line, records)))
    return folder
