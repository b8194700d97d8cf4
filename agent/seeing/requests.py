"""Turns the cues that won into calls of the eyes."""

from __future__ import annotations

from collections.abc import Sequence
from inspect import signature
from typing import Any

from exgate.agent.seeing.eyes import Call, Eyes, View
from exgate.errors import InputError
from exgate.symbolic import Fact

SEARCH_SLOTS = ("region", "budget", "balance", "count")
"""Those that `agent/scenes` adds to a cue."""


def search_options(cue: Fact) -> dict[str, Any]:
    """The slots that are set. A region is in the scene's coordinates."""
    options = {slot: value for slot in SEARCH_SLOTS if (value := getattr(cue, slot, None)) not in (None, ())}
    if "region" in options and len(options["region"]) != 4:
        raise InputError(f"a cue's region is [left, top, right, bottom], not {list(options['region'])}.")
    return options


def ask(eyes: Eyes, frame: Any, cues: Sequence[Fact], view: View) -> list[Call]:
    """Cues with the same options share a call. A cue of no category only counts when it is alone, or has options."""
    calls: dict[tuple[tuple[str, Any], ...], list[str]] = {} if cues else {(): []}
    for cue in cues:
        categories = calls.setdefault(tuple(search_options(cue).items()), [])
        categories += [] if cue.category is None else [cue.category]
    made = []
    for listed, categories in calls.items():
        options = {slot: view.in_frame(value) if slot == "region" else value for slot, value in listed}
        if options:
            _require_a_search(eyes, options)
        asked = categories if len(categories) > 1 else next(iter(categories), None)
        search = eyes.search(frame, cue=asked, **options) if hasattr(eyes, "search") else None
        percepts = search.percepts if search else eyes.see(frame, cue=asked, **options)
        made.append(Call(asked, options, tuple(percepts), search))
    return made


def _require_a_search(eyes: Eyes, options: dict[str, Any]) -> None:
    try:
        signature(eyes.see).bind_partial(**options)
    except TypeError:
        raise InputError(
            f"a cue sets {' and '.join(options)}, but these eyes do not search. Use `Searcher.load(model)`,"
            " or in a scenario `perception: {search: true}`."
        ) from None
