"""The oracle is the explainer itself, asked about one fact at a time."""

import pytest

from exgate.agent.explain.ledger import Ledger, Link
from exgate.agent.explain.sources import explain_trace
from exgate.symbolic.explain.causes import Causes
from tests.scenarios.replay.walker import RULES, Walker

# `calm` holds throughout, by one rule or the other. `most` keeps its value while its group grows.
SHIFTING = """
    include: [agent/search]
    types: {calm: {}, most: {x: float}}
    rules:
      - {name: calm-elsewhere, when: [not: {pose: {place: p2}}], then: [derive: {calm: {}}]}
      - {name: calm-there, when: [pose: {place: p2}], then: [derive: {calm: {}}]}
      - name: fewest-looks
        when: [{min: $looks, over: {belief: {looks: $looks}}, as: $least}]
        then: [derive: {most: {x: $least}}]
"""


def compare(mine, asked, theirs):
    """Unfolds the ledger as the page does, as far as the explainer's tree goes."""
    if isinstance(mine, Link):
        asked = asked if mine.position is None else mine.position
        reasons = mine.entry.reasons
        mine = next((reason for start, reason in reversed(reasons) if start <= asked), reasons[0][1])
    if theirs.text.endswith("(as above)") or theirs.note.endswith("as above"):
        assert mine.fact == theirs.fact
        return 1
    assert (mine.text, mine.note, mine.where) == (theirs.text, theirs.note, theirs.where)
    return 1 + sum(compare(one, asked, other) for one, other in zip(mine.because, theirs.because, strict=True))


@pytest.mark.parametrize(("text", "latency"), [(RULES, 1), (SHIFTING, 0)], ids=["search", "shifting"])
def test_every_fact_of_every_tick_unfolds_to_the_explainers_tree(tmp_path, text, latency):
    explainer = explain_trace(Walker(text, latency=latency).walk(14).save(tmp_path))
    history, ledger, compared = explainer.history, Ledger(explainer.history), 0
    for tick in range(1, 15):
        ledger.advance(explainer, tick)
    for tick in range(1, 15):
        end = history.span(tick).end
        alive = [entry for entry in ledger.entries if entry.born <= end < (entry.gone or end + 1)]
        kept = [fact for kind in explainer.program.types for fact in history.memory(end).find(kind, {})]
        assert {entry.fact for entry in alive} == set(kept)
        for entry in alive:
            theirs = Causes(explainer.program, history, explainer.intake).fact(entry.fact, end, 100)
            compared += compare(Link("", entry=entry), end, theirs)
    assert compared > 1000
