import json

import pytest

from exgate.errors import InputError, RunError
from exgate.symbolic import Document, Engine, Fired, load_rules
from exgate.symbolic.explain.explainer import Explainer
from exgate.symbolic.explain.history import History
from exgate.symbolic.explain.matching import Search, known_slots
from exgate.symbolic.language.program import Derive
from tests.symbolic.oracles.generator import generate

TYPES = """
    types:
      a: {n: int}
      b: {n: int}
      c: {n: int}
"""


def ran(engine):
    engine.run()
    return engine


@pytest.mark.parametrize("seed", range(40))
def test_explanations_agree_with_the_engine_on_random_rules(seed):
    """The plain search and the compiled engine share no matching code."""
    case = generate(seed)
    program = load_rules(case["program"])
    engine = Engine(program, record=True)
    try:
        for name, *arguments in case["calls"]:
            if name == "add":
                fact = program.read_fact(Document(json.dumps(arguments[0]), "fact").root)
                engine.add(fact.type, **fact.slots)
            elif name == "remove" and (added := list(filter(engine.is_added, engine.facts()))):
                engine.remove(added[arguments[0] % len(added)])
            elif name in ("run", "advance"):
                getattr(engine, name)(*arguments)
        engine.run(4)
    except RunError:
        engine.run(0)
    facts, history = engine.facts(), History(engine.take_events())
    rules, search = {rule.name: rule for rule in program.rules}, Search(history.memory(0))

    for position, event in enumerate(history.events):
        if isinstance(event, Fired):
            history.memory(position)
            matches = search.matches(rules[event.rule].when, {})
            assert any(tuple(match.facts) == event.facts and match.agrees(event.bindings) for match in matches)
    history.memory(len(history.events))
    supported = {
        (action.type, *known_slots(action.slots, match.bindings).values())
        for rule in program.rules
        for action in rule.then
        if isinstance(action, Derive)
        for match in search.matches(rule.when, {})
    }
    rows = {(fact._type, *fact._asdict().values()): fact for fact in facts}
    assert {row for row, fact in rows.items() if not engine.is_added(fact)} <= supported <= rows.keys()

    explainer = Explainer(program, history)
    for fact in facts:
        assert fact in [reason.fact for reason in explainer.why(fact)]
    for name in rules:
        assert explainer.why(name).rule == explainer.why_not(name).rule == name


def test_a_derivation_leads_back_to_added_facts_and_never_round_a_cycle(engine_for):
    engine = engine_for("""
        types: {edge: {a: int, b: int}, on: {n: int}}
        facts: [edge: {a: 1, b: 2}, edge: {a: 2, b: 1}, edge: {a: 7, b: 1}, edge: {a: 8, b: 1}]
        rules:
          - {name: spread, when: [on: {n: $a}, edge: {a: $a, b: $b}], then: [derive: {on: {n: $b}}]}
    """)
    first = engine.add("on", n=7)
    engine.run()
    engine.add("on", n=8)
    engine.remove(first)
    assert [reason.fact.n for reason in engine.why("on", n=2) if reason.fact._type == "on"] == [2, 1, 8]


def test_a_changed_fact_shows_what_it_was_and_who_changed_it(engine_for):
    engine = ran(engine_for(f"""{TYPES}
    facts: [a: {{n: 1}}]
    rules:
      - {{name: bump, when: [{{a: {{n: 1}}, as: $a}}], then: [change: {{$a: {{n: 2}}}}]}}
    """))  # fmt: skip
    assert str(engine.why("a", n=2)).splitlines() == [
        "a: {n: 2}",
        "│  changed (n was 1) by bump in tick 0 (rules.yaml:8)",
        "└─ a: {n: 1}",
        "      an initial fact (rules.yaml:6)",
    ]


