import json

from exgate.scenarios import scenario_schema
from exgate.scenarios.authoring.project import SCENARIO_KEYS
from exgate.scenarios.authoring.scenario_keys import SECTION_KEYS, TOP_KEYS, WORLD_KEYS
from exgate.symbolic.language.sources import FILE_KEYS


def sections_in(part, definitions):
    """The keys of each section that a part of the schema refers to."""
    referred = [section for name, section in definitions.items() if f'"#/$defs/{name}"' in json.dumps(part)]
    return [section["properties"] for section in referred if "properties" in section]


def test_the_tables_hold_the_keys_of_the_scenario_format():
    schema = scenario_schema()
    keys = {key: sections_in(part, schema["$defs"]) for key, part in schema["properties"].items() if key[-1] != "+"}
    assert list(keys) == TOP_KEYS
    assert {world["kind"]["const"]: list(world) for world in keys.pop("world")} == WORLD_KEYS
    assert {key: list(sections[0]) for key, sections in keys.items() if sections} == SECTION_KEYS
    assert set(TOP_KEYS) - set(FILE_KEYS) >= SCENARIO_KEYS


def test_check_names_each_misspelt_key_of_a_scenario(exgate, write):
    write("s.yaml", """
        world: {kind: rubble, cluter: 1}
        perception: {model: rescue, atention: none}
        rules: [agent/search]
        facts: [goal: {find: person}]
        max_tick: 3
        metrics: {looks: {cuont: {cue: {}}}}
        expect: [evenually: {world.found: {}}]
    """)  # fmt: skip
    write("t.yaml", "extends: rescue\nworld: {kind: ruble}")
    findings = json.loads(exgate("rules", "check", "--json").out)["findings"]
    hints = [(finding["line"], finding["message"].rpartition(" ")[2].strip("'?")) for finding in findings]
    assert hints == [(1, "clutter"), (2, "attention"), (5, "max_ticks"), (6, "count"), (7, "eventually"), (2, "rubble")]
