"""Faults that users of other rule engines have met, and how failures are reported."""

import pytest

from exgate.errors import InputError, RunError
from exgate.symbolic import Document, Fired, RuleError, load_rules


def values(engine, name):
    return [tuple(fact._asdict().values()) for fact in engine.facts(name)]


def firings(engine):
    return [(event.rule, *event.bindings.values()) for event in engine.history() if isinstance(event, Fired)]


def test_an_error_in_an_action_names_rule_line_and_bindings_and_changes_nothing(engine_for):
    engine = engine_for("""
        types: {job: {size: int, parts: int}, started: {size: int}, share: {size: int}}
        facts: [job: {size: 6, parts: 0}, job: {size: 8, parts: 2}]
        rules:
          - name: split
            when: [{job: {size: $size, parts: $parts}, as: $job}]
            then:
              - add: {started: {size: $size}}
              - remove: $job
              - add: {share: {size: $size // $parts}}
    """)
    before = engine.facts()
    with pytest.raises(
        RuleError, match=r"rules.yaml:9:\d+: the rule 'split' failed with \$size = 6, \$parts = 0: .*zero"
    ):
        engine.run()
    assert engine.facts() == before

    assert engine.run().firings == 1
    assert values(engine, "share") == [(4,)]


def test_an_error_in_a_batch_of_firings_keeps_those_before_it_and_those_after_it(engine_for):
    engine = engine_for("""
        types: {number: {n: int}, result: {n: int, quotient: int}}
        rules: [{name: divide, when: [number: {n: $n}], then: [add: {result: {n: $n, quotient: 100 // $n}}]}]
    """)
    for n in range(-20, 21):
        engine.add("number", n=n)
    with pytest.raises(RuleError, match=r"\$n = 0"):
        engine.run()
    assert [fact.n for fact in engine.facts("result")] == list(range(-20, 0))
    assert engine.run().firings == 20


def test_a_plugins_exception_is_not_swallowed(engine_for):
    def look_up(key: str) -> int:
        return {}[key]

    engine = engine_for(
        """
        types: {key: {text: str}, found: {n: int}}
        facts: [key: {text: door}]
        rules: [{name: find, when: [key: {text: $text}], then: [add: {found: {n: look_up($text)}}]}]
        """,
        functions=[look_up],
    )
    with pytest.raises(RuleError, match=r"'find' failed with \$text = 'door': KeyError") as failure:
        engine.run()
    assert isinstance(failure.value.__cause__, KeyError)


def test_an_error_in_a_condition_is_raised_only_where_its_guards_let_it_be_reached(engine_for):
    engine = engine_for("""
        types: {number: {n: int}, allowed: {n: int}, small: {n: int}}
        facts: [number: {n: 0}, number: {n: 5}, allowed: {n: 5}]
        rules:
          - name: small
            when: [number: {n: $n}, allowed: {n: $n}, test: 1 / $n < 1]
            then: [derive: {small: {n: $n}}]
    """)
    assert values(engine, "small") == [(5,)]
    engine.add("allowed", n=0)
    with pytest.raises(RuleError, match=r"rules.yaml:5:\d+: the rule 'small' failed with \$n = 0"):
        engine.run()


def test_facts_that_differ_are_never_taken_for_duplicates(engine_for):
    engine = engine_for("""
        types:
          number: {n: int}
          twin: {n: int}
          pair: {a: {type: str, default: null}, b: {type: str, default: null}}
          row: {items: [int]}
    """)
    facts = [
        *(engine.add("number", n=n) for n in (-1, -2, 0, 2**61 - 1, 2**53, 2**53 + 1)),  # equal as hashes or floats
        engine.add("twin", n=0),
        *(engine.add("pair", a=a, b=b) for a, b in [("ab", ""), ("a", "b"), ("b", "a"), ("", None), (None, "")]),
        engine.add("pair", a="null", b=""),
        *(engine.add("row", items=items) for items in ([], [1], [1, 1], [1, 2], [2, 1])),
    ]
    assert engine.facts() == facts
    assert engine.add("number", n=-1) == facts[0]


