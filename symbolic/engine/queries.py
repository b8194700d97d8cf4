"""Answers a named query. Its arguments are a row in a scratch table for as long as the call lasts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from exgate.errors import InputError, RunError
from exgate.symbolic.compiler.clauses import Scan, identities
from exgate.symbolic.compiler.planning import plan
from exgate.symbolic.engine.events import OUTSIDE
from exgate.symbolic.engine.joins import compile_search
from exgate.symbolic.engine.network import Network
from exgate.symbolic.language import program as ir

Search = Callable[..., list[tuple[Any, ...]]]


def answer(
    network: Network, query: ir.Query, given: dict[str, Any], searches: dict[str, Search]
) -> list[dict[str, Any]]:
    try:
        values = query.given.accept(given)
    except ValueError as error:
        raise InputError(str(error)) from None
    body = network.lowered.queries[query.name]
    arguments, order = body[0], identities(body)
    assert isinstance(arguments, Scan)
    bound = ir.bound_by(query.when)
    names = list(dict.fromkeys([*query.given.slots, *bound]))
    if query.name not in searches:
        steps = plan(body, [arguments.identity])
        searches[query.name] = compile_search(
            network, query.name, body, steps, [arguments.identity], order + names, most=network.max_facts
        )

    table = network.tables[arguments.source]
    identity = table.add(values, (OUTSIDE, None))[0]
    try:
        network.settle()
        found = sorted(searches[query.name](identity))
        network.settle()  # raises if an expression failed
    except OverflowError:
        message = f"the query '{query.name}' has over {network.max_facts:,} matches. Join its patterns by a variable."
        raise RunError(message, query.where) from None
    finally:
        table.remove(identity, (OUTSIDE, None))

    answers = [dict(zip(names, match[len(order) :], strict=True)) for match in found]
    for pattern in ir.walk(query.when):
        if isinstance(pattern, ir.Pattern) and pattern.fact and bound.get(pattern.fact.name) is pattern.fact:
            facts = network.tables[pattern.type]
            for bindings in answers:
                bindings[pattern.fact.name] = facts.fact_class._of(facts.by_id[bindings[pattern.fact.name]])
    return answers
