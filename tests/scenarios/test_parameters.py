import pickle
from pathlib import Path

import jsonschema
import pytest
import yaml
from scipy import stats

from exgate.errors import InputError
from exgate.scenarios import Simulation, load_scenario, scenario_schema
from exgate.scenarios.files.extending import read_extended
from exgate.scenarios.files.parameters import fill_in

RANDOM = """
    extends: rescue
    parameters:
      people: {integer: [1, 4]}
      hazards: {integer: [0, $people]}
      side: {choice: [6, 8]}
      sure: {uniform: [0.7, 0.9]}
    constraints: [$people + $hazards <= 5]
    world:
      size: [$side, $side - 1]
      clutter: {uniform: [0.2, 0.4]}
      objects: {person: $people, hazard: $hazards, animal: 0}
    rules+: [agent/confirm: {report_above: $sure}]
    max_ticks: 5
"""


def draws(name, count=400):
    root = read_extended(Path(name))
    return [fill_in(root, seed)[1].values for seed in range(count)]


def test_each_distribution_has_its_shape_and_its_own_stream(write):
    text = "parameters: {u: {uniform: [2, 5]}, n: {normal: [10, 3]}, i: {integer: [1, 3]}, c: {choice: [a, b]}}"
    u, n, i, c = zip(*(values.values() for values in draws(write(text))), strict=True)
    assert stats.kstest(u, stats.uniform(2, 3).cdf).pvalue > 0.01
    assert stats.kstest(n, stats.norm(10, 3).cdf).pvalue > 0.01
    assert stats.chisquare([i.count(value) for value in (1, 2, 3)]).pvalue > 0.01
    assert (set(i), set(c)) == ({1, 2, 3}, {"a", "b"})
    assert abs(stats.pearsonr(u, n).statistic) < 0.15
    assert tuple(one["parameters.n"] for one in draws(write("parameters: {u: 3, n: {normal: [10, 3]}}"))) == n


def test_constraints_hold_in_every_draw_and_exclude_nothing_else(write):
    pairs = {(values["parameters.people"], values["parameters.hazards"]) for values in draws(write(RANDOM), 200)}
    assert pairs == {(people, more) for people in range(1, 5) for more in range(people + 1) if people + more <= 5}


def test_drawn_values_reach_the_world_and_the_rules_and_can_be_set_again(write):
    outcome = Simulation(load_scenario(write(RANDOM))).run(7)
    drawn = outcome.parameters
    fixed = load_scenario("trial.yaml", [f"{key}={value}" for key, value in drawn.items()], seed=7)
    again = pickle.loads(pickle.dumps(load_scenario("trial.yaml").template)).draw().for_seed(7)
    assert (fixed.draw.values, again.draw.values) == ({}, drawn)
    assert outcome.targets == drawn["parameters.people"]
    for scenario in (fixed, again):
        assert scenario.settings.world.size == (drawn["parameters.side"], drawn["parameters.side"] - 1)
        assert scenario.settings.world.clutter == drawn["world.clutter"]
        assert any(str(drawn["parameters.sure"]) in repr(rule) for rule in scenario.program.rules)


def test_a_scenario_inherits_with_each_path_from_its_own_file(write):
    write("types: {mine: {}}", "base/mine.yaml")
    write(
        "{extends: rescue, rules: [mine.yaml], world: {clutter: {uniform: [0, 1]}}, agent: {prior: 0.3}}", "base/a.yaml"
    )
    scenario = load_scenario(
        write("""
            extends: base/a.yaml
            world: {clutter: {choice: [0.9]}, objects: {person: 1}}
            events: []
            expect+: [never: {mine: {}}]
        """)
    )
    settings = scenario.settings
    assert (scenario.name, settings.agent.prior, settings.agent.correlation) == ("trial", 0.3, 0.6)
    assert (settings.world.clutter, settings.world.objects["person"], settings.world.objects["hazard"]) == (0.9, 1, 4)
    assert (len(scenario.script.events), len(scenario.script.expectations)) == (0, 3)
    assert load_scenario(write("{extends: rescue, world: {kind: photos}}")).settings.world.places == 40


