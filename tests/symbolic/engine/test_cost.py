"""A change must cost what it touches. Work is counted, never timed."""

import gc
import sys
import tracemalloc

import pytest


def lines_run(action):
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += event == "line"
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        action()
    finally:
        sys.settrace(before)
    return count


def cost_of_a_blink(engine, kind, /, **slots):
    """The lines that adding a fact and removing it run, once the engine has got used to it."""

    def blink():
        fact = engine.add(kind, **slots)
        engine.run()
        engine.remove(fact)
        engine.run()

    for _ in range(20):
        blink()
    return lines_run(blink)


@pytest.mark.parametrize(
    "when",
    [
        "[percept: {{place: $p, kind: other{n}}}]",
        "[percept: {{place: $p}}, goal: {{find: other{n}}}]",
        "[goal: {{find: other{n}}}, not: {{percept: {{place: 1}}}}, let: {{$p: 1}}]",
    ],
)
def test_idle_rules_cost_nothing(engine_for, when):
    def cost(idle):
        rules = "".join(
            f"\n- {{name: r{n}, when: {when.format(n=n)}, then: [add: {{seen: {{place: $p}}}}]}}" for n in range(idle)
        )
        types = "types: {percept: {place: int, kind: str}, goal: {find: str}, seen: {place: int}}"
        engine = engine_for(f"{types}\nrules:{rules}")
        for n in range(idle):  # wakes every rule once
            engine.remove(engine.add("goal", find=f"other{n}"))
        return cost_of_a_blink(engine, "percept", place=1, kind="cat")

    assert cost(100) == cost(10)


def test_idle_facts_cost_nothing(engine_for):
    def cost(cells):
        engine = engine_for("""
            types: {pose: {x: int}, cell: {x: int, load: int}, ahead: {load: int}}
            rules:
              - name: look-ahead
                when:
                  - cell: {x: $x}
                  - pose: {x: $x - 1}
                  - not: {cell: {x: $x + 1, load: 9}}
                  - sum: $load
                    over: {cell: {x: $x, load: $load}}
                    as: $total
                then: [derive: {ahead: {load: $total}}]
        """)
        for x in range(cells):
            engine.add("cell", x=x, load=1)
        engine.add("pose", x=7)
        assert [fact.load for fact in engine.facts("ahead")] == [1]
        return cost_of_a_blink(engine, "pose", x=3)

    assert cost(1000) == cost(100)


@pytest.mark.parametrize(("mode", "order"), [("{kind: audit}", ""), ("{kind: $kind}", ", kind: $kind")])
def test_a_mode_that_flips_does_not_redo_a_stable_join(engine_for, mode, order):
    engine = engine_for(f"""
        types:
          mode: {{kind: str}}
          order: {{customer: int, amount: int, kind: str}}
          customer: {{id: int, limit: int}}
          over-limit: {{amount: int}}
        rules:
          - name: audit
            when:
              - mode: {mode}
              - order: {{customer: $c, amount: $amount{order}}}
              - customer: {{id: $c, limit: $limit}}
              - test: $amount > $limit
            then: [derive: {{over-limit: {{amount: $amount}}}}]
    """)
    for number in range(3000):
        engine.add("customer", id=number, limit=2997)
        engine.add("order", customer=number, amount=number, kind="audit")
    assert cost_of_a_blink(engine, "mode", kind="audit") < 500

    engine.add("order", customer=5, amount=5000, kind="audit")
    engine.remove(*engine.facts("customer", id=2999))
    engine.add("mode", kind="audit")
    assert [fact.amount for fact in engine.facts("over-limit")] == [2998, 5000]


def test_memory_stays_flat_with_timers_lifetimes_and_a_module_that_never_gets_its_turn(engine_for):
    engine = engine_for(
        """
        types: {percept: {n: int}, note: {n: int}, alive: {}}
        rules:
          - {name: waits, module: later, when: [percept: {n: $n}], then: [add: {note: {n: $n}}]}
          - {name: renews, when: [percept: {n: $n}], then: [{add: {alive: {}}, for: 1000000}]}
          - name: counts
            when: [{recently: {percept: {n: $n}}, times: 1, within: 3}, not: {held: {percept: {n: $n}}, for: 2}]
            then: [derive: {note: {n: $n}}]
        """,
        history=200,
    )

    def peak(first):
        tracemalloc.reset_peak()
        for tick in range(first, first + 2600):
            engine.expire(engine.add("percept", n=tick), ticks=1)
            engine.run()
            engine.advance()
        return tracemalloc.get_traced_memory()[1]

    gc.collect()
    tracemalloc.start()
    try:
        early, _, late = peak(1000), peak(4000), peak(7000)
    finally:
        tracemalloc.stop()
    assert late < early + 30_000
