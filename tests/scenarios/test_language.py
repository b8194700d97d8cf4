"""The `language:` block, with a stand-in for the models."""

from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from exgate.agent import trace_file
from exgate.agent.trace.reading import read_trace
from exgate.scenarios import Simulation, load_scenario
from exgate.scenarios.replay.rerun import replay

RULES = """
    include: [agent/language]
    rules:
      - {name: wonder, when: [tick: {count: 1}], then: [add: {describe: {}}]}
      - {name: stop, when: [caption: {text: grey}], then: [halt]}
"""


@pytest.fixture
def opened(monkeypatch):
    """The arguments of each `Language` that was made."""
    made = []

    def language(**arguments):
        made.append(arguments)
        caption = SimpleNamespace(text="grey", confidence=0.5, familiar=True, model="m", attention=np.ones((1, 2, 2)))
        return SimpleNamespace(describe=lambda frame, region, cue: caption)

    monkeypatch.setattr("exgate.perception.language.Language", language)
    return made


@pytest.fixture
def gallery(write):
    write(RULES, "mission/rules.yaml")
    Image.new("RGB", (8, 8)).save("mission/room.png")
    return lambda more: write(f"world: {{kind: gallery, pictures: .}}\nrules: [rules.yaml]\n{more}", "mission/s.yaml")


def test_the_models_are_found_from_the_scenarios_folder_and_opened_once(gallery, opened):
    simulation = Simulation(load_scenario(gallery("language: {caption: models/mine}")))
    assert [simulation.run(seed).ticks for seed in (0, 1)] == [3, 3]
    assert [(Path(one["caption"]), one["answer"]) for one in opened] == [(Path("mission/models/mine"), "daquar")]


def test_eyes_of_your_own_need_not_be_hashable(gallery, opened):
    @dataclass
    class Blind:
        def see(self, frame, cue=None):
            return []

    simulation = Simulation(load_scenario(gallery("")), Blind())
    assert ([simulation.run(seed).ticks for seed in (0, 1)], len(opened)) == ([3, 3], 1)


def test_a_reply_comes_after_the_latency_and_replays_without_the_models(gallery, opened):
    with trace_file("run") as observe:
        Simulation(load_scenario(gallery("language: {latency: 4}"))).run(0, [observe])
    ticks = [record for record in read_trace("run") if record["kind"] == "tick"]
    assert [(one["tick"], reply["text"]) for one in ticks for reply in one.get("replies", ())] == [(5, "grey")]
    assert (replay("run").parted_at, len(opened)) == (None, 1)


def test_rules_that_ask_for_nothing_open_no_model(small, opened):
    Simulation(load_scenario(small("language: {caption: missing}\nmax_ticks: 2"))).run()
    assert opened == []


def test_a_model_that_is_not_there_is_named(gallery, exgate):
    run = exgate("run", gallery("language: {caption: models/gone}"))
    assert run.status == 2
    assert "models/gone" in run.err
