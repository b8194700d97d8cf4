"""Faults that random programs and fuzzing have found."""


def test_a_slot_read_from_a_fact_has_the_slots_type_whatever_it_was_matched_with(engine_for):
    engine = engine_for("""
        types: {size: {x: float}, box: {n: int}, label: {text: str, n: int}}
        facts: [size: {x: 2}, size: {x: 0.5}, box: {n: 2}]
        rules:
          - name: label
            when: [size: {x: $x}, {box: {n: $x}, as: $box}]
            then: [derive: {label: {text: str($box.n), n: $box.n}}]
    """)
    assert [label._asdict() for label in engine.facts("label")] == [{"text": "2", "n": 2}]


def test_a_fact_changed_to_equal_a_derived_one_still_expires(engine_for):
    engine = engine_for("""
        types: {source: {}, mark: {n: int}}
        rules: [{name: mark, when: [source: {}], then: [derive: {mark: {n: 1}}]}]
    """)
    source, mark = engine.add("source"), engine.add("mark", n=2)
    engine.expire(mark, ticks=1)
    engine.run()
    engine.change(mark, n=1)
    engine.remove(source)
    assert len(engine.facts("mark")) == 1
    engine.advance()
    assert engine.facts("mark") == []
