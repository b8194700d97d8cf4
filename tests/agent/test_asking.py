import textwrap
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest

from exgate.agent import Agent, Background, Delayed
from exgate.agent.asking import desk
from exgate.errors import InputError
from exgate.symbolic import Document, load_rules


class Parrot:
    """A language that says what it was given."""

    def __init__(self):
        self.free, self.calls = threading.Event(), []
        self.free.set()

    def describe(self, frame, region=None, cue=None):
        assert self.free.wait(10)
        self.calls.append((region, cue))
        if frame == "broken":
            raise InputError("no such picture.")
        told = {"confidence": 0.5, "model": "parrot", "attention": np.ones((1, 2, 2))}
        return SimpleNamespace(text=str(frame), familiar=frame != "strange", **told)

    def ask(self, frame, question, **steering):
        seen = self.describe(frame, **steering)
        return SimpleNamespace(**vars(seen) | {"status": "known", "guess": seen.text, "reason": None})


def agent_with(consultant, rules=""):
    program = load_rules(Document("include: [agent/language]\n" + textwrap.dedent(rules), "test.yaml"))
    return Agent(program, consultant=consultant)


def test_a_reply_comes_after_the_declared_ticks_with_its_provenance():
    agent = agent_with(Delayed(parrot := Parrot(), latency=2))
    pose = {"place": "hall"}
    agent.step(
        "a cat", [{"pose": pose}, {"ask": {"question": "what", "id": "q", "region": [0, 0, 5, 5], "cue": "pet"}}]
    )
    agent.step("a wall", {"pose": {"place": "yard"}})
    assert (len(agent.engine.facts("ask")), agent.engine.facts("answer")) == (1, [])
    agent.step("a wall")
    [answer] = agent.engine.facts("answer")
    assert (answer.text, answer.confidence, answer.question, answer.id) == ("a cat", 0.5, "what", "q")
    assert (answer.place, answer.tick, answer.model, answer.cue) == ("hall", 1, "parrot", "pet")
    assert parrot.calls == [((0, 0, 5, 5), "pet")]
    assert agent.engine.facts("ask") == []
    assert agent.last.replies[0].request == agent.recent[0].requests[0]


@pytest.mark.parametrize("slot", ["place", "tick"])
def test_a_follow_up_is_about_the_same_frame_after_the_robot_has_moved_on(slot):
    rules = f"""
        rules:
          - name: follow-up
            when: [answer: {{question: first, {slot}: $at}}]
            then: [add: {{ask: {{question: second, {slot}: $at}}}}]
    """
    agent = agent_with(Delayed(Parrot(), latency=20), rules)
    agent.step("a cat", [{"pose": {"place": "hall"}}, {"ask": {"question": "first"}}])
    for _ in range(40):
        agent.step("a wall", {"pose": {"place": "yard"}})
    assert [answer.text for answer in agent.engine.facts("answer")] == ["a cat", "a cat"]


def test_a_request_waits_for_a_frame_but_fails_for_one_that_has_gone():
    agent = agent_with(Delayed(Parrot(), latency=1))
    agent.step(None, [{"describe": {}}, {"describe": {"tick": 1}}])
    agent.step("a cat")
    agent.step()
    told = [(one.status, one.text, one.reason) for one in agent.engine.facts("caption")]
    assert told == [("failed", None, "no frame of tick 1 is kept"), ("known", "a cat", None)]


def test_a_derived_request_is_answered_once_while_it_holds():
    rules = "rules: [{name: r, when: [pose: {place: hall}], then: [derive: {describe: {}}]}]"
    agent = agent_with(Delayed(Parrot(), latency=1), rules)
    for place in ("hall", "hall", "hall", "yard", "hall", "hall"):
        agent.step(place, {"pose": {"place": place}})
    assert [caption.tick for caption in agent.engine.facts("caption")] == [1, 5]


def test_a_caption_of_an_unfamiliar_picture_is_only_a_guess():
    agent = agent_with(Delayed(Parrot(), latency=1))
    agent.step("strange", {"describe": {}})
    agent.step()
    [caption] = agent.engine.facts("caption")
    assert (caption.status, caption.text, caption.guess) == ("unknown", None, "strange")


def test_a_slow_model_stalls_no_tick_and_a_broken_one_ends_no_run():
    agent = agent_with(consultant := Background(parrot := Parrot()))
    parrot.free.clear()
    agent.step(buffer := bytearray(b"cat"), {"describe": {"id": "first"}})
    buffer[:] = b"dog"
    agent.step("broken", {"describe": {"id": "second"}})
    assert (parrot.calls, agent.engine.facts("caption")) == ([], [])
    parrot.free.set()
    deadline = time.monotonic() + 10
    while agent.engine.facts("describe") and time.monotonic() < deadline:
        agent.step()
    consultant.close()
    told = [(one.text, one.reason) for one in agent.engine.facts("caption")]
    assert told == [("bytearray(b'cat')", None), (None, "no such picture.")]


def test_requests_go_by_priority_and_memory_stays_bounded(monkeypatch):
    monkeypatch.setattr(desk, "MOST_REPLIES", 5)
    agent = agent_with(Delayed(Parrot(), latency=1))
    agent.step("a cat", [{"ask": {"question": str(number), "priority": number}} for number in range(10)])
    assert [request.question for request in agent.last.requests] == list("98765432")
    agent.step("a cat")
    agent.step()
    assert [answer.question for answer in agent.engine.facts("answer")] == list("43210")


def test_a_reply_to_a_request_from_before_a_reset_is_dropped():
    agent = agent_with(Delayed(Parrot(), latency=1))
    agent.step("old", {"describe": {}})
    agent.reset()
    agent.step("new", {"describe": {}})
    agent.step()
    assert [caption.text for caption in agent.engine.facts("caption")] == ["new"]
