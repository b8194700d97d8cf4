import gc
import pickle

import numpy as np
import pytest

from exgate.errors import InputError, RunError
from exgate.symbolic import Changed, Document, Fired, Ticked, event_from_json, load_rules

GREETING = """
types: {person: {name: str, age: {type: int, default: 0}}, greeted: {name: str}}
rules:
  - name: greet
    when: [person: {name: $name}]
    then: [add: {greeted: {name: $name}}]
"""


@pytest.mark.parametrize(
    ("slots", "message"),
    [
        ({"nmae": "a"}, "Did you mean 'name'"),
        ({"name": "a", "agee": 3}, "Did you mean 'age'"),
        ({}, "needs a value for 'name'"),
        ({"name": 3}, "person.name must be text"),
        ({"name": "a", "age": True}, "must be a whole number"),
        ({"name": "a", "age": 1.5}, "must be a whole number"),
        ({"name": "a", "age": 2**63}, "64 bits"),
    ],
)
def test_a_fact_that_does_not_fit_is_refused(engine_for, slots, message):
    engine = engine_for(GREETING)
    with pytest.raises(InputError, match=message):
        engine.add("person", **slots)
    assert engine.facts() == []


def test_numpy_values_become_plain_ones(engine_for):
    engine = engine_for("types: {a: {n: int, p: float, s: str, box: [float], ok: bool}}")
    fact = engine.add("a", n=np.int64(3), p=np.float32(0.5), s=np.str_("x"), box=np.array([1, 2]), ok=np.bool_(True))
    assert [type(value) for value in fact._asdict().values()] == [int, float, str, tuple, bool]
    assert pickle.loads(pickle.dumps(fact)) == fact


def test_only_a_change_to_a_mentioned_slot_makes_a_match_new(engine_for):
    engine = engine_for(GREETING)
    person = engine.add("person", name="a")
    assert engine.run().firings == 1
    engine.change(person, age=5)
    assert engine.run().firings == 0
    assert engine.change(person, name="b")._id == person._id
    assert engine.run().firings == 1


def test_a_reload_fires_only_what_is_new(engine_for):
    engine = engine_for(GREETING + "facts: [person: {name: a}, person: {name: b}]")
    engine.run()
    for fact in [*engine.facts("greeted"), *engine.facts("person", name="b")]:
        engine.remove(fact)
    more = "  - {name: wave, when: [person: {name: $n}], then: [add: {greeted: {name: upper($n)}}]}\n"
    facts = "facts: [person: {name: a}, person: {name: b}, person: {name: c}]"
    engine.reload(load_rules(Document(GREETING + more + facts, "edited.yaml")))
    engine.run()
    assert [fact.name for fact in engine.facts("greeted")] == ["c", "A", "C"]


def test_a_reload_that_would_lose_a_fact_changes_nothing(engine_for):
    engine = engine_for(GREETING)
    person = engine.add("person", name="a")
    with pytest.raises(InputError, match="person has no slot 'age'"):
        engine.reload(load_rules({"types": {"person": {"name": "str"}}}))
    assert engine.facts() == [person]
    assert engine.run().firings == 1


def test_save_does_not_replace_another_file(engine_for, tmp_path):
    (path := tmp_path / "rules.yaml").write_text(GREETING)
    with pytest.raises(InputError, match="is not saved memory"):
        engine_for(GREETING).save(path)
    assert path.read_text() == GREETING


def test_seconds_add_up_without_rounding_against_the_user(engine_for):
    engine = engine_for(GREETING)
    engine.expire(engine.add("person", name="a"), seconds=1)
    alive = []
    for _ in range(10):
        engine.advance(0.1)
        alive.append(len(engine.facts("person")))
    assert alive == [1] * 9 + [0]


def test_events_tell_what_happened_and_survive_json(engine_for):
    engine = engine_for(GREETING, record=True)
    person = engine.add("person", name="a")
    engine.expire(person, ticks=1)
    engine.run()
    engine.advance(0.5)
    events = engine.take_events()
    assert events == [
        Changed(None, person, "outside"),
        Fired("greet", (person,), {"name": "a"}),
        Changed(None, *engine.facts("greeted"), "fired", "greet"),
        Ticked(1, 0.5),
        Changed(person, None, "expired"),
    ]
    assert [event_from_json(event.to_json(), engine.program) for event in events] == events == engine.history()
    assert engine.take_events() == []


def test_generated_code_names_its_rule_and_holds_none_of_its_text(engine_for):
    engine = engine_for("""
        types: {a: {s: str}}
        rules: [{name: "r\\nimport os", when: [a: {s: $s}, test: "$s != 'secret'"], then: [add: {a: {s: secret}}]}]
    """)
    source = engine.source("r\nimport os")
    assert source.startswith("# rule 'r\\nimport os'")
    assert "secret" not in source


def test_a_run_leaves_the_garbage_collector_as_it_found_it(engine_for):
    engine = engine_for(GREETING)
    engine.run()
    assert gc.isenabled()
    gc.disable()
    try:
        engine.run()
        assert not gc.isenabled()
    finally:
        gc.enable()


def test_a_query_with_too_many_matches_is_refused(engine_for):
    engine = engine_for("types: {n: {v: int}}\nqueries: [{name: pairs, when: [n: {v: $a}, n: {v: $b}]}]", max_facts=100)
    for value in range(10):
        engine.add("n", v=value)
    assert len(engine.query("pairs")) == 100
    engine.add("n", v=10)
    with pytest.raises(RunError, match="'pairs' has over 100 matches"):
        engine.query("pairs")


def test_reading_all_of_memory_settles_it_even_when_nothing_is_derived(engine_for):
    engine = engine_for("types: {wall: {}}\nrules: [{name: clear, when: [not: wall], then: [halt]}]")
    assert engine.run().firings == 1
    wall = engine.add("wall")
    assert engine.facts() == [wall]
    engine.remove(wall)
    assert engine.run().firings == 1
