"""Checks a project's rules, their tests, and how they fit each scenario's model and world."""

from __future__ import annotations

import json
import os
from typing import NamedTuple

from exgate.agent.acting.go_to import DIRECTIONS
from exgate.agent.testing.script import Script, is_for_agent
from exgate.agent.testing.surroundings import AROUND_AN_AGENT
from exgate.errors import InputError
from exgate.perception.runtime.folder import CARD_FILE, find_model
from exgate.scenarios.authoring.project import File, Project, names_in
from exgate.scenarios.authoring.scenario_keys import unknown_keys
from exgate.scenarios.files.finding import model_source
from exgate.scenarios.worlds.vocabulary import Terms, terms_of
from exgate.symbolic.checks.findings import Finding
from exgate.symbolic.checks.lint import lint
from exgate.symbolic.checks.survey import SlotName, Surroundings, Vocabulary
from exgate.symbolic.language.document import Node, read_text
from exgate.symbolic.language.gathering import gathering
from exgate.symbolic.language.program import InitialFact, Program
from exgate.symbolic.testing.cases import read_case, refuse_percepts, repeated_names

_CATEGORY_SLOTS = (
    ("goal", "find"), ("cue", "category"), ("percept", "category"), ("percept", "cue"), ("belief", "category"),
    ("act", "category"), ("track", "category"),
)  # fmt: skip
_CLASS_SLOTS = (("percept", "label"), ("percept", "guess"), ("belief", "label"), ("track", "label"))


class Checked(NamedTuple):
    findings: list[Finding]
    files: int
    rules: int


def check(project: Project) -> Checked:
    """Every problem once, in the order of files and lines."""
    findings: dict[tuple[object, ...], Finding] = {}
    rules: set[tuple[str, int, int]] = set()
    done: set[str] = set()
    for root in project.roots():
        program, load_errors = project.load(root)
        errors, lints = list(load_errors), []
        if program:
            own = names_in(program, project.reach(root)) | {root.name: os.path.realpath(root.name)}
            fresh = {name: real for name, real in own.items() if real not in done}
            done.update(own.values())
            rules.update((own[r.where.file], *r.where[1:3]) for r in program.rules if r.where.file in own)
            samples = [fact for real in fresh.values() for fact in _check_tests(project.files[real], program, errors)]
            around = AROUND_AN_AGENT if is_for_agent(program) else Surroundings()
            if root.is_scenario:
                around = _around_a_scenario(root, program, errors)
            lints = lint(program, own if root.is_scenario else fresh, around, samples, is_whole=not load_errors)
        for finding in (*map(Finding.of, errors), *lints):
            findings.setdefault((os.path.realpath(finding.where.file), *finding.where[1:3], finding.message), finding)
    return Checked(sorted(findings.values(), key=lambda finding: finding.where), len(project.files), len(rules))


def _check_tests(file: File, program: Program, errors: list[InputError]) -> list[InitialFact]:
    """Returns the facts that the tests give."""
    given = []
    errors += repeated_names(file.items("tests"))
    for node in file.items("tests"):
        with gathering(errors):
            given += [one.fact for one in read_case(node, program).happenings if not one.removes]
        with gathering(errors):
            percepts = node.value["see"].items() if node.is_mapping and "see" in node.value else []
            Script(percepts, program) if is_for_agent(program) else refuse_percepts(percepts)
    return given


def _around_a_scenario(scenario: File, program: Program, errors: list[InputError]) -> Surroundings:
    errors += next(iter(scenario.keys.values())).document.errors
    errors += unknown_keys(scenario.keys)
    world = scenario.keys.get("world")
    kind = world.value.get("kind") if world and world.is_mapping else None
    terms = terms_of(kind and kind.value)
    facts, vocabularies, count = [], _of_the_world(terms), len(errors)
    added = [event.value["add"] for event in scenario.items("events") if event.is_mapping and "add" in event.value]
    for node in (*scenario.items("facts"), *added):
        with gathering(errors):
            facts.append(program.read_fact(node))
    is_closed = len(errors) == count and terms.actions is not None
    perception = scenario.keys.get("perception")
    if perception and perception.is_mapping and "model" in perception.value:
        with gathering(errors):
            vocabularies |= _of_the_model(perception.value["model"])
    elif perception or terms.needs_perception:
        where = (perception or scenario.keys["rules"]).key_where
        errors.append(InputError("a scenario needs `perception: {model: NAME}`.", where))
    supplied = (*AROUND_AN_AGENT.supplied, *terms.supplied)
    return AROUND_AN_AGENT._replace(is_closed=is_closed, supplied=supplied, facts=facts, vocabularies=vocabularies)


def _of_the_world(terms: Terms) -> dict[SlotName, Vocabulary]:
    if terms.actions is None:
        return {}
    actions = Vocabulary("the world has no action", terms.actions)
    directions = Vocabulary("the world has no direction", DIRECTIONS)
    return {("act", "name"): actions, ("result", "name"): actions, ("act", "direction"): directions}


def _of_the_model(node: Node) -> dict[SlotName, Vocabulary]:
    """Only the names are read from the model's card, which needs none of the libraries that running it does."""
    try:
        card = json.loads(read_text(find_model(model_source(node)) / CARD_FILE))
        members = {str(category): list(names) for category, names in card["categories"].items()}
        classes = [str(name) for name in card["classes"] if name != card.get("background")]
    except InputError as error:
        raise node.error(str(error)) from None
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise node.error(f"this model's {CARD_FILE} is damaged. Restore it or fit again.") from None
    is_class = {name: f" That is a class: its category is '{own}'." for own, names in members.items() for name in names}
    is_category = {own: f" That is a category: write `category: {own}`." for own in members}
    return {
        **dict.fromkeys(_CATEGORY_SLOTS, Vocabulary("the model has no category", members, is_class)),
        **dict.fromkeys(_CLASS_SLOTS, Vocabulary("the model has no class", classes, is_category)),
        ("act", "label"): Vocabulary("the model has no class or category", [*classes, *members]),
    }
