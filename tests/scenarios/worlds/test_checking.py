import json
import random
from dataclasses import replace

import numpy as np
import pytest

from exgate.perception import Percept, Perception
from exgate.scenarios.worlds.checking.eyes import check_eyes
from exgate.scenarios.worlds.checking.world import check_world
from exgate.scenarios.worlds.contract import Score
from exgate.scenarios.worlds.plugins import load_adapters
from exgate.symbolic import load_rules

BUFFER = np.zeros((4, 4, 3), np.uint8)


def reused_frame(self, observation):
    BUFFER[:] = observation
    return BUFFER


@pytest.mark.parametrize(
    ("members", "code"),
    [
        ({}, None),
        ({"make": staticmethod(lambda slippery: "FrozenLake-v1")}, "env"),
        ({"actions": "left"}, "actions"),
        ({"actions": {"up": 3, "jump": 7}}, "command"),
        ({"idle": "rest"}, "error"),
        ({"frame": lambda self, observation: np.zeros((3, 8, 8), np.uint8)}, "frame"),
        ({"frame": lambda self, observation: np.zeros((8, 8, 3))}, "frame"),
        ({"frame": reused_frame}, "shared-frame"),
        ({"facts": lambda self, observation: {"pose": {"x": 1}}}, "facts"),
        ({"facts": lambda self, observation: [{"pose": {"x": np.float32(1)}}]}, None),
        ({"facts": lambda self, observation: [{"pose": {"x": np.nan}}]}, "facts"),
        ({"facts": lambda self, observation: [{"pose": {"z": 1}}]}, "facts"),
        ({"facts": lambda self, observation: [{"world.found": {"count": 1}}]}, "leak"),
        ({"facts": lambda self, observation: [{"pose": {"x": random.random()}}]}, "seed"),
        ({"truth": lambda self, reward, info: [{"world.fuond": {"count": 1}}]}, "truth"),
        ({"truth": lambda self, reward, info: [{"world.found": {}}]}, "truth"),
        ({"score": lambda self: 1}, "score"),
        ({"score": lambda self: Score(found=np.int64(1))}, None),
        ({"describe": lambda self: {"desc": self.env.unwrapped.desc}}, "describe"),
        ({"describe": lambda self: {"size": [3, 2], "places": [{"x": 0}]}}, "describe"),
        ({"describe": lambda self: 1 / 0}, "error"),
    ],
)
def test_each_fault_of_a_world_is_found(lake_file, members, code):
    adapter = type("Faulty", tuple(load_adapters([lake_file()])), members)
    problems = check_world(adapter, options={"slippery": True}, rules=load_rules("agent"))
    assert [problem.code for problem in problems][:1] == ([code] if code else [])


def test_the_command_checks_a_file_or_a_scenario(exgate, lake_file):
    assert exgate("check", "world", lake_file(), "--set", "slippery=true").out == "No problems in Lake.\n"
    assert exgate("check", "world", "rescue", "--steps", 5).status == 0
    lake_file("class Thin(Lake):\n    actions = ()\n")
    assert "Name one, as in lake.py:Lake" in exgate("check", "world", "lake.py").err
    result = exgate("check", "world", "lake.py:Thin", "--json")
    assert (result.status, json.loads(result.out)["problems"][0]["code"]) == (1, "actions")


class Red:
    """Sound eyes, whose answer `spoil` may change."""

    categories = ("hazard",)

    def __init__(self, spoil):
        self.spoil = spoil

    def see(self, frame, cue=None):
        seen = Percept("seen", "fire", "hazard", 0.9, (0, 0, 8, 8), cue)
        return self.spoil(seen if frame[0, 0, 0] > 200 else Percept("absent", category=cue, cue=cue), frame)


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda one, frame: [one], None),
        (lambda one, frame: one, "percepts"),
        (lambda one, frame: [], "unanswered"),
        (lambda one, frame: [replace(one, status="found")], "status"),
        (lambda one, frame: [replace(one, label=3)], "names"),
        (lambda one, frame: [replace(one, confidence=90)], "probability"),
        (lambda one, frame: [replace(one, presence=float("nan"))], "probability"),
        (lambda one, frame: [replace(one, category="person")], "cue"),
        (lambda one, frame: [replace(one, box=(0.1, 0.1, 0.9, 0.9))], "box"),
        (lambda one, frame: [replace(one, box=(6, 6, 2, 2))], "box"),
        (lambda one, frame: [replace(one, confidence=random.random())], "repeat"),
        (lambda one, frame: [replace(one, status="seen", label="fire", category="hazard")], "suggestible"),
        (lambda one, frame: frame.fill(7) or [one], "shared-frame"),
        (lambda one, frame: [one][1], "error"),
    ],
)
def test_each_fault_of_a_perceiver_is_found(spoil, code):
    problems = check_eyes(Red(spoil), frames=[np.full((8, 8, 3), 255, np.uint8)])
    assert [problem.code for problem in problems] == ([code] if code else [])


def test_a_shipped_model_keeps_the_same_promises():
    assert check_eyes(Perception.load("rescue")) == []


def test_the_command_asks_for_cues_and_points_at_a_broken_line(exgate, write):
    write("class Eyes:\n    def see(self, frame, cue=None):\n        return cue.lower()\n", "mine.py")
    assert "--cue" in exgate("check", "eyes", "mine.py").err
    result = exgate("check", "eyes", "mine.py", "--cue", "person")
    assert result.status == 1
    assert "mine.py:3: see(frame, cue=None) broke: AttributeError" in result.out
