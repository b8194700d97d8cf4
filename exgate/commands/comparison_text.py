"""A comparison of two runs, as `diff` and `replay` print it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from textwrap import indent
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from exgate.scenarios.replay.comparison import Comparison, Difference

MOST_LINES = 8
LONGEST_SETTING = 100


def comparison_text(comparison: Comparison, names: tuple[str, str]) -> str:
    first, parting = comparison.first, comparison.parting
    if parting:
        verdict = f"They part in tick {parting.tick}: {parting.words}."
    elif first:
        verdict = f"They cue and act alike in all {comparison.ticks:,} ticks."
    else:
        verdict = f"They are the same in all {comparison.ticks:,} ticks."
    blocks = ["\n".join([verdict, *(_sides(parting, names) if parting else ())])]
    if setup := list(_setup(comparison, names)):
        blocks.append("\n".join([f"Setup, from {names[0]} to {names[1]}:", *setup]))
    if first and first is not parting:
        blocks.append(
            "\n".join([f"The first difference is in tick {first.tick}: {first.words}.", *_sides(first, names)])
        )
    if explained := next((one for one in (parting, first) if one and one.why), None):
        for name, reasons in zip(names, explained.why.values(), strict=True):
            trees = [indent(str(reason), "  ") for reason in reasons]
            blocks.append("\n".join([f"Why, in tick {explained.tick} of {name}:", *trees]))
    return "\n\n".join(blocks)


def comparison_json(comparison: Comparison) -> dict[str, Any]:
    def difference(one: Difference | None) -> dict[str, Any] | None:
        if one is None:
            return None
        why = {side: [reason.to_json() for reason in reasons] for side, reasons in one.why.items()}
        return {"tick": one.tick, "aspect": one.aspect, "a": one.a, "b": one.b, "why": why}

    return {
        "ticks": comparison.ticks,
        "settings": [asdict(setting) for setting in comparison.settings],
        "rules": [asdict(file) for file in comparison.rules],
        "first": difference(comparison.first),
        "parting": difference(comparison.parting),
    }


def _sides(difference: Difference, names: tuple[str, str]) -> Iterator[str]:
    width = max(map(len, names))
    for name, lines in zip(names, (difference.a, difference.b), strict=True):
        for number, line in enumerate(_few(lines) or ["(no such thing)"]):
            yield f"  {'' if number else name:<{width}}  {line}"


def _setup(comparison: Comparison, names: tuple[str, str]) -> Iterator[str]:
    def say(value: Any) -> str:
        text = value if isinstance(value, str) else json.dumps(value)
        return text if len(text) <= LONGEST_SETTING else f"{text[:LONGEST_SETTING]}..."

    yield from (
        f"  {line}" for line in _few([f"{one.key}: {say(one.a)} -> {say(one.b)}" for one in comparison.settings])
    )
    for side, name in zip("ab", names, strict=True):
        if only := [file.name for file in comparison.rules if file.only_in == side]:
            yield f"  only in {name}: {', '.join(only)}"
    for file in comparison.rules:
        if not file.only_in:
            yield f"  {file.name}:"
            yield from (f"    {line}" for line in _few(file.lines))


def _few(lines: Sequence[str]) -> list[str]:
    return [*lines[:MOST_LINES], *[f"... and {len(lines) - MOST_LINES} more"] * (len(lines) > MOST_LINES)]
