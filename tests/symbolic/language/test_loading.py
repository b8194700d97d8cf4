from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exgate.errors import InputError
from exgate.symbolic import Document, Engine, load_archive, load_plugins, load_rules
from exgate.symbolic.language.cycles import components
from exgate.symbolic.language.spelling import show_fact


def errors_of(text, **options):
    with pytest.raises(InputError) as raised:
        load_rules(Document(dedent(text).lstrip("\n"), "patrol.yaml"), **options)
    return raised.value


def test_an_error_points_into_the_users_line():
    error = errors_of("""
        types: {percept: {confidence: float}}
        rules:
          - name: r
            when:
              - percept: {confidnce: $p}
            then: [halt]
    """)
    assert str(error) == (
        "patrol.yaml:5:19: percept has no slot 'confidnce'. Did you mean 'confidence'?\n"
        "    5 |       - percept: {confidnce: $p}\n"
        "      |                   ^^^^^^^^^"
    )


def test_one_pass_finds_every_error_and_no_echoes_of_them():
    error = errors_of("""
        types: {a: {x: int, s: str}}
        rules:
          - name: r
            when: [b: {x: $x}, test: $x > 1]
            then: [add: {a: {x: $x, s: $y}}]
          - name: r
            when: [a: {s: $s}, test: $s > 1]
            then: [add: {a: {x: many, s: ok}}]
    """)
    assert [(problem.where.line, problem.message.split(".")[0]) for problem in error.errors] == [
        (4, "there is no type 'b'"),
        (5, "$y has no value here"),
        (6, "a rule 'r' is also at patrol"),
        (7, "> does not work on text and a whole number"),
        (8, "a"),
    ]


def test_a_negation_above_the_pattern_that_binds_its_variable_is_refused():
    error = errors_of("""
        types: {seen: {place: str}, done: {place: str}}
        rules:
          - name: r
            when:
              - not: {done: {place: $p}}
              - seen: {place: $p}
            then: [halt]
    """)
    assert error.where.line == 5
    assert "Move the `not` below" in error.message


def test_values_are_read_by_their_slots_type(engine_for):
    engine = engine_for("""
        types: {a: {label: str, small: float, count: int, on: bool, time: str, code: str}}
        facts: [a: {label: no, small: 1e-3, count: 010, on: yes, time: 12:30, code: 1.10}]
    """)
    (fact,) = engine.facts("a")
    assert fact._asdict() == {"label": "no", "small": 0.001, "count": 10, "on": True, "time": "12:30", "code": "1.10"}


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(), st.floats(allow_nan=False, allow_infinity=False), st.lists(st.text(max_size=4), max_size=2))
def test_a_printed_fact_reads_back_as_itself(text, number, items):
    slots = {"text": text, "maybe": text or None, "number": number, "items": tuple(items)}
    declared = "types: {a: {text: str, maybe: {type: str, default: null}, number: float, items: [str]}}"
    program = load_rules(Document(f"{declared}\nfacts:\n- {show_fact('a', slots)}", "printed.yaml"))
    assert program.facts[0].slots == slots


def test_plain_data_makes_the_same_program_as_yaml():
    data = {
        "types": {"a": {"s": "str", "tags": ["str"]}},
        "rules": [
            {"name": "r", "when": [{"a": {"s": "null", "tags": ("x",)}, "as": "$a"}], "then": [{"remove": "$a"}]}
        ],
    }
    text = "types: {a: {s: str, tags: [str]}}\nrules: [{name: r, when: [{a: {s: 'null', tags: [x]}, as: $a}], then: [remove: $a]}]"  # noqa: E501
    assert load_rules(data).rules == load_rules(Document(text, "same.yaml")).rules


WATCH = """
parameters: {kind: cat, least: 1}
types: {seen: {kind: str, n: int}, many: {kind: str}}
rules: [{name: watch, when: [seen: {kind: $kind, n: $n}, test: $n >= $least], then: [derive: {many: {kind: $kind}}]}]
"""


