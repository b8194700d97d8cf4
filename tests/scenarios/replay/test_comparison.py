import json

from exgate.scenarios.replay.comparison import compare
from tests.scenarios.replay.walker import Eyes, Walker

WAITING = """
    include: [agent/search]
    rules:
      - name: {name}
        when: [tick: {{count: $tick}}, test: $tick == {tick}]
        then: [add: {{act: {{name: beep}}}}]
"""


def test_a_run_is_the_same_as_itself(exgate, tmp_path):
    outcome = exgate("diff", Walker().walk(6).save(tmp_path), tmp_path / "trace.jsonl", "--json")
    assert (outcome.status, json.loads(outcome.out)["ticks"], json.loads(outcome.out)["first"]) == (0, 6, None)


def test_an_edit_is_shown_with_why_its_rule_fired_in_one_run_and_not_in_the_other(exgate, tmp_path):
    a, b = (Walker(WAITING.format(name="beep", tick=tick)).walk(8).save(tmp_path / str(tick)) for tick in (4, 6))
    outcome = exgate("diff", a, b)
    assert outcome.status == 1
    for words in ("part in tick 4: they acted", "A  beep\n", "beep fired in tick 4", "beep did not fire in tick 4"):
        assert words in outcome.out
    assert [line[0] + line[-2] for line in compare(a, b).rules[0].lines] == ["-4", "+6"]


def test_a_renamed_rule_is_no_difference(tmp_path):
    a, b = (Walker(WAITING.format(name=name, tick=2)).walk(4).save(tmp_path / name) for name in ("old", "new"))
    assert compare(a, b).first is None


def test_a_small_difference_is_told_exactly_and_apart_from_the_parting_that_it_leads_to(tmp_path):
    sure = Walker().walk(12).save(tmp_path / "sure")
    close = compare(sure, Walker(eyes=Eyes(presence=0.9990001)).walk(12).save(tmp_path / "close"))
    assert (close.first.aspect, close.parting, "0.9990001" in close.first.b[0]) == ("answers", None, True)

    far = compare(sure, Walker(eyes=Eyes(presence=0.6)).walk(12).save(tmp_path / "far"))
    assert (far.first.tick, far.first.aspect) == (close.first.tick, "answers")
    assert (far.parting.tick > far.first.tick, far.parting.a[0].startswith("report")) == (True, True)
    assert "confirm-a-strong-belief did not fire" in far.parting.why["b"][0].text


def test_settings_and_an_early_end_are_named(tmp_path):
    a, b = Walker().walk(1).save(tmp_path / "a", ended=False), Walker(percept_lifetime=5).walk(3).save(tmp_path / "b")
    comparison = compare(a, b)
    assert [(one.key, one.a, one.b) for one in comparison.settings] == [("agent.percept_lifetime", 3, 5)]
    assert (comparison.parting.tick, comparison.parting.a) == (2, ("its trace is unfinished",))
