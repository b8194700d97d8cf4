"""Faults that random programs and fuzzing have found."""

import pytest

from exgate.errors import InputError
from exgate.symbolic import Document, load_rules
from tests.symbolic.oracles.thresholds import low_thresholds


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


def test_recently_holds_without_a_break_while_new_matches_replace_old_ones(engine_for):
    engine = engine_for("""
        types: {ping: {n: int}, alive: {}, greeting: {}}
        rules:
          - {name: alive, when: [{recently: ping, times: 2, within: 2}], then: [derive: alive]}
          - {name: greet, when: [alive], then: [add: greeting]}
    """)
    firings = []
    for tick in range(5):
        engine.add("ping", n=tick)
        firings.append(engine.run().firings)
        engine.restore(engine.snapshot())
        engine.advance()
    assert firings == [0, 1, 0, 0, 0]


def test_a_mean_of_very_large_floats_does_not_overflow(engine_for):
    engine = engine_for("""
        types: {value: {x: float}, middle: {x: float}}
        facts: [value: {x: 1.0e308}, value: {x: 1.5e308}]
        rules: [{name: mean, when: [{mean: $x, over: {value: {x: $x}}, as: $m}], then: [derive: {middle: {x: $m}}]}]
    """)
    assert [fact.x for fact in engine.facts("middle")] == [1.25e308]


def test_reading_an_expression_gives_no_python_warning(engine_for, recwarn):
    engine_for(r"""rules: [{name: r, when: [test: len('\d') == 2], then: [halt]}]""")
    assert list(recwarn) == []


def test_a_null_in_a_nested_pattern_never_reaches_an_aggregate_of_an_outer_variable(engine_for):
    engine = engine_for("""
        types: {wanted: {n: int}, box: {n: {type: int, default: null}, label: str}}
        facts: [box: {label: a}, box: {label: b}, wanted: {n: 1}]
        rules:
          - name: none
            when: [wanted: {n: $n}, not: [box: {n: $n}, {max: $n, over: box, as: $most}]]
            then: [halt]
    """)
    assert engine.run().firings == 1


def test_a_table_stops_passing_on_batches_once_a_cache_joins_it_to_itself(engine_for):
    with low_thresholds(1):
        engine = engine_for("""
            types: {mode: {n: int}, source: {n: int}, link: {a: int, b: int}, seen: {a: int, c: int}}
            rules:
              - name: link
                when: [source: {n: $n}]
                then: [derive: {link: {a: $n, b: $n + 1}}, derive: {link: {a: $n + 1, b: $n}}]
              - name: pairs
                when: [mode, link: {a: $a}, link: {a: $c}, test: $a < $c]
                then: [add: {seen: {a: $a, c: $c}}]
              - {name: any-link, when: [link], then: [derive: {seen: {a: 0, c: 0}}]}
        """)
        sources = [engine.add("source", n=n) for n in (0, 10)]
        for n in range(20):
            mode = engine.add("mode", n=n)
            engine.run()
            engine.remove(mode)
        for source in sources:
            engine.remove(source)
        engine.add("source", n=5)
        engine.run()
        engine.add("mode", n=0)
        assert engine.run().firings == 1


@pytest.mark.parametrize("text", ["", "# nothing yet\n"])
def test_an_empty_file_is_not_taken_for_a_program_without_rules(text):
    with pytest.raises(InputError, match="this rule file is empty"):
        load_rules(Document(text, "cut-short.yaml"))


def test_nested_conditions_side_by_side_may_use_one_name_for_their_own_variables(engine_for):
    text = """
        types: {box: {weight: int}, van: {weight: int}, load: {total: int, most: int}}
        facts: [box: {weight: 2}, box: {weight: 5}, van: {weight: 90}]
        rules:
          - name: weigh
            when:
              - {sum: $w, over: {box: {weight: $w}}, as: $total}
              - {max: $w, over: {van: {weight: $w}}, as: $most}
            then: [derive: {load: {total: $total, most: $most}}]
    """
    assert [(load.total, load.most) for load in engine_for(text).facts("load")] == [(7, 90)]
    with pytest.raises(InputError, match=r"\$w is used inside `sum` before line 7 binds it"):
        engine_for(text.replace("{max: $w, over: {van: {weight: $w}}, as: $most}", "van: {weight: $w}"))
