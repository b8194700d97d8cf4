"""Programs that both engines run. `start(engine)` loads facts untimed, and returns the step that is timed."""

import random
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Workload:
    name: str
    rules: str
    start: Callable
    results: tuple[str, ...]  # the types whose facts must agree
    steps: int = 1  # with one step, the work is repeated on fresh engines instead
    clips: str = ""  # written by hand where CLIPS lacks the construct; otherwise exported


AGENT_TYPES = """
types:
  percept: {category: str, label: str, confidence: float, place: int, tick: int}
  place: {id: int, zone: int, risk: int}
  zone: {id: int, priority: int}
  goal: {find: str, urgency: int}
  reported: {place: int, category: str}
  alert: {zone: int, category: str}
  act: {name: str, place: int, category: str}
rules:
"""
AGENT_RULES = """
  - name: report-{c}
    priority: 10
    when:
      - goal: {{find: {c}}}
      - percept: {{category: {c}, confidence: $p, place: $place}}
      - test: $p >= 0.8
      - not: {{reported: {{place: $place, category: {c}}}}}
    then:
      - add: {{reported: {{place: $place, category: {c}}}}}
      - add: {{act: {{name: report, place: $place, category: {c}}}}}
  - name: look-again-{c}
    when:
      - percept: {{category: {c}, confidence: $p, place: $place}}
      - test: $p > 0.5 and $p < 0.8
      - goal: {{find: {c}, urgency: $u}}
      - test: $u > 2
    then:
      - add: {{act: {{name: look, place: $place, category: {c}}}}}
  - name: alert-{c}
    when:
      - percept: {{category: {c}, confidence: $p, place: $place}}
      - place: {{id: $place, zone: $zone}}
      - zone: {{id: $zone, priority: $priority}}
      - test: $priority * $p > 5.0
    then:
      - derive: {{alert: {{zone: $zone, category: {c}}}}}
  - name: avoid-{c}
    priority: 20
    when:
      - percept: {{category: {c}, label: large, place: $place}}
      - place: {{id: $place, risk: $risk}}
      - test: $risk >= 7
    then:
      - add: {{act: {{name: avoid, place: $place, category: {c}}}}}
  - name: forget-{c}
    when:
      - percept: {{category: {c}, confidence: $p, place: $place}}
      - test: $p < 0.3
      - reported: {{place: $place, category: {c}}}
        as: $reported
    then:
      - remove: $reported
"""
IDLE_RULE = """
  - name: idle-{n}
    when:
      - percept: {{confidence: $p, place: $place}}
      - goal: {{find: other{n}}}
      - not: {{reported: {{place: $place, category: other{n}}}}}
    then:
      - add: {{act: {{name: idle, place: $place, category: other{n}}}}}
"""


