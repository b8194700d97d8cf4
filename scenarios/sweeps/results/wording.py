"""A summary's estimates and comparisons in words."""

import math
from collections.abc import Mapping
from typing import Any


def shown(estimate: Mapping[str, Any], is_rate: bool, *, is_difference: bool = False) -> str:
    """As in `86.0% (82.5 to 89.2)`, with the digits that the interval's width warrants."""
    if estimate["value"] is None:
        return "none"
    scale = 100 if is_rate else 1
    value, *ends = (estimate[key] * scale for key in ("value", "low", "high") if estimate[key] is not None)
    width = (ends[1] - ends[0] if ends else 0) or abs(value) / 10 or 10
    form = f"{'+' * is_difference}z.{1 if is_rate else min(max(1 - math.floor(math.log10(width)), 0), 6)}f"
    unit = (" points" if is_difference else "%") if is_rate else ""
    return f"{value:{form}}{unit}" + (f" ({ends[0]:{form}} to {ends[1]:{form}})" if ends else "")


def variant_label(summary: Mapping[str, Any], index: int) -> str:
    """The values alone."""
    return ", ".join(summary["variants"][index]["values"].values()) or str(summary["scenario"])


def comparison_label(summary: Mapping[str, Any], comparison: Mapping[str, Any]) -> str:
    """As in `gated less none, 0.5`."""
    one, other = (summary["variants"][comparison[side]]["values"] for side in ("variant", "baseline"))
    return ", ".join(f"{one[key]} less {other[key]}" if key == comparison["key"] else one[key] for key in one)
