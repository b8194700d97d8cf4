import subprocess
import sys

import jsonschema
import pytest
import yaml

from exgate.errors import InputError
from exgate.scenarios import load_scenario, scenario_schema
from exgate.scenarios.files.finding import built_in_scenarios, find_scenario


def problem(*arguments):
    with pytest.raises(InputError) as caught:
        load_scenario(*arguments)
    assert len(getattr(caught.value, "errors", [0])) == 1, str(caught.value)
    return str(caught.value).splitlines()[0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("max_tick: 5", "6:1: a scenario has no key 'max_tick'. Did you mean 'max_ticks'?"),
        ("max_ticks: soon", "6:12: max_ticks must be a whole number, not 'soon'."),
        ("max_ticks: 0", "6:12: max_ticks must be greater than or equal to 1, not '0'."),
        ("version: 2", "6:10: this scenario has version 2, newer than 1. Upgrade exgate."),
        ("facts: []", "6:1: the key 'facts' is also on line 4. Merge the two or drop one."),
        ("- goal: {find: persn}", "6:16: the model has no category 'persn'. Did you mean 'person'?"),
        ("- goal: {find: dog}", "6:16: the model has no category 'dog'. That is a class: cue 'animal'."),
        ("- goal: {fnd: person}", "6:10: goal has no slot 'fnd'. Did you mean 'find'?"),
        ("agent: {priors: 0.1}", "6:9: agent has no key 'priors'. Did you mean 'prior'?"),
        ("agent: {prior: 2}", "6:16: agent.prior must be less than 1, not '2'."),
        (
            "agent: {percept_lifetime: long}",
            "6:27: percept_lifetime must be ticks, or seconds such as 2.5s, not 'long'.",
        ),
        ("events: [{at: 3}]", "6:10: events.0: give exactly one of add, remove, faults."),
        ("events: [{add: {goal: {}}}]", "6:10: events.0: give exactly one of at, when."),
        ("events: [{at: 3, add: {goal: {find: cars}}}]", "6:37: the model has no category 'cars'."),
        ("expect: [nevr: {world.bump: {}}]", "6:10: expect.0 has no key 'nevr'. Did you mean 'never'?"),
        ("expect: [never: {world.bumb: {}}]", "Did you mean 'world.bump'?"),
        ("expect: [eventually: {world.found: {count: all}}]", "6:44: world.found.count must be a whole number"),
    ],
)
def test_a_mistake_in_the_file_gets_one_message_at_its_place(small, line, message):
    assert message in problem(small(line))


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("world.cluter=1", "--set:1:7: world has no key 'cluter'. Did you mean 'clutter'?"),
        ("wrld.clutter=1", "--set:1:1: a scenario has no key 'wrld'. Did you mean 'world'?"),
        ("world.clutter", "--set:1:1: write KEY=VALUE"),
        ("world.clutter=2", "--set:1:15: world.clutter must be less than or equal to 1, not '2'."),
        ("world.size=12", "world.size must be columns and rows"),
        ("world.size=[9]", "world.size must be columns and rows"),
        ("world.kind=ruble", "Did you mean 'rubble'?"),
        ("world.objects.persons=1", "--set:1:15: rubble has no category 'persons'. Did you mean 'person'?"),
        ("world.objects.person=99", "there is room for 13 piles, not 99"),
        ("world.target=hazard", "no goal finds it"),
        ("perception.attention=gate", "must be 'gated', 'masked' or 'none', not 'gate'."),
        ("perception.model=rescu", "--set:1:18: no model folder or shipped model 'rescu'. Did you mean 'rescue'?"),
        ("rules=[agent/serch]", "--set:1:8: there is no rule library 'agent/serch'. Did you mean 'agent/search'?"),
        ("rules=[gone.yaml]", "--set:1:8: gone.yaml: no such file."),
        ("rules=[agent/confirm: {report_abov: 1}]", "Did you mean 'report_above'?"),
        ("rules=[{name: a, then: halt}]", "Move the rule to a file"),
        ("facts.3.goal.find=animal", "--set:1:7: there is no item 3: this list has 1"),
        ("facts.gaol.find=animal", "Did you mean 'goal'?"),
        ("world.kind.deep=1", "'rubble' is a single value"),
    ],
)
def test_a_mistake_in_an_override_gets_one_message(small, setting, message):
    assert message in problem(small(), [setting])


def test_a_misspelt_required_key_and_a_missing_file_get_one_message_each(write):
    assert "Did you mean 'world'?" in problem(write("wold: {}\nperception: {model: rescue}\nrules: agent"))
    assert "Did you mean 'rescue'?" in problem("rescu")
    assert "this is a rule file" in problem(write("include: [agent]\nrules: []"))


def test_overrides_reach_keys_list_items_and_library_parameters(small):
    overrides = ["agent.prior=1e-2", "world.size=[5, 6]", "facts.goal.find=hazard", "facts.0.goal.count=2", "name=007"]
    scenario = load_scenario(small(), [*overrides, "rules.agent/confirm.least_looks=7"])
    settings = scenario.settings
    assert (settings.agent.prior, settings.world.size, settings.world.target) == (0.01, (5, 6), "hazard")
    assert (scenario.script.facts[0]["goal"]["count"], scenario.name) == (2, "007")
    assert '"least_looks": 7' in scenario.program.archive()["texts"]["<scenario>"]


def test_paths_start_from_the_file_or_from_the_working_folder(small, write):
    write("types: {beside: {}}", "mission/mine.yaml")
    write("types: {here: {}}", "mine.yaml")
    name = write("{world: {kind: rubble}, perception: {model: rescue}, rules: mine.yaml}", "mission/scenario.yaml")
    assert "beside" in load_scenario("mission").program.types
    assert "here" in load_scenario(name, ["rules=mine.yaml"]).program.types


def test_the_schema_takes_the_built_in_scenarios_and_refuses_mistakes():
    schema = scenario_schema()
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    assert {"lookout", "photo-search", "rescue"} <= set(built_in_scenarios())
    for name in built_in_scenarios():
        scenario = yaml.safe_load(find_scenario(name).read_text())
        validator.validate(scenario)
        mistakes = [{"max_tick": 1}, {"world": {"size": [4, 4]}}, {"agent": {"priors": 1}}, {"events": [{"at": 1}]}]
        assert [mistake for mistake in mistakes if validator.is_valid(scenario | mistake)] == []


def test_reading_a_scenario_loads_no_world_and_no_network():
    code = """if True:
        import sys
        from exgate.scenarios import load_scenario
        scenario = load_scenario("rescue")
        assert "hazard" in scenario.card.categories and scenario.program.rules
        print(sorted(sys.modules.keys() & {"numpy", "gymnasium", "onnxruntime", "PIL", "torch"}))
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
