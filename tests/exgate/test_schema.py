import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from jsonschema.validators import validator_for

from exgate.symbolic import Document

ROOT = Path(__file__).parent.parent.parent
REFERENCE = (ROOT / "docs/rules.md").read_text(encoding="utf-8")
RULE_FILES = {
    **{path.name: path.read_text(encoding="utf-8") for path in (ROOT / "agent/rules").glob("*.yaml")},
    **dict(re.findall(r'```yaml title="(.+?)"\n(.*?)```', REFERENCE, re.DOTALL)),
}


def problems(schema, text):
    return [error.message for error in Draft7Validator(schema).iter_errors(Document(text, "test").root.data())]


def published(kind):
    return json.loads((ROOT / "docs/schemas" / f"{kind}.json").read_text())


@pytest.mark.parametrize("kind", ["rules", "scenario"])
def test_the_published_schema_is_valid_and_current(exgate, kind):
    schema = json.loads(exgate("schema", kind).out)
    validator_for(schema).check_schema(schema)
    assert schema == published(kind), f"run: exgate schema {kind} > docs/schemas/{kind}.json"


@pytest.mark.parametrize("name", RULE_FILES)
def test_working_rule_files_fit_the_schema(name):
    assert problems(published("rules"), RULE_FILES[name]) == []


@pytest.mark.parametrize(
    "text",
    [
        "rule: []",
        "types: {a: {x: string}}",
        "rules: [{name: r, when: [a], than: [halt]}]",
        "rules: [{name: r, then: [assert: {a: {}}]}]",
        "rules: [{name: r, when: [count: {a: {}}], then: [halt]}]",
        "rules: [{name: r, when: [not: [held: {a: {}}]], then: [halt]}]",
    ],
)
def test_misshapen_rule_files_do_not(text):
    assert problems(published("rules"), text)


def test_a_schema_with_types_knows_their_slots_and_choices(exgate):
    schema = json.loads(exgate("schema", "rules", "--types-of", "agent").out)
    rule = "rules: [{name: r, when: [percept: {%s}], then: [halt]}]"
    assert problems(schema, rule % "status: seen, confidence: $p") == []
    assert problems(schema, rule % "confidnce: $p")
    assert problems(schema, rule % "status: sean")
