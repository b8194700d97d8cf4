import subprocess
import sys

import pytest

from exgate.agent import Action, Agent, Settings
from exgate.errors import InputError
from exgate.perception import Percept
from exgate.symbolic import load_rules

DOG = Percept("seen", "dog", "animals", 0.9, cue="animals")

DESIGN = """
    include: [agent]
    types:
      reported: {place: str}
    rules:
      - name: cue-the-active-goal
        when:
          - goal: {id: $goal, find: $category}
          - active: {goal: $goal}
        then:
          - derive: {cue: {category: $category}}
      - name: report-a-sighting
        priority: 10
        when:
          - goal: {find: $category}
          - percept: {status: seen, category: $category, label: $label, place: $place, confidence: $p}
          - test: $p >= 0.8
          - not: {reported: {place: $place}}
        then:
          - add: {reported: {place: $place}}
          - add: {act: {name: report, label: $label, place: $place}}
      - name: give-up-late
        when:
          - goal: {status: open}
            as: $goal
          - tick: {count: 300}
        then:
          - change: {$goal: {status: failed}}
"""


def test_a_goal_cues_the_eyes_and_a_sighting_is_reported_once_in_the_same_tick(agent_for):
    agent = agent_for(DESIGN)
    actions = agent.step([DOG], [{"goal": {"find": "animals"}}, {"pose": {"place": "yard"}}])
    assert agent.eyes.cues == ["animals"]
    assert actions == [Action("report", {"label": "dog", "place": "yard"})]
    assert agent.step([DOG]) == []


def test_an_urgent_goal_takes_the_cue_and_a_late_one_fails(agent_for):
    agent = agent_for(DESIGN)
    agent.step([], {"goal": {"find": "person"}})
    agent.step([], {"goal": {"find": "hazard", "urgency": 9}})
    for _ in range(298):
        agent.step([])
    assert agent.eyes.cues == ["person", *["hazard"] * 298, None]
    assert [goal.status for goal in agent.engine.facts("goal")] == ["failed", "failed"]


def test_a_derived_cue_lapses_with_its_goal(agent_for):
    engine = agent_for("""
        include: [agent]
        rules:
          - name: cue
            when: [goal: {find: $c}]
            then: [derive: {cue: {category: $c}}]
    """).engine
    goal = engine.add("goal", find="animals")
    engine.run()
    assert [cue.category for cue in engine.facts("cue")] == ["animals"]

    engine.remove(goal)
    assert engine.facts("cue") == []


@pytest.mark.parametrize(("budget", "asked"), [(1, "b"), (2, ["b", "a"]), (9, ["b", "a", "c"])])
def test_the_budget_goes_to_the_highest_and_then_the_oldest_cues(agent_for, budget, asked):
    agent = agent_for(cues_per_tick=budget)
    cues = [("a", 0), ("b", 5), ("b", 1), ("c", 0)]
    agent.step([], [{"cue": {"category": name, "priority": priority}} for name, priority in cues])
    assert agent.eyes.cues == [asked]


def test_a_percept_keeps_its_tick_place_and_cue_until_it_is_stale(agent_for):
    agent = agent_for(percept_lifetime=2)
    agent.step([DOG], {"pose": {"place": "yard"}})
    agent.step(None, {"pose": {"place": "hall"}})
    assert [(fact.tick, fact.place, fact.cue) for fact in agent.engine.facts("percept")] == [(1, "yard", "animals")]
    agent.step()
    assert agent.engine.facts("percept") == []


def test_a_slow_answer_is_about_the_place_and_tick_of_its_frame(agent_for):
    agent = agent_for(latency=2, percept_lifetime=3)
    agent.step([DOG], {"pose": {"place": "yard"}})
    agent.step(None, {"pose": {"place": "hall"}})
    assert agent.engine.facts("percept") == []
    agent.step()
    assert [(fact.tick, fact.place) for fact in agent.engine.facts("percept")] == [(1, "yard")]
    agent.step()
    assert agent.engine.facts("percept") == []


def test_a_lifetime_in_seconds_counts_from_when_the_frame_was_taken(agent_for):
    agent = agent_for(percept_lifetime="1s")
    agent.step([DOG], age=1.5)
    assert agent.engine.facts("percept") == []
    agent.step([DOG], age=0.5)
    agent.step(seconds=0.25)
    assert len(agent.engine.facts("percept")) == 1
    agent.step(seconds=0.5)
    assert agent.engine.facts("percept") == []


