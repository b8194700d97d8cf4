import numpy as np
import pytest

from exgate.agent.trace.reading import Memory, read_trace
from exgate.agent.trace.records import as_line, header_record, tick_record
from exgate.agent.trace.thumbnails import decode_thumbnail
from exgate.errors import InputError
from exgate.perception import Percept
from exgate.symbolic import event_from_json, load_archive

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
