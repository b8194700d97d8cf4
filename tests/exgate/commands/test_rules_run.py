import json

RULES = """
types: {edge: {start: str, end: str}, visited: {name: str}}
facts: [edge: {start: a, end: "\\e[2Jb"}]
rules: [{name: visit, when: [edge: {end: $b}], then: [add: {visited: {name: $b}}]}]
"""


def test_json_gives_facts_in_the_shape_they_have_in_yaml(exgate, tmp_path):
    (path := tmp_path / "walk.yaml").write_text(RULES)
    result = json.loads(exgate("rules", "run", path, "--json").out)
    assert result["firings"] == 1
    assert result["facts"] == [{"edge": {"start": "a", "end": "\x1b[2Jb"}}, {"visited": {"name": "\x1b[2Jb"}}]
    assert "\x1b" not in exgate("rules", "run", path).out


def test_a_restored_run_does_not_fire_again(exgate, tmp_path):
    (path := tmp_path / "walk.yaml").write_text(RULES)
    first = json.loads(exgate("rules", "run", path, "--save", tmp_path / "memory.json", "--json").out)
    again = json.loads(exgate("rules", "run", path, "--restore", tmp_path / "memory.json", "--json").out)
    assert again == first | {"firings": 0}


def test_exit_statuses_tell_bad_input_from_a_broken_run(exgate, tmp_path):
    missing = exgate("rules", "run", tmp_path / "walk.yaml")
    assert (missing.status, missing.out) == (2, "")
    assert "no such file" in missing.err

    (path := tmp_path / "loop.yaml").write_text(
        "types: {n: {v: int}}\nfacts: [n: {v: 0}]\n"
        "rules: [{name: count, when: [{n: {v: $v}, as: $n}], then: [change: {$n: {v: $v + 1}}]}]"
    )
    looping = exgate("rules", "run", path, "--max-firings", 50)
    assert looping.status == 3
    assert "'count' (line 3)" in looping.err
