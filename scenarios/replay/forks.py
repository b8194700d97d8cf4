"""Explains a difference between two runs: why it came about in one, and why not in the other."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from exgate.agent.explain.explainer import AgentExplainer
from exgate.agent.explain.sources import explain_trace
from exgate.agent.trace.stretch import Plugins, Step
from exgate.errors import InputError
from exgate.scenarios.replay.aspects import Item, changes, lacking
from exgate.symbolic import Changed, Fact, Fired
from exgate.symbolic.engine.events import FIRED
from exgate.symbolic.explain.reasons import Reason


class Question(NamedTuple):
    subject: str
    slots: dict[str, Any]


def explain_difference(
    paths: Sequence[str | Path], steps: tuple[Step, Step], only: Sequence[list[Item]], functions: Plugins, depth: int
) -> dict[str, list[Reason]]:
    """`only` holds what each run alone has. The subject is the first rule that fired in one run alone in this tick.

    When the same rules fired, it is the first fact, cue or act that one run alone has.
    """
    items = [next((item for item in own if item.source is not None), None) for own in only]
    tick = steps[0].record["tick"]
    explainers = [explain_trace(path, depth, functions, tick) for path in paths]
    questions = [Question(rule, {}) for pair in (steps, steps[::-1]) if (rule := _own_rule(*pair))]
    questions = questions or [_about(item, own, tick) for item, own in zip(items, explainers, strict=True) if item]
    why = {}
    for side, explainer in zip("ab", explainers, strict=True):
        answers = [_pruned(_answer(explainer, tick, question), depth) for question in questions]
        why[side] = list({str(answer): answer for answer in answers}.values())
    return why if questions else {}


def _own_rule(step: Step, other: Step) -> str | None:
    """It must have changed what the other run left alone, so a rule that was only renamed is passed over."""
    own, others = (Counter(one.rule for one in run.events if isinstance(one, Fired)) for run in (step, other))
    theirs = changes(other.events, other.program, step.program)
    for rule in own - others:
        effects = [one for one in step.events if isinstance(one, Changed) and (one.cause, one.rule) == (FIRED, rule)]
        if not effects or lacking(changes(effects, step.program, other.program), theirs):
            return rule
    return None


def _about(item: Item, explainer: AgentExplainer, tick: int) -> Question:
    if isinstance(item.source, Fact):
        return Question(item.source._type, item.values)
    fact = next(one.fact for one in explainer.proposals(tick) if one.fact._id == item.source)
    slots = {slot: value for slot, value in fact._asdict().items() if value not in (None, ()) and slot != "priority"}
    return Question(fact._type, slots)


def _answer(explainer: AgentExplainer, tick: int, question: Question) -> Reason:
    try:
        return explainer.why(question.subject, tick, **question.slots)
    except InputError:
        return Reason(
            f"these rules have no such {question.subject}"
            if question.slots
            else f"these rules have no {question.subject}"
        )


def _pruned(reason: Reason, levels: int) -> Reason:
    """A "why not" can name every rule that might have helped, which is too much for a comparison."""
    return replace(reason, because=tuple(_pruned(one, levels - 1) for one in reason.because) if levels > 1 else ())
