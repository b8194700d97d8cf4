"""Explains a difference between two runs: why it came about in one, and why not in the other."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from exgate.agent.explain.explainer import AgentExplainer
from exgate.agent.explain.sources import explain_trace
from exgate.agent.trace.stretch import Step
from exgate.errors import InputError
from exgate.scenarios.replay.aspects import Item, changes, lacking
from exgate.symbolic import Changed, Fact, Fired
from exgate.symbolic.engine.events import FIRED
from exgate.symbolic.explain.reasons import Reason
from exgate.symbolic.language.loader import Plugins


def explain_difference(
    paths: Sequence[str | Path], steps: tuple[Step, Step], only: Sequence[list[Item]], functions: Plugins, depth: int
) -> dict[str, list[Reason]]:
    """`only` holds what each run alone has. The subject is the first firing of this tick that one run alone had.

    When they had the same firings, it is the first fact, cue or act that one run alone has.
    """
    tick = steps[0].record["tick"]
    firings = [fired for pair in (steps, steps[::-1]) if (fired := _own_firing(*pair))]
    items = [next((item for item in own if item.source is not None), None) for own in only]
    if not firings and not any(items):
        return {}
    explainers = [explain_trace(path, depth, functions, tick) for path in paths]
    if firings:
        answers = [[_about_firing(explainer, tick, fired) for fired in firings] for explainer in explainers]
    else:
        facts = [item and _fact(item, explainer, tick) for item, explainer in zip(items, explainers, strict=True)]
        asked = [facts[0] or facts[1], facts[1] or facts[0]]
        answers = [[_about_fact(one, tick, *fact)] for one, fact in zip(explainers, asked, strict=True) if fact]
    return {side: [_pruned(one, depth) for one in own] for side, own in zip("ab", answers, strict=True)}


def _names(fired: Fired) -> dict[str, str]:
    """Names tell which thing a firing was about. Numbers, such as beliefs, may differ a little for the same thing."""
    return {variable: value for variable, value in fired.bindings.items() if isinstance(value, str)}


def _own_firing(step: Step, other: Step) -> Fired | None:
    """It must have changed what the other run left alone, so a rule that was only renamed is passed over."""
    spare = Counter((one.rule, *_names(one).items()) for one in other.events if isinstance(one, Fired))
    theirs = changes(other.events, other.program, step.program)
    for index, fired in enumerate(step.events):
        if isinstance(fired, Fired):
            spare[key := (fired.rule, *_names(fired).items())] -= 1
            if spare[key] < 0:
                after = takewhile(lambda one: not isinstance(one, Fired), islice(step.events, index + 1, None))
                effects = [one for one in after if isinstance(one, Changed) and one.cause == FIRED]
                if not effects or lacking(changes(effects, step.program, other.program), theirs):
                    return fired
    return None


def _about_firing(explainer: AgentExplainer, tick: int, fired: Fired) -> Reason:
    rule = next((rule for rule in explainer.program.rules if rule.name == fired.rule), None)
    return explainer.why_for(rule, tick, _names(fired)) if rule else Reason(f"there is no rule {fired.rule}")


def _fact(item: Item, explainer: AgentExplainer, tick: int) -> tuple[str, dict[str, Any]]:
    if isinstance(item.source, Fact):
        return item.source._type, item.values
    fact = next(one.fact for one in explainer.proposals(tick) if one.fact._id == item.source)
    return fact._type, {
        slot: value for slot, value in fact._asdict().items() if value not in (None, ()) and slot != "priority"
    }


def _about_fact(explainer: AgentExplainer, tick: int, kind: str, slots: dict[str, Any]) -> Reason:
    try:
        return explainer.why(kind, tick, **slots)
    except InputError:
        return Reason(f"these rules have no such {kind}")


def _pruned(reason: Reason, levels: int) -> Reason:
    """A "why not" can name every rule that might have helped, which is too much for a comparison."""
    leads_in = not (reason.fact or reason.where or reason.note)  # as in "it is blocked by"
    because = reason.because if levels > 1 or (levels == 1 and leads_in) else ()
    return replace(reason, because=tuple(_pruned(one, levels - 1) for one in because))
