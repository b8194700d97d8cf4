import shutil

import numpy as np
import pytest

from exgate.agent import Action, Agent, LiveTrace
from exgate.agent.trace.memory import Memory
from exgate.agent.trace.reading import read_trace
from exgate.agent.trace.records import PART_NAME, as_line, header_record, tick_record
from exgate.agent.trace.stretch import read_stretch
from exgate.agent.trace.thumbnails import decode_thumbnail
from exgate.errors import ExgateError, InputError
from exgate.perception import Percept
from exgate.scenarios.replay.rerun import replay
from exgate.symbolic import event_from_json, load_archive
from tests.scenarios.replay.walker import Walker, rules

HEADER = '{"format":"exgate-trace","version":1,"kind":"header"}\n'


def test_a_trace_alone_rebuilds_memory_at_each_tick_and_shows_each_percepts_picture(agent_for, tmp_path):
    agent = agent_for(
        "{include: [agent/search], facts: [goal: {find: animals}, place: {id: yard}]}",
        lambda frame, cue: [Percept("seen", "dog", "animals", cue=cue, presence=0.999)],
        record=True,
    )
    records, memories = [header_record(agent)], []
    for shade in (40, 80, 120, 160, 200):
        frame = np.full((480, 640, 3), shade, np.uint8)
        agent.step(frame, {"pose": {"place": "yard"}})
        records.append(tick_record(agent.last, frame))
        memories.append([repr(fact) for fact in agent.engine.facts()])
    (tmp_path / "trace.jsonl").write_text("".join(map(as_line, records)))

    header, *ticks = read_trace(tmp_path)
    program, memory = load_archive(header["program"]), Memory()
    for tick, expected in zip(ticks, memories, strict=True):
        memory.apply(event_from_json(data, program) for data in tick["events"])
        assert [repr(fact) for fact in memory.facts() if not fact._type.startswith("~")] == expected
    (percept,) = ticks[1]["percepts"]
    thumbnail = decode_thumbnail(ticks[percept["tick"] - 1]["frame"]["thumbnail"])
    assert (percept["cue"], thumbnail.size) == ("animals", (192, 144))
    assert np.asarray(thumbnail).mean() == pytest.approx(80, abs=3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("name: rescue\n", ":1: this is not a trace"),
        (HEADER.replace(":1,", ":2,"), "version 2"),
        (HEADER + '{"kind":"ti\n', ":2: this line of the trace is damaged"),
    ],
)
def test_a_bad_trace_is_named(tmp_path, text, message):
    (tmp_path / "trace.jsonl").write_text(text)
    with pytest.raises(InputError, match=message):
        list(read_trace(tmp_path))


def test_a_line_that_is_still_being_written_is_left_out(tmp_path):
    (tmp_path / "trace.jsonl").write_text(HEADER + '{"kind":"tick","tick":1}\n{"kind":"ti')
    assert [record["kind"] for record in read_trace(tmp_path)] == ["header", "tick"]


def test_parts_are_read_as_one_trace_and_only_as_far_back_as_needed(tmp_path):
    walker, memory = Walker(), Memory()
    for name in (PART_NAME.format(1), PART_NAME.format(2), "trace.jsonl"):
        for _ in range(4):
            memory.apply(walker.walk(1).agent.last.events)
        (tmp_path / name).write_text("".join(map(as_line, walker.records)))
        walker.records = [header_record(walker.agent, memory.facts())]
    assert [record.get("tick") for record in read_trace(tmp_path)] == [None, *range(1, 13)]
    assert replay(tmp_path).ticks == 12

    (tmp_path / PART_NAME.format(1)).write_text("never read")
    stretch = read_stretch(tmp_path, most=3)
    assert [record["tick"] for record in stretch.ticks] == [10, 11, 12]
    assert stretch.history.memory(0).find("place", {"id": "p1"})

    (tmp_path / PART_NAME.format(1)).unlink()
    with pytest.raises(InputError, match="starts from a run's first tick"):
        replay(tmp_path)
    shutil.copy(tmp_path / "trace.jsonl", tmp_path / PART_NAME.format(3))
    with pytest.raises(InputError, match="tick 9 follows tick 12"):
        list(read_trace(tmp_path))


def test_a_tick_that_broke_in_a_loop_is_short_and_still_leaves_the_right_memory(exgate, tmp_path):
    spin = "{name: spin, when: [{turn: {count: $count}, as: $turn}], then: [change: {$turn: {count: $count + 1}}]}"
    walker = Walker(f"include: [agent]\ntypes: {{turn: {{count: int}}}}\nrules: [{spin}]").walk(1)
    walker.agent.engine.max_firings = 6000
    with pytest.raises(ExgateError, match="spin"):
        walker.agent.step(facts={"turn": {"count": 0}})
    walker.records.append(tick_record(walker.agent.last, broken=True))
    assert len(walker.records[-1]["events"]) < 1100
    history = read_stretch(walker.save(tmp_path)).history
    assert history.memory(len(history.events)).find("turn", {}) == walker.agent.engine.facts("turn")
    assert exgate("report", tmp_path).status == 0


def test_a_loop_of_ones_own_is_traced_through_a_reload_and_a_broken_tick(tmp_path):
    breaking = "include: [agent]\nrules: [{name: s, when: [tick: {count: $n}, test: 1 / ($n - 3) > 0], then: [halt]}]"
    with LiveTrace(Agent(rules("include: [agent]"), record=True), tmp_path) as trace:
        assert trace.step(facts={"act": {"name": "wave"}}) == [Action("wave")]
        trace.reload(rules(breaking))
        trace.step()
        with pytest.raises(ExgateError):
            trace.step()
        assert [record.get("broken") for record in read_trace(trace.folder)] == [None] * 4 + [True]
    assert (replay(trace.folder).ticks, replay(trace.folder).parted_at) == (3, None)
    with pytest.raises(InputError, match="record=True"):
        LiveTrace(Agent(rules("include: [agent]")), tmp_path)