@pytest.mark.parametrize(
    ("when", "facts", "words"),
    [
        ("[a: {n: 3}]", "[a: {n: 2}]", "n is 2, needs 3"),
        ("[a: {n: $n}, test: 5 < $n]", "[a: {n: 1}, a: {n: 4}]", "├─ n is 4, needs more than 5"),
        ("[a: {n: $n}, test: $n / 3 >= 0.33334]", "[a: {n: 1}]", "is 0.3333333333333333, needs at least 0.33334"),
        ("[a: {n: $n}, not: {b: {n: $n}}]", "[a: {n: 1}, b: {n: 1}]", "it is blocked by"),
        ("[{forall: {a: {n: $n}}, holds: {b: {n: $n}}}]", "[a: {n: 1}, a: {n: 2}, b: {n: 1}]", "at b: {n: 2}"),
        ("[any: [a: {n: 1}, b: {n: 2}]]", "[b: {n: 1}]", "there was no a at all"),
        ("[{count: {a: {}}, as: $k}, test: $k >= 2]", "[a: {n: 1}]", "$k is 1, needs at least 2"),
        ("[{min: $n, over: {a: {n: $n}}, as: $_m}]", "[]", "there was no a at all"),
        ("[{held: {a: {}}, for: 5}]", "[a: {n: 1}]", "since tick 0, for 2 ticks, needs 5 ticks"),
        ("[{recently: {a: {}}, times: 2, within: 5}]", "[a: {n: 1}]", "came in 1 tick of that time, needs 2"),
        ("[a: {n: 1}]", "[a: {n: 1}]", "it had already fired on this match, in tick 0"),
    ],
)
def test_why_not_names_the_first_failing_condition(engine_for, when, facts, words):
    engine = engine_for(
        f"{TYPES}    facts: {facts}\n    rules: [{{name: r, when: {when}, then: [add: {{c: {{n: 0}}}}]}}]"
    )
    for _ in range(2):
        ran(engine).advance()
    assert words in str(ran(engine).why_not("r"))


def test_why_not_tells_a_lost_race_from_a_missing_focus_and_a_wait(engine_for):
    engine = engine_for("""
        types: {job: {}, done: {by: str}}
        facts: [job]
        rules:
          - {name: slow, when: [job], then: [add: {done: {by: slow}}]}
          - {name: quick, priority: 1, when: [{job: {}, as: $job}], then: [remove: $job]}
          - {name: aside, module: other, then: [add: {done: {by: aside}}]}
    """)
    assert "it waits for the rules to run" in str(engine.why_not("quick"))
    engine.run()
    assert [reason.rule for reason in engine.why_not("slow")][:2] == ["slow", "quick"]
    assert "its module 'other' did not have the focus" in str(engine.why_not("aside"))


def test_a_missing_fact_says_when_it_went(engine_for):
    engine = engine_for(TYPES)
    engine.expire(engine.add("a", n=1), ticks=2)
    for _ in range(3):
        engine.advance()
    assert "it expired in tick 2" in str(engine.why_not("a", n=1))
    assert engine.why("a", 1, n=1).fact.n == 1


def test_a_short_history_says_where_it_ends(engine_for):
    engine = engine_for(TYPES, history=200)
    engine.add("a", n=1)
    for _ in range(300):
        engine.advance()
    assert engine.why("a").note == "older than the history that is kept"
    with pytest.raises(InputError, match="no tick 5 here: this history has 100 to 300"):
        engine.why("a", 5)


def test_a_counter_shows_its_latest_change_and_not_all_of_them(engine_for):
    engine = engine_for("""
        types: {a: {n: int}}
        facts: [a: {n: 0}]
        rules: [{name: up, when: [{a: {n: $n}, as: $a}, test: $n < 30], then: [change: {$a: {n: $n + 1}}]}]
    """)
    assert [reason.fact.n for reason in ran(engine).why("a", n=30) if reason.fact][:3] == [30, 29]


def test_a_long_chain_is_cut_at_the_depth(engine_for):
    engine = ran(engine_for("""
        types: {a: {n: int}}
        facts: [a: {n: 0}]
        rules: [{name: up, when: [a: {n: $n}, test: $n < 300], then: [derive: {a: {n: $n + 1}}]}]
    """))  # fmt: skip
    assert [reason.fact.n for reason in engine.why("a", n=300) if reason.fact] == list(range(300, 288, -1))


@pytest.mark.parametrize(
    ("question", "words"), [("aa", "Did you mean 'a'"), ("a: {m: 1}", "has no slot 'm'"), ("a(n=1)", "Write a fact as")]
)
def test_a_bad_question_gets_a_suggestion(engine_for, question, words):
    with pytest.raises(InputError, match=words):
        engine_for(TYPES).why(question)