def test_a_slot_named_like_a_distribution_stays_a_slot(write):
    write("types: {menu: {choice: [str]}}", "menu.yaml")
    scenario = load_scenario(write("{extends: rescue, rules+: menu.yaml, facts: [menu: {choice: [tea, milk]}]}"))
    assert scenario.script.facts == [{"menu": {"choice": ("tea", "milk")}}]


def test_the_schema_takes_parameters_and_extends():
    scenario = yaml.safe_load(RANDOM)
    validator = jsonschema.Draft202012Validator(scenario_schema())
    validator.validate(scenario | {"faults": {"drop": {"uniform": [0, 1]}}, "perception": {"stand_in": True}})
    assert not validator.is_valid(scenario | {"max_ticks": "many"})
    assert not validator.is_valid({key: value for key, value in scenario.items() if key != "extends"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("parameters: {a: {unifrom: [0, 1]}}", "2:18: there is no distribution 'unifrom'. Did you mean 'uniform'?"),
        ("parameters: {a: {uniform: [2, 1]}}", "uniform takes [least, most]."),
        ("max_ticks: {integer: [1, 2.5]}", "integer takes [least, most], both whole."),
        ("max_ticks: {intger: [1, 2]}", "Did you mean 'integer'?"),
        ("max_ticks: {choice: []}", "choice takes"),
        ("parameters: {long: 9}\nmax_ticks: $lung", "3:12: $lung has no value here. Did you mean '$long'?"),
        ("parameters: {a: 3}\nworld: {clutter: $a}", "3:18: world.clutter must be less than or equal to 1, not '3'."),
        ("parameters: {a: 3}\nconstraints: [$a < 2]", "this is false with $a = 3."),
        ("parameters: {a: 3}\nconstraints: [$a + 2]", "a constraint must be true or false"),
        ("parameters: {a: {uniform: [0, 1]}}\nconstraints: [$a > 2]", "draws met the constraints"),
        ("perception: {model: {choice: [rescue]}}", "cannot come from a parameter"),
        ("rules: [{choice: [agent/search]}]", "cannot come from a parameter"),
        ("faults: {dorp: 0.1}", "faults has no key 'dorp'. Did you mean 'drop'?"),
        ("metrics: {ticks: {count: {goal: {}}}}", "there is already a metric"),
        ("metrics: {m: {max: label, of: {belief: {}}}}", "belief.label is text, and this needs a number."),
        ("metrics: {m: {max: probability}}", "a pattern under `of`"),
        ("scores: {s: $fund + 1}", "Did you mean '$found'?"),
        ("scores: {s: $found > 1}", "a score must be a number"),
        ("expect: [{metric: tick, at_most: 3}]", "there is no metric or score 'tick' here. Did you mean 'ticks'?"),
        ("expect: [{metric: ticks}]", "give a bound"),
        ("expect: [{eventually: {goal: {}}, until: {goal: {}}}]", "`until` does not go with `eventually`"),
        ("expect: [never: {world.found: {count: {atleast: 2}}}]", "Did you mean 'at_least'?"),
    ],
)
def test_a_mistake_gets_a_message_at_its_place(write, monkeypatch, text, message):
    monkeypatch.setattr("exgate.scenarios.files.parameters.MOST_TRIES", 20)
    with pytest.raises(InputError) as caught:
        load_scenario(write(f"extends: rescue\n{text}"))
    assert message in str(caught.value)
    assert str(caught.value).startswith("trial.yaml:")


def test_a_scenario_cannot_extend_itself_or_nothing(write):
    write("extends: trial.yaml", "other.yaml")
    for base, message in (("other.yaml", "cannot extend itself"), ("rescu", "Did you mean 'rescue'?")):
        with pytest.raises(InputError, match=message):
            load_scenario(write(f"extends: {base}"))