def test_one_act_a_channel_is_carried_out_by_priority_and_then_by_age(agent_for):
    agent = agent_for()
    acts = [("report", "a", 0), ("report", "b", 0), ("report", "c", 1), ("wait", "d", 0)]
    proposals = [{"act": {"name": name, "place": place, "priority": priority}} for name, place, priority in acts]
    done = [[action["place"] for action in agent.step(facts=facts)] for facts in (proposals, (), (), ())]
    assert done == [["c", "d"], ["a"], ["b"], []]


def test_a_derived_act_repeats_while_it_holds(agent_for):
    agent = agent_for("""
        include: [agent]
        rules:
          - name: beep-at-first
            when: [tick: {count: $n}, test: $n < 3]
            then: [derive: {act: {name: beep}}]
    """)
    assert [len(agent.step()) for _ in range(3)] == [1, 1, 0]


def test_a_new_pose_replaces_the_whole_of_the_old_one_and_a_result_lasts_one_tick(agent_for):
    agent = agent_for()
    agent.step(facts=[{"pose": {"x": 1, "place": "yard"}}, {"result": {"name": "move"}}])
    assert len(agent.engine.facts("result")) == 1
    agent.step(facts={"pose": {"x": 2}})
    assert [(pose.x, pose.place) for pose in agent.engine.facts("pose")] == [(2, "")]
    assert agent.engine.facts("result") == []


def test_an_act_that_comes_with_a_halt_is_still_carried_out(agent_for):
    agent = agent_for("""
        include: [agent]
        rules: [{name: last-words, then: [add: {act: {name: report}}, halt]}]
    """)
    assert agent.step([DOG]) == [Action("report")]
    assert agent.last.halted


def test_a_reset_agent_does_the_same_again(agent_for):
    agent = agent_for(DESIGN)
    facts = [{"goal": {"find": "animals"}}, {"pose": {"place": "yard"}}]
    first = agent.step([DOG], facts), agent.engine.facts()
    agent.reset()
    assert (agent.step([DOG], facts), agent.engine.facts()) == first


def test_mistakes_in_setting_up_are_named():
    with pytest.raises(InputError, match=r"include: \[agent\]"):
        Agent(load_rules({"types": {"note": {}}}))
    with pytest.raises(InputError, match="no eyes"):
        Agent(load_rules("agent")).step("frame.png")
    with pytest.raises(InputError, match="TYPE"):
        Agent(load_rules("agent")).step(facts={"x": 1, "y": 2})
    with pytest.raises(InputError, match="arrives stale"):
        Settings(latency=3)
    with pytest.raises(InputError, match="prior must be below 1"):
        Settings(prior=1)


def test_a_scripted_agent_loads_no_heavy_library():
    code = """if True:
        import sys
        from exgate.agent import Agent
        from exgate.perception import Percept
        from exgate.symbolic import load_rules
        class Eyes:
            def see(self, frame, cue=None):
                return [Percept("seen", "dog", "animals")]
        Agent(load_rules("agent/search"), Eyes()).step(1, {"pose": {"place": "yard"}})
        print(sorted(sys.modules.keys() & {"numpy", "pydantic", "gymnasium", "rich", "PIL", "torch"}))
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_late_frame_is_credited_to_the_place_where_it_was_taken(agent_for):
    agent = agent_for()
    for place in ("hall", "yard"):
        agent.step(facts={"pose": {"place": place}}, seconds=0.1)
    agent.step([Percept("seen", "dog", "animals")], {"pose": {"place": "shed"}}, seconds=0.1, age=0.2)
    assert [percept.place for percept in agent.last.percepts] == ["hall"]


def test_a_tick_that_breaks_is_still_accounted_for(agent_for):
    agent = agent_for(answer=lambda frame, cue: 1 / 0, record=True)
    with pytest.raises(ZeroDivisionError):
        agent.step("frame", {"goal": {"id": "tidy"}})
    assert (agent.last.count, agent.last.goal, agent.last.given.facts) == (1, "tidy", ({"goal": {"id": "tidy"}},))
    assert agent.last.acted_at == len(agent.last.events) > 0