def agent_tick(rules, facts, idle_rules=0, idle_facts=0, steps=10_000):
    """Each tick replaces 10 percepts, runs, and takes the acts out. Percepts fall on every category and place."""
    categories = [f"kind{n}" for n in range(rules // 5)]
    text = AGENT_TYPES + "".join(AGENT_RULES.format(c=category) for category in categories)
    text += "".join(IDLE_RULE.format(n=n) for n in range(idle_rules))

    def start(engine):
        chance = random.Random(0)
        zones = facts // 100
        places = facts - zones - len(categories)
        add_place = engine.adder("place")
        for zone in range(zones):
            engine.adder("zone")(id=zone, priority=chance.randrange(10))
        for place in range(places):
            add_place(id=place, zone=chance.randrange(zones), risk=chance.randrange(10))
        for place in range(places, places + idle_facts):
            add_place(id=place, zone=place % zones, risk=0)
        for category in categories:
            engine.adder("goal")(find=category, urgency=chance.randrange(10))
        engine.run()
        seen = []

        def prepare(tick):
            return [
                {
                    "category": chance.choice(categories),
                    "label": chance.choice(["small", "medium", "large"]),
                    "confidence": chance.random(),
                    "place": place,
                    "tick": tick,
                }
                for place in chance.sample(range(places), 10)
            ]

        def step(percepts):
            for fact in seen:
                engine.remove(fact)
            seen[:] = engine.add_each("percept", percepts)
            engine.run()
            acts = engine.facts("act")
            for act in acts:
                engine.remove(act)
            return len(acts)

        return prepare, step

    idle = f", {idle_rules:,} idle rules" * bool(idle_rules) + f", {idle_facts:,} idle facts" * bool(idle_facts)
    return Workload(f"Agent tick, {rules:,} rules, {facts:,} facts{idle}", text, start, ("reported", "alert"), steps)


LABELLING = """
types:
  corner: {junction: int, shape: str, arm: int, neighbour: int}
  catalogue: {shape: str, labelling: int, arm: int, label: str, reverse: str}
  outline: {junction: int, neighbour: int, label: str}
  option: {junction: int, labelling: int, neighbour: int, label: str, reverse: str}
  ruled-out: {junction: int, labelling: int}
rules:
  - name: propose
    priority: 3
    when:
      - corner: {junction: $j, shape: $shape, arm: $arm, neighbour: $n}
      - catalogue: {shape: $shape, arm: $arm, labelling: $l, label: $label, reverse: $reverse}
    then:
      - add: {option: {junction: $j, labelling: $l, neighbour: $n, label: $label, reverse: $reverse}}
  - name: drop
    priority: 2
    when:
      - ruled-out: {junction: $j, labelling: $l}
      - option: {junction: $j, labelling: $l}
        as: $option
    then:
      - remove: $option
  - name: against-the-outline
    priority: 1
    when:
      - outline: {junction: $j, neighbour: $n, label: $known}
      - option: {junction: $j, neighbour: $n, labelling: $l, label: $label}
      - test: $label != $known
    then:
      - add: {ruled-out: {junction: $j, labelling: $l}}
  - name: unsupported
    when:
      - option: {junction: $j, labelling: $l, neighbour: $n, reverse: $reverse}
      - not: {option: {junction: $n, neighbour: $j, label: $reverse}}
    then:
      - add: {ruled-out: {junction: $j, labelling: $l}}
"""
# Huffman and Clowes's junctions: convex +, concave -, and occluding edges that point in (i) or out (o).
JUNCTIONS = {
    "ell": ["oi", "io", "+o", "i+", "-i", "o-"],
    "arrow": ["i+o", "-+-", "+-+"],
    "fork": ["+++", "---", "oi-", "-oi", "i-o"],
}
REVERSE = {"+": "+", "-": "-", "i": "o", "o": "i"}


def line_labelling(cubes):
    """Waltz filtering of a drawing of cubes, from the outline's labels inwards. Loading the drawing is timed too."""

    def start(engine):
        def step(_):
            corner, catalogue, outline = map(engine.adder, ("corner", "catalogue", "outline"))
            for shape, labellings in JUNCTIONS.items():
                for number, labels in enumerate(labellings):
                    for arm, label in enumerate(labels):
                        catalogue(shape=shape, labelling=number, arm=arm, label=label, reverse=REVERSE[label])
            for first in range(0, 7 * cubes, 7):
                centre = first + 6
                for offset in range(6):
                    before, here, after = (first + (offset + shift) % 6 for shift in (-1, 0, 1))
                    shape, arms = ("ell", [before, after]) if offset % 2 else ("arrow", [before, centre, after])
                    for arm, neighbour in enumerate(arms):
                        corner(junction=here, shape=shape, arm=arm, neighbour=neighbour)
                    if offset % 3 == 0:
                        outline(junction=here, neighbour=after, label="o")
                for arm in range(3):
                    corner(junction=centre, shape="fork", arm=arm, neighbour=first + 2 * arm)
            engine.run()

        return int, step

    return Workload(f"Line labelling, {7 * cubes:,} junctions", LABELLING, start, ("option",))


CLOSURE = """
types:
  edge: {{start: int, end: int}}
  path: {{start: int, end: int}}
rules:
  - name: direct
    when: [edge: {{start: $a, end: $b}}]
    then: [{verb}: {{path: {{start: $a, end: $b}}}}]
  - name: onward
    when: [path: {{start: $a, end: $b}}, edge: {{start: $b, end: $c}}]
    then: [{verb}: {{path: {{start: $a, end: $c}}}}]
"""


def closure(graph, verb):
    chance = random.Random(0)
    edges = {
        "chain of 200": [(node, node + 1) for node in range(199)],
        "random graph of 150": [(chance.randrange(150), chance.randrange(150)) for _ in range(400)],
    }[graph]

    def start(engine):
        def step(_):
            add = engine.adder("edge")
            for a, b in edges:
                add(start=a, end=b)
            engine.run()

        return int, step

    return Workload(f"Transitive closure, {graph}, `{verb}`", CLOSURE.format(verb=verb), start, ("path",))


MODE = "      - mode: {name: audit}\n"
FLIP = """
types:
  mode: {{name: str}}
  order: {{id: int, customer: int, amount: int}}
  customer: {{id: int, region: int, limit: int}}
  region: {{id: int, margin: int}}
  flagged: {{order: int}}
rules:
  - name: over-the-limit
    when:
{first}      - order: {{id: $order, customer: $customer, amount: $amount}}
      - customer: {{id: $customer, region: $region, limit: $limit}}
      - region: {{id: $region, margin: $margin}}
      - test: $amount > $limit + $margin
{last}    then:
      - derive: {{flagged: {{order: $order}}}}
"""


def mode_flip(position, orders=20_000):
    """One order in 400 is over its limit. With the mode written last, CLIPS keeps the whole join: its best case."""

    def start(engine):
        chance = random.Random(0)
        order, customer, region, mode = map(engine.adder, ("order", "customer", "region", "mode"))
        for number in range(50):
            region(id=number, margin=chance.randrange(10))
        for number in range(orders // 10):
            customer(id=number, region=chance.randrange(50), limit=1000 + chance.randrange(10))
        for number in range(orders):
            amount = 2000 if number % 400 == 0 else chance.randrange(1000)
            order(id=number, customer=chance.randrange(orders // 10), amount=amount)
        held = [mode(name="audit")]
        engine.run()

        def step(_):
            for name in ("normal", "audit"):
                engine.remove(held.pop())
                held.append(mode(name=name))
                engine.run()

        return int, step

    text = FLIP.format(first=MODE * (position == "first"), last=MODE * (position == "last"))
    steps = 1000 if position == "last" else 100
    return Workload(f"Mode flip over {orders:,} orders, mode written {position}", text, start, ("flagged",), steps)


CHURN = """
types:
  reading: {id: int, zone: int, value: int}
  zone: {id: int}
  summary: {zone: int, count: int, total: int}
  peak: {zone: int, value: int}
  hot: {zone: int}
rules:
  - name: summarise
    when:
      - zone: {id: $zone}
      - count: {reading: {zone: $zone}}
        as: $count
      - sum: $value
        over: {reading: {zone: $zone, value: $value}}
        as: $total
    then:
      - derive: {summary: {zone: $zone, count: $count, total: $total}}
  - name: peak
    when:
      - zone: {id: $zone}
      - max: $value
        over: {reading: {zone: $zone, value: $value}}
        as: $peak
    then:
      - derive: {peak: {zone: $zone, value: $peak}}
  - name: hot
    when:
      - summary: {zone: $zone, count: $count, total: $total}
      - test: $total > 550 * $count
    then:
      - derive: {hot: {zone: $zone}}
"""
# CLIPS has no aggregates. Running totals that rules update are its quickest form of them.
CHURN_IN_CLIPS = """
(deftemplate reading (slot id) (slot zone) (slot value))
(deftemplate zone (slot id))
(deftemplate summary (slot zone) (slot count) (slot total))
(deftemplate peak (slot zone) (slot value))
(deftemplate hot (slot zone))
(deftemplate counted (slot id) (slot zone) (slot value))
(defrule open (zone (id ?z)) => (assert (summary (zone ?z) (count 0) (total 0))))
(defrule count-in
  (reading (id ?i) (zone ?z) (value ?v)) (not (counted (id ?i))) ?s <- (summary (zone ?z) (count ?n) (total ?t))
  => (assert (counted (id ?i) (zone ?z) (value ?v))) (modify ?s (count (+ ?n 1)) (total (+ ?t ?v))))
(defrule count-out
  ?c <- (counted (id ?i) (zone ?z) (value ?v)) (not (reading (id ?i))) ?s <- (summary (zone ?z) (count ?n) (total ?t))
  => (retract ?c) (modify ?s (count (- ?n 1)) (total (- ?t ?v))))
(defrule peak (logical (reading (zone ?z) (value ?v)) (not (reading (zone ?z) (value ?w&:(> ?w ?v)))))
  => (assert (peak (zone ?z) (value ?v))))
(defrule hot (declare (salience -1)) (logical (summary (zone ?z) (count ?n) (total ?t&:(> ?t (* 550 ?n)))))
  => (assert (hot (zone ?z))))
"""


def churn(zones=500, readings=10_000):
    """Each tick replaces 10 readings."""

    def start(engine):
        chance = random.Random(0)
        add = engine.adder("reading")
        for zone in range(zones):
            engine.adder("zone")(id=zone)
        live = [add(id=n, zone=chance.randrange(zones), value=chance.randrange(1000)) for n in range(readings)]
        engine.run()

        def prepare(tick):
            first = readings + 10 * tick
            return [
                (slot, {"id": first + n, "zone": chance.randrange(zones), "value": chance.randrange(1000)})
                for n, slot in enumerate(chance.sample(range(readings), 10))
            ]

        def step(changes):
            for slot, reading in changes:
                engine.remove(live[slot])
                live[slot] = add(**reading)
            engine.run()

        return prepare, step

    name = f"Aggregates under churn, {readings:,} facts in {zones} groups"
    return Workload(name, CHURN, start, ("summary", "peak", "hot"), 2000, CHURN_IN_CLIPS)
