import gc
import sys

import pytest

from exgate.agent.acting.go_to import DIRECTIONS
from exgate.perception import Percept

SEARCH = "include: [agent/search, agent/finish]"


def active(agent):
    return [fact.goal for fact in agent.engine.facts("active")]


def close(agent, name, status="done"):
    agent.engine.change(*agent.engine.facts("goal", id=name), status=status)


class Corridor:
    """Places in a row, each with the presences that its looks give in turn. The sensor reaches one cell."""

    def __init__(self, agent_for, presences, rules=SEARCH, **settings):
        self.presences, self.x, self.looks, self.reports = presences, 0, [], []
        self.agent = agent_for(rules, self.answer, prior=0.5, **settings)

    def answer(self, frame, cue):
        if cue is None or not (presences := self.presences[self.x]):
            return []
        presence = presences[min(self.looks.count(self.x), len(presences) - 1)]
        self.looks.append(self.x)
        return [Percept("unknown", category=cue, cue=cue, presence=presence, guess="dog")]

    def run(self, *facts, ticks=80):
        for _ in range(ticks):
            sensed = [{"pose": {"x": self.x, "place": "" if self.presences[self.x] is None else f"p{self.x}"}}]
            for x in (self.x - 1, self.x, self.x + 1):
                is_open = 0 <= x < len(self.presences)
                sensed += [{"cell": {"x": x, "y": y, "open": is_open and y == 0}} for y in (-1, 0, 1)]
                if is_open and self.presences[x] is not None:
                    sensed.append({"place": {"id": f"p{x}", "x": x}})
            for action in self.agent.step(object(), [*sensed, *facts]):
                if action.name == "move":
                    self.x += DIRECTIONS[action["direction"]][0]
                else:
                    self.reports.append(action["place"])
            facts = ()
            if self.agent.last.halted:
                break
        return self

    @property
    def verdicts(self):
        return {fact.place: fact.verdict for fact in self.agent.engine.facts("checked")}

    @property
    def goals(self):
        return {fact.id: fact.status for fact in self.agent.engine.facts("goal")}


def test_an_urgent_goal_interrupts_and_the_first_resumes_at_its_subgoal(agent_for):
    agent = agent_for()
    goals = [{"id": "tidy"}, {"id": "rest"}, {"id": "sweep", "parent": "tidy"}, {"id": "mop", "parent": "tidy"}]
    agent.step(facts=[{"goal": goal} for goal in goals])
    assert active(agent) == ["sweep"]
    agent.step(facts={"goal": {"id": "fire", "urgency": 9}})
    for name, then in [("fire", "sweep"), ("sweep", "mop"), ("mop", "tidy"), ("tidy", "rest")]:
        assert active(agent) == [name]
        close(agent, name)
        assert active(agent) == [then]


def test_a_derived_goal_interrupts_for_as_long_as_it_holds(agent_for):
    agent = agent_for("""
        include: [agent]
        facts: [goal: {find: person}]
        rules:
          - name: alarm
            when: [tick: {count: 2}]
            then: [derive: {goal: {find: hazard, urgency: 9}}]
    """)
    assert [agent.step() or agent.last.goal for _ in range(3)] == ["person", "hazard", "person"]


def test_a_search_confirms_before_it_reports_and_examines_each_place_once(agent_for):
    glint = [0.95, 0.001, 0.001, 0.001]
    corridor = Corridor(agent_for, [[0.001], [0.99], glint, None, None, None, [0.4]]).run({"goal": {"find": "animals"}})
    assert corridor.reports == ["p1"]
    assert corridor.verdicts == {"p0": "cleared", "p1": "confirmed", "p2": "cleared", "p6": "doubtful"}
    assert [corridor.looks.count(x) for x in (0, 1, 6)] == [1, 3, 5]
    assert corridor.goals == {"animals": "done"}
    assert corridor.agent.last.halted


def test_a_search_with_a_count_stops_there(agent_for):
    corridor = Corridor(agent_for, [[0.99]] * 4).run({"goal": {"find": "animals", "count": 2}})
    assert (corridor.reports, corridor.goals) == (["p0", "p1"], {"animals": "done"})


@pytest.mark.parametrize(("rival", "reports", "status"), [(0.05, ["p0"], "done"), (0.4, [], "failed")])
def test_a_search_short_of_its_count_reports_only_a_place_that_stands_out(agent_for, rival, reports, status):
    corridor = Corridor(agent_for, [[0.4], [rival]]).run({"goal": {"find": "animals", "count": 1}})
    assert (corridor.reports, corridor.goals) == (reports, {"animals": status})


def test_two_rivals_are_both_reported_when_two_are_missing(agent_for):
    corridor = Corridor(agent_for, [[0.4], [0.02], [0.4]]).run({"goal": {"find": "animals", "count": 2}})
    assert (corridor.reports, corridor.goals) == (["p0", "p2"], {"animals": "done"})


def test_a_later_look_overturns_a_cleared_place(agent_for):
    corridor = Corridor(agent_for, [[0.001, *[0.9999] * 9]], "include: [agent/search]")
    corridor.run({"goal": {"find": "animals"}}, {"cue": {"category": "animals"}}, ticks=8)
    assert (corridor.reports, corridor.verdicts) == (["p0"], {"p0": "confirmed"})


def test_a_search_that_had_to_leave_places_out_has_failed(agent_for):
    beyond = {"place": {"id": "far", "x": 0, "y": 9}}
    corridor = Corridor(agent_for, [[], [0.001]]).run({"goal": {"find": "animals"}}, beyond)
    assert corridor.verdicts == {"p0": "unseen", "p1": "cleared", "far": "unreachable"}
    assert corridor.goals == {"animals": "failed"}


def test_a_late_goal_fails_and_takes_its_subgoals_with_it(agent_for):
    corridor = Corridor(agent_for, [[0.001]] * 20).run({"goal": {"find": "animals", "deadline": 5}})
    assert (corridor.agent.last.count, corridor.goals) == (6, {"animals": "failed"})


def test_goals_to_be_somewhere_end_on_arrival_or_fail(agent_for):
    trips = [{"id": "home", "place": "p1"}, {"id": "lost", "place": "nowhere"}, {"id": "point", "x": 3, "y": 0}]
    corridor = Corridor(agent_for, [None, [], None, None]).run(*({"goal": trip} for trip in trips))
    assert (corridor.x, corridor.goals) == (3, {"home": "done", "lost": "failed", "point": "done"})


def test_a_slow_eye_finds_the_same(agent_for):
    corridor = Corridor(agent_for, [[0.001], [0.99], [0.001]], latency=4, percept_lifetime=6)
    assert corridor.run({"goal": {"find": "animals"}}).reports == ["p1"]


def test_memory_stays_flat_over_a_long_patrol(agent_for):
    patrol = """
        include: [agent/search]
        rules:
          - name: start-over
            when: [{goal: {parent: null, status: done}, as: $goal}]
            then: [change: {$goal: {status: open}}, add: {forget: {}}]
    """
    corridor = Corridor(agent_for, [[0.001], [0.99], [0.4], [0.001]], patrol)
    corridor.run({"goal": {"find": "animals"}}, ticks=1)
    blocks = []
    for ticks in (3000, 1500):  # the first fills the engine's bounded history, and compiles what is seldom used
        for _ in range(ticks // 50):
            corridor.looks, corridor.reports = [], []
            corridor.run(ticks=50)
        gc.collect()
        blocks.append(sys.getallocatedblocks())
    assert len(corridor.reports) > 3
    assert blocks[1] - blocks[0] < 700