def test_a_fact_that_no_rule_matches_stays(engine_for):
    engine = engine_for("""
        types: {note: {text: str}, unused: {}}
        rules: [{name: drop, when: [{note: {text: old}, as: $note}], then: [remove: $note]}]
    """)
    facts = [engine.add("note", text="new"), engine.add("unused")]
    engine.run()
    engine.advance()
    assert engine.facts() == facts


def test_no_rule_fires_on_a_removed_fact(engine_for):
    engine = engine_for("""
        types: {alarm: {n: int}, siren: {n: int}}
        facts: [alarm: {n: 1}, alarm: {n: 2}, alarm: {n: 3}]
        rules:
          - {name: sound, when: [alarm: {n: $n}], then: [add: {siren: {n: $n}}]}
          - {name: cancel, priority: 1, when: [{alarm: {n: 1}, as: $alarm}], then: [remove: $alarm]}
    """)
    assert len(engine.agenda()) == 4
    engine.remove(*engine.facts("alarm", n=2))
    engine.run()
    assert values(engine, "siren") == [(3,)]


def test_one_fact_can_be_changed_twice(engine_for):
    engine = engine_for("""
        types: {point: {x: int, y: int}}
        facts: [point: {x: 0, y: 0}, point: {x: 1, y: 0}]
        rules:
          - name: move
            when: [{point: {x: 0}, as: $point}]
            then: [change: {$point: {x: 1}}, change: {$point: {y: 1}}]
    """)
    first = engine.facts("point")[0]
    engine.run()
    assert values(engine, "point") == [(1, 1), (1, 0)]

    engine.change(first, x=5)
    engine.change(first, y=6)
    assert values(engine, "point") == [(5, 6), (1, 0)]


def test_a_rule_with_only_a_negation_fires_each_time_it_comes_to_hold(engine_for):
    engine = engine_for("""
        types: {goal: {}, idle: {}}
        rules: [{name: rest, when: [not: goal], then: [add: idle]}]
    """)
    assert engine.run().firings == 1
    goal = engine.add("goal")
    assert engine.run().firings == 0
    engine.remove(goal)
    assert engine.run().firings == 1
    engine.reset()
    assert engine.run().firings == 1


def test_reloading_keeps_the_facts_and_what_has_fired(engine_for):
    engine = engine_for("""
        types: {guest: {name: str}, greeted: {name: str}}
        rules: [{name: greet, when: [guest: {name: $name}], then: [add: {greeted: {name: $name}}]}]
    """)
    engine.add("guest", name="ada")
    engine.run()
    before = engine.facts()
    more = "{types: {party: {}}, rules: [{name: begin, when: [guest], then: [add: party]}]}"
    engine.reload(load_rules(Document(engine.program.archive()["texts"]["rules.yaml"], "a"), Document(more, "b")))
    assert engine.facts() == before
    assert [match.rule for match in engine.agenda()] == ["begin"]


def test_alternatives_compile_to_code_that_grows_with_their_sum_not_their_product(engine_for):
    def size(count):
        when = ", ".join(f"any: [a: {{n: {n}}}, any: [b: {{n: {n}}}, not: {{a: {{}}}}]]" for n in range(count))
        engine = engine_for(f"""
            types: {{a: {{n: int}}, b: {{n: int}}}}
            rules: [{{name: r, when: [{when}], then: [halt]}}]
        """)
        assert engine.run().firings == 1
        return len(engine.source("r"))

    assert size(24) < 5 * size(12)  # each of the joins that start at one `any` checks all the others


def test_ties_break_by_priority_then_position_then_age(engine_for):
    engine = engine_for("""
        types: {item: {n: int}, done: {}}
        facts: [item: {n: 9}, item: {n: 1}]
        rules:
          - {name: z-stands-first, when: [item: {n: $a}, item: {n: $b}], then: [add: done]}
          - {name: a-stands-second, when: [item: {n: $a}], then: [add: done]}
          - {name: urgent, priority: 0.5, then: [add: done]}
    """)
    engine.change(engine.facts("item")[0], n=7)
    engine.run()
    assert firings(engine) == [
        ("urgent",),
        *(("z-stands-first", a, b) for a in (7, 1) for b in (7, 1)),
        *(("a-stands-second", a) for a in (7, 1)),
    ]


