from hypothesis import given, settings
from hypothesis import strategies as st

from exgate.agent import Action, Agent
from exgate.agent.acting.go_to import DIRECTIONS, first_step, go_to
from exgate.symbolic import Engine, load_rules

MAPPED = Engine(load_rules("agent"))
cells = st.tuples(st.integers(0, 4), st.integers(0, 4))


def flood_distance(start, end, walls):
    reached = {start}
    for distance in range(50):
        if end in reached:
            return distance
        reached |= {(x + a, y + b) for x, y in reached for a, b in DIRECTIONS.values()} - walls
        reached = {(x, y) for x, y in reached if -3 < x < 8 and -3 < y < 8}
    return None


@settings(derandomize=True, max_examples=150, deadline=None)
@given(cells, cells, st.sets(cells, max_size=16))
def test_the_steps_follow_a_shortest_path(start, end, walls):
    walls -= {start}
    shortest, steps = flood_distance(start, end, walls), 0
    while start != end and (direction := first_step(start, end, walls)) and steps < 50:
        start = (start[0] + DIRECTIONS[direction][0], start[1] + DIRECTIONS[direction][1])
        assert start not in walls
        steps += 1
    assert (steps if start == end else None) == shortest


@settings(derandomize=True, max_examples=60, deadline=None)
@given(cells, cells, st.sets(cells, max_size=16))
def test_the_skill_takes_the_same_step_whether_or_not_it_reads_the_whole_map(start, end, walls):
    MAPPED.reset()
    MAPPED.add("pose", x=start[0], y=start[1])
    for x, y in walls:
        MAPPED.add("cell", x=x, y=y, open=False)
    step = go_to(MAPPED.add("act", name="go_to", x=end[0], y=end[1]), MAPPED)
    assert (step["direction"] if isinstance(step, Action) else "") == (first_step(start, end, walls) or "")


def test_a_trip_is_interrupted_resumed_and_ends_with_a_result(agent_for):
    agent = agent_for()
    trip = [{"pose": {}}, {"place": {"id": "yard", "x": 2}}, {"act": {"name": "go_to", "place": "yard"}}]
    east = Action("move", {"direction": "east"})
    assert agent.step(facts=trip) == [east]
    assert agent.step(facts=[{"pose": {"x": 1}}, {"act": {"name": "wait", "priority": 1}}]) == [Action("wait")]
    assert agent.step() == [east]
    assert agent.step(facts={"pose": {"x": 2, "place": "yard"}}) == []
    agent.step()
    assert [(result.status, result.place) for result in agent.engine.facts("result")] == [("done", "yard")]
    assert agent.engine.facts("act") == []


def test_a_door_that_opens_makes_a_path(agent_for):
    agent = agent_for()
    walls = [{"cell": {"x": x, "y": y, "open": False}} for x, y in DIRECTIONS.values()]
    trip = {"act": {"name": "go_to", "x": 5, "y": 0}}
    assert agent.step(facts=[{"pose": {}}, *walls, trip]) == []
    assert agent.step(facts=[{"cell": {"x": 0, "y": 1}}, trip]) == [Action("move", {"direction": "south"})]
    assert [result.reason for result in agent.engine.facts("result")] == ["there is no path"]


def test_without_the_skill_a_trip_is_handed_out():
    agent = Agent(load_rules("agent"), skills={})
    assert agent.step(facts={"act": {"name": "go_to", "place": "yard"}}) == [Action("go_to", {"place": "yard"})]
