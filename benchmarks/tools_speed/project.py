"""Writes a seeded project of 200 rules for an inspection robot, with a scenario and a test for each rule.

Rules draw their conditions, slots and actions at random, so that few of them share generated code.
"""

import random
from pathlib import Path

TOPICS = ("door", "valve", "crate", "sensor", "pump", "lift", "vent", "cable", "tank", "lamp")
RULES_A_TOPIC = 20
LABELS = {"person": "lying_person", "hazard": "fire", "animal": "dog", "vehicle": "truck"}
HEADER = "include: [agent, types.yaml]\n"
TYPES = """types:
  zone: {place: str, risk: {type: float, default: 0}, floor: {type: int, default: 0}}
  permit: {place: str, holder: str}
  notice: {topic: str, about: str, level: {type: int, default: 1}}
"""
SCENARIO = """world: {{kind: rubble}}
perception: {{model: rescue}}
rules: [agent/search, {files}, agent/finish]
facts:
  - goal: {{find: person}}
  - zone: {{place: x1y1}}
  - zone: {{place: x2y1}}
  - permit: {{place: x1y1, holder: robot}}
"""


def types_of(topic: str) -> str:
    return (
        f"  {topic}: {{id: str, place: str, job: str, load: {{type: float, default: 0}},"
        f" age: {{type: int, default: 0}}, owner: {{type: str, default: robot}}}}\n"
        f"  {topic}_reading: {{of: str, value: float}}\n"
        f"  {topic}_note: {{of: str, kind: str}}\n"
    )


def rule_and_test(topic: str, number: int, draw: random.Random) -> tuple[str, str]:
    name, job = f"{topic}-job-{number}", f"job{number}"
    when = [f"{topic}: {{id: $id, place: $place, job: {job}SLOTS}}"]
    given = [f"{topic}: {{id: a, place: hall, job: {job}, load: 5, age: 9}}"]
    slots, see, ticks, category = "", [], 1, draw.choice(list(LABELS))
    parts = ("percept", "load", "age", "zone", "goal", "reading", "count", "best", "any", "mean", "held", "permit")
    for part in draw.sample(parts, draw.randint(1, 3)):
        match part:
            case "percept":
                when.append(f"percept: {{status: seen, category: {category}, place: $place, confidence: $p}}")
                when.append(f"test: $p >= 0.{draw.randint(5, 8)}")
                given.append("pose: {place: hall}")
                see.append(f"{{category: {category}, label: {LABELS[category]}, confidence: 0.9}}")
            case "load" | "age":
                slots += f", {part}: ${part}"
                when.append("test: " + draw.choice(["$x > 2", "1 < $x <= 20", "$x * 2 >= 3"]).replace("x", part))
            case "zone":
                when += ["zone: {place: $place, risk: $risk}", f"test: $risk < {draw.randint(2, 9)}"]
                given.append("zone: {place: hall, risk: 1}")
            case "goal":
                when += ["active: {goal: $goal}", f"goal: {{id: $goal, find: {category}}}"]
                given.append(f"goal: {{find: {category}}}")
            case "reading":
                when += [f"{topic}_reading: {{of: $id, value: $value}}", "test: abs($value - 3) > 0.5"]
                given.append(f"{topic}_reading: {{of: a, value: 7}}")
            case "count":
                when += [f"count: {{{topic}: {{place: $place}}}}\n        as: $here", "test: $here < 4"]
            case "best":
                when.append(f"best: {{{topic}_reading: {{of: $id, value: $top}}}}\n        by: $top")
                given.append(f"{topic}_reading: {{of: a, value: 8}}")
            case "mean":
                when.append(f"mean: $v\n        over: {{{topic}_reading: {{of: $id, value: $v}}}}\n        as: $usual")
                when.append("test: $usual > 1")
                given.append(f"{topic}_reading: {{of: a, value: 6}}")
            case "any":
                when.append("any: [zone: {place: $place, floor: 0}, permit: {place: $place}]")
                given.append("permit: {place: hall, holder: robot}")
            case "permit":
                when.append("exists: {permit: {place: $place, holder: robot}}")
                given.append("permit: {place: hall, holder: robot}")
            case "held":
                when.append(f"held: {{{topic}: {{id: $id, owner: robot}}}}\n        for: 2")
                ticks = 3
    when[0] = when[0].replace("SLOTS", slots)
    match draw.choice(("derive", "act", "change", "notice")):
        case "derive":
            then = [f"derive: {{notice: {{topic: {job}, about: $id + $place}}}}"]
            expect = f"notice: {{topic: {job}}}"
        case "change":
            when[0] += "\n        as: $it"
            then = ["change: {$it: {job: done}}", f"add: {{{topic}_reading: {{of: $id + $place, value: 0}}}}"]
            expect = f"{topic}: {{job: done}}"
        case kind:
            when.append(f"not: {{{topic}_note: {{of: $id, kind: {job}}}}}")
            made = "act: {name: report, place: $place}" if kind == "act" else "notice: {topic: due, about: $place}"
            then = [f"add: {{{topic}_note: {{of: $id, kind: {job}}}}}", f"add: {{{made}}}"]
            expect = made.replace("$place", "hall")
    rule = f"  - name: {name}\n    priority: {draw.randint(0, 9)}\n{_listed('when', when)}{_listed('then', then)}"
    test = f"  - name: {name} works\n    ticks: {ticks}\n{_listed('given', given)}{_listed('see', see)}"
    return rule, test + _listed("expect", [expect])


def _listed(key: str, items: list[str]) -> str:
    return f"    {key}:\n" + "".join(f"      - {item}\n" for item in dict.fromkeys(items)) if items else ""


def write_project(folder: Path, files: int = len(TOPICS), tested: int = 1, seed: int = 0) -> None:
    """One rule in every `tested` has a test."""
    draw = random.Random(seed)
    pairs = [rule_and_test(topic, number, draw) for topic in TOPICS for number in range(RULES_A_TOPIC)]
    names, size = [f"part{number}.yaml" for number in range(files)], len(pairs) // files
    (folder / "types.yaml").write_text(TYPES + "".join(map(types_of, TOPICS)))
    facts = [
        *(f"{topic}: {{id: a, place: x1y1, job: job{job}}}" for topic in TOPICS for job in range(RULES_A_TOPIC)),
        *(f"{topic}_reading: {{of: {name}, value: 0}}" for topic in TOPICS for name in "ab"),
    ]
    (folder / "scenario.yaml").write_text(
        SCENARIO.format(files=", ".join(names)) + "".join(f"  - {one}\n" for one in facts)
    )
    for number, name in enumerate(names):
        rules, tests = zip(*pairs[number * size : (number + 1) * size], strict=True)
        (folder / name).write_text(f"{HEADER}rules:\n" + "\n".join(rules) + "\ntests:\n" + "\n".join(tests[::tested]))