def test_an_aggregate_follows_a_derived_fact_that_lapses(engine_for):
    engine = engine_for("""
        types: {door: {a: int, b: int}, reached: {room: int}, total: {rooms: int, last: int}}
        facts: [reached: {room: 0}, door: {a: 0, b: 1}, door: {a: 1, b: 2}, door: {a: 2, b: 1}]
        rules:
          - {name: walk, when: [reached: {room: $a}, door: {a: $a, b: $b}], then: [derive: {reached: {room: $b}}]}
          - name: total
            when: [{count: reached, as: $n}, {max: $room, over: {reached: {room: $room}}, as: $last}]
            then: [derive: {total: {rooms: $n, last: $last}}]
    """)
    assert values(engine, "total") == [(3, 2)]
    engine.remove(*engine.facts("door", a=0))  # rooms 1 and 2 now support only each other
    assert values(engine, "total") == [(1, 0)]


@pytest.mark.parametrize("condition", ["not: a", "{count: a, as: $n}", "{forall: b, holds: a}", "not: b"])
def test_deriving_a_fact_from_its_own_absence_is_refused_at_load(engine_for, condition):
    with pytest.raises(InputError, match=r"rules.yaml:3:\d+: .*'paradox'.* could never settle"):
        engine_for(f"""
            types: {{a: {{}}, b: {{}}}}
            rules:
              - {{name: paradox, when: [{condition}], then: [derive: a]}}
              - {{name: follow, when: [a], then: [derive: b]}}
        """)


def test_a_run_that_does_not_settle_names_only_the_rules_in_its_loop(engine_for):
    engine = engine_for(
        """
        types: {lamp: {lit: bool}}
        rules:
          - {name: install, then: [add: {lamp: {lit: true}}]}
          - {name: dim, when: [{lamp: {lit: true}, as: $lamp}], then: [change: {$lamp: {lit: false}}]}
          - {name: light, when: [{lamp: {lit: false}, as: $lamp}], then: [change: {$lamp: {lit: true}}]}
        """,
        max_firings=1000,
    )
    with pytest.raises(RunError, match="did not settle in 1,000 firings") as failure:
        engine.run()
    assert "'dim' (line 4)" in failure.value.message
    assert "'light' (line 5)" in failure.value.message
    assert "install" not in failure.value.message


def test_derivation_without_end_names_its_rule(engine_for):
    engine = engine_for(
        """
        types: {number: {n: int}}
        facts: [number: {n: 0}]
        rules: [{name: count-up, when: [number: {n: $n}], then: [derive: {number: {n: $n + 1}}]}]
        """,
        max_facts=500,
    )
    with pytest.raises(RunError, match=r"over 500 facts of type number.*'count-up'"):
        engine.run()


def test_each_of_many_firings_sees_what_the_one_before_it_added(engine_for):
    engine = engine_for("""
        types: {bid: {n: int}, winner: {n: int}}
        rules: [{name: choose, when: [bid: {n: $n}, not: winner], then: [add: {winner: {n: $n}}]}]
    """)
    for n in range(40):
        engine.add("bid", n=n)
    engine.run()
    assert values(engine, "winner") == [(0,)]


def test_a_fact_added_again_among_many_firings_no_longer_expires(engine_for):
    engine = engine_for("""
        types: {bid: {n: int}, seen: {n: int}}
        rules: [{name: note, when: [bid: {n: $n}], then: [add: {seen: {n: $n}}]}]
    """)
    engine.expire(engine.add("seen", n=5), ticks=1)
    for n in range(40):
        engine.add("bid", n=n)
    engine.run()
    engine.advance()
    assert len(engine.facts("seen")) == 40