@pytest.mark.parametrize(
    ("includes", "names", "many"),
    [
        ("[watch.yaml, ./watch.yaml]", ["watch"], ["cat"]),
        ("[watch.yaml, watch.yaml: {kind: dog}]", ["watch"], ["dog"]),
        (
            "[watch.yaml: {least: 3}, watch.yaml: {kind: dog, least: 3}]",
            ["watch[kind='cat']", "watch[kind='dog']"],
            ["dog"],
        ),
    ],
)
def test_a_file_is_read_once_for_each_setting(tmp_path, includes, names, many):
    (tmp_path / "watch.yaml").write_text(WATCH)
    facts = "[seen: {kind: cat, n: 2}, seen: {kind: dog, n: 5}]"
    (tmp_path / "main.yaml").write_text(f"include: {includes}\nfacts: {facts}")
    program = load_rules(tmp_path / "main.yaml")
    assert [rule.name for rule in program.rules] == names
    assert [fact.kind for fact in Engine(program).facts("many")] == many


def test_an_archive_loads_after_its_files_have_gone(tmp_path):
    (tmp_path / "watch.yaml").write_text(WATCH + "include: [main.yaml]")
    (tmp_path / "main.yaml").write_text("include: [watch.yaml: {least: 4}]")
    program = load_rules(tmp_path / "main.yaml")
    for path in tmp_path.iterdir():
        path.unlink()
    assert load_archive(program.archive()).rules == program.rules != []


def test_a_missing_include_is_reported_where_it_is_named():
    assert str(errors_of("include: [agnt]")).startswith("patrol.yaml:1:11: there is no rule library 'agnt'. Did you")


def test_a_later_format_is_refused():
    assert "reads version 1" in errors_of("version: 2").message


def initials(words: list[str], separator: str = ".") -> str | None:
    return separator.join(word[0] for word in words) or None


def test_a_plug_in_gets_lists_and_may_have_defaults(engine_for):
    engine = engine_for(
        """
        types: {name: {words: [str]}, short: {text: {type: str, default: null}}}
        facts: [name: {words: [ex, gate]}, name: {words: []}]
        rules: [{name: r, when: [name: {words: $w}], then: [derive: {short: {text: initials($w)}}]}]
        """,
        functions=[initials],
    )
    assert [fact.text for fact in engine.facts("short")] == ["e.g", None]


def test_a_plug_in_call_is_checked_at_load():
    error = errors_of("rules: [{name: r, when: [test: initials(3) == 'a'], then: [halt]}]", functions=[initials])
    assert error.message.startswith("initials takes (a list of str)")


def test_a_plug_in_without_annotations_is_refused(tmp_path):
    (tmp_path / "mine.py").write_text("from os import getcwd\ndef _hidden(x): ...\ndef loose(x): return x\n")
    plugins = load_plugins([tmp_path / "mine.py"])
    assert [plugin.__name__ for plugin in plugins] == ["loose"]
    assert "must annotate" in errors_of("", functions=plugins).message


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.lists(st.integers(0, 6), max_size=3), min_size=7, max_size=7))
def test_components_group_what_reaches_each_other_in_order_of_need(edges):
    reaches = [{vertex} for vertex in range(7)]
    for _ in range(7):
        reaches = [known.union(*(edges[other] for other in known)) for known in reaches]
    place = {vertex: number for number, group in enumerate(components(dict(enumerate(edges)))) for vertex in group}
    for vertex in range(7):
        for other in reaches[vertex]:
            assert place[other] == place[vertex] if vertex in reaches[other] else place[other] < place[vertex]


@pytest.mark.parametrize(("setting", "firings"), [("", 0), (": {place: hall}", 1)])
def test_a_rule_can_ask_whether_a_parameter_is_set(tmp_path, setting, firings):
    rules = "parameters: {place: null}\nrules: [{name: r, when: [test: $place != null], then: [halt]}]"
    (tmp_path / "maybe.yaml").write_text(rules)
    (tmp_path / "main.yaml").write_text(f"include: [maybe.yaml{setting}]")
    assert Engine(load_rules(tmp_path / "main.yaml")).run().firings == firings


def test_stored_rules_read_no_file(tmp_path):
    (tmp_path / "private.yaml").write_text("types: {secret: {}}")
    archive = load_rules({"include": [str(tmp_path / "private.yaml")]}).archive()
    with pytest.raises(InputError, match="they lack"):
        load_archive(archive | {"includes": {}})
