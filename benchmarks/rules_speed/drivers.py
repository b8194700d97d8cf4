"""The two engines behind the few calls that the workloads make. Each call is the engine's own public one."""

import os
from functools import partial

import clips
from clips._clips import lib

from exgate.symbolic import Document, Engine, load_rules
from exgate.symbolic.clips import export_clips


def _release(fact):
    lib.ReleaseFact(fact._fact)


# clipspy 1.0.6 calls ReleaseFact with a wrong argument and hides the error, so CLIPS never frees a retracted fact and
# grows slower with each one. Mending that times CLIPS at its best.
if "STOCK_CLIPSPY" not in os.environ:
    clips.facts.Fact.__del__ = _release


class Exgate:
    name = "exgate"

    def __init__(self, workload):
        self.engine = Engine(load_rules(Document(workload.rules, "workload.yaml")))
        self.run = self.engine.run
        self.remove = self.engine.remove
        self.facts = self.engine.facts

    def adder(self, kind):
        return partial(self.engine.add, kind)

    def add_each(self, kind, facts):
        add = self.engine.add
        return [add(kind, **slots) for slots in facts]

    def contents(self, kind):
        return sorted(tuple(fact._asdict().values()) for fact in self.engine.facts(kind))


class Clips:
    name = "CLIPS"
    remove = staticmethod(clips.TemplateFact.retract)

    def __init__(self, workload):
        self.environment = clips.Environment()
        text = workload.clips or export_clips(load_rules(Document(workload.rules, "workload.yaml")))
        for construct in f"\n{text}".split("\n(")[1:]:
            self.environment.build(f"({construct}")
        self.environment.reset()
        self.run = self.environment.run
        self.templates = {template.name: template for template in self.environment.templates()}

    def adder(self, kind):
        return self.templates[kind].assert_fact

    def add_each(self, kind, facts):
        add = self.templates[kind].assert_fact
        return [add(**slots) for slots in facts]

    def facts(self, kind):
        return list(self.templates[kind].facts())

    def contents(self, kind):
        return sorted(tuple(value for _, value in fact) for fact in self.facts(kind))
