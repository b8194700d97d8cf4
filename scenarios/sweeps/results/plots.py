"""Draws one measure of a sweep as SVG: each variant with its interval, and below them the paired differences."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from exgate.scenarios.sweeps.results.markup import template
from exgate.scenarios.sweeps.results.wording import comparison_label, shown, variant_label

AXIS = 340  # pixels
LETTER = 7.2
LINE = 24
MOST_LETTERS = 70


class Mark(NamedTuple):
    label: str
    text: str
    places: list[float]
    """Along the axis: of the value, and of the interval's ends if it has any."""
    is_open: bool
    """A difference whose interval holds 0."""


class Panel(NamedTuple):
    heading: str
    marks: list[Mark]
    ticks: list[tuple[float, str]]


def panels(summary: Mapping[str, Any], name: str) -> list[Panel]:
    measure = summary["measures"][name]
    levels = [(variant_label(summary, index), one["measures"][name]) for index, one in enumerate(summary["variants"])]
    gaps = [(comparison_label(summary, one), one["differences"][name]) for one in summary["comparisons"]]
    drawn = [_panel(", ".join(summary["varied"]), levels, measure["is_rate"], is_difference=False)]
    if gaps:
        drawn.append(_panel("Paired differences", gaps, measure["is_rate"], is_difference=True))
    return drawn


def plot(summary: Mapping[str, Any], name: str) -> str:
    measure, drawn = summary["measures"][name], panels(summary, name)
    notes = [summary["scenario"], f"{summary['seeds']['count']:,} seeds"]
    notes.append("a search, so no intervals" if summary["search"] else "95% intervals")
    note = ", ".join(notes + ["perception stand-in"] * summary["stand_in"])
    marks = [mark for panel in drawn for mark in panel.marks]
    left = 40 + LETTER * max(len(mark.label) for mark in marks)
    width = max(left + AXIS + 40 + LETTER * max(len(mark.text) for mark in marks), 32 + LETTER * len(note))
    height = 60 + sum(LINE * len(panel.marks) + 56 for panel in drawn)
    layout = {"left": left, "width": width, "height": height, "axis": AXIS, "line": LINE}
    return template("plot.svg.jinja").render(title=measure["title"], note=note, panels=drawn, **layout)


def _panel(heading: str, rows: Sequence[tuple[str, Mapping[str, Any]]], is_rate: bool, *, is_difference: bool) -> Panel:
    scale = 100 if is_rate else 1
    numbers = [[one[key] * scale for key in ("value", "low", "high") if one[key] is not None] for _, one in rows]
    ticks = _ticks([number for row in numbers for number in row] + [0] * is_difference or [0])

    def place(number: float) -> float:
        return AXIS * (number - ticks[0]) / (ticks[-1] - ticks[0])

    marks = [
        Mark(
            label if len(label) <= MOST_LETTERS else f"{label[: MOST_LETTERS - 1]}…",
            shown(estimate, is_rate, is_difference=is_difference),
            [place(number) for number in row],
            is_difference and len(row) == 3 and row[1] <= 0 <= row[2],
        )
        for (label, estimate), row in zip(rows, numbers, strict=True)
    ]
    unit = "%" * (is_rate and not is_difference)
    return Panel(heading, marks, [(place(tick), f"{tick:g}{unit}") for tick in ticks])


def _ticks(numbers: Sequence[float]) -> list[float]:
    """Round values that span these."""
    low, high = min(numbers), max(numbers)
    span = high - low if high - low > 1e-5 * abs(high) else abs(high) or 1
    power = 10.0 ** math.floor(math.log10(span / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if span / (power * factor) <= 5)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [step * index for index in range(first - (first == last), last + 1 + (first == last))]
