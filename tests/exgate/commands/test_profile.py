import json

RULES = """\
types: {a: {n: int}, b: {n: int}}
facts: [a: {n: 1}]
rules:
  - {name: grow, when: [a: {n: $n}, test: $n < 60], then: [add: {a: {n: $n + 1}}]}
  - name: pairs
    when:
      - a: {n: $x}
      - a: {n: $y}
      - test: $x * $y == 59
    then: [derive: {b: {n: $x}}]
"""


def test_the_profile_counts_each_rule_and_points_at_the_join(exgate, tmp_path):
    (path := tmp_path / "r.yaml").write_text(RULES)
    profile = json.loads(exgate("rules", "run", path, "--profile", "--json").out)["profile"]
    assert {rule["rule"]: (rule["matches"], rule["firings"]) for rule in profile} == {"grow": (59, 59), "pairs": (2, 0)}
    assert "r.yaml:8:9: the costliest condition of pairs" in exgate("rules", "run", path, "--profile").out


def test_a_scenario_has_a_profile(exgate, tmp_path):
    outcome = exgate("run", "rescue", "--set", "max_ticks=2", "--out", tmp_path, "--profile")
    assert "visit-the-nearest-place" in outcome.out
