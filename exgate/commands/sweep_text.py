"""A sweep's summary, as `sweep` prints it."""

from collections.abc import Iterator, Mapping
from typing import Any

from exgate.scenarios.sweeps.results.wording import shown, variant_label

FAILURES_SHOWN = 3


def sweep_text(summary: Mapping[str, Any]) -> str:
    return "\n".join(_account(summary))


def _account(summary: Mapping[str, Any]) -> Iterator[str]:
    variants, first, count = summary["variants"], summary["seeds"]["first"], summary["seeds"]["count"]
    passed = sum(variant["passed"] for variant in variants)
    broken = {kind: sum(variant["statuses"][kind] for variant in variants) for kind in ("error", "crashed", "hung")}
    troubles = "".join(
        f", {number:,} {kind.replace('error', 'had an error')}" for kind, number in broken.items() if number
    )
    title = f"{summary['scenario']}, seeds {first} to {first + count - 1}"
    yield f"{title}: {passed:,} of {summary['runs']:,} runs passed{troubles}"
    if summary["stand_in"]:
        yield "Perception was a stand-in, sampled from the model's answers in other worlds."
    if summary["search"]:
        yield f"The search found {'no failure' if passed == summary['runs'] else 'a failure'}."
    else:
        yield from _tables(summary)
    for row in summary["worst"][:FAILURES_SHOWN]:
        if row["tick"] is not None or row["status"] != "finished":
            yield f"\n{row['status'].replace('finished', 'fail').upper()} {row['cause']}\n  {row['command']}"
    yield ""


def _tables(summary: Mapping[str, Any]) -> Iterator[str]:
    """For each measure, a line for each variant, with its paired difference for each varied key."""
    gaps = {(one["variant"], one["key"]): one["differences"] for one in summary["comparisons"]}
    keys = {key: values[0] for key, values in summary["varied"].items() if len(values) > 1}
    rows = [
        [", ".join(summary["varied"]), "With its 95% interval", *(f"Less {key}={one}" for key, one in keys.items())]
    ]
    for name, measure in summary["measures"].items():
        rows += [[measure["title"]]] if summary["varied"] else []
        for index, variant in enumerate(summary["variants"]):
            label = f"  {variant_label(summary, index)}" if summary["varied"] else measure["title"]
            paired = [gaps.get((index, key)) for key in keys]
            differences = [shown(one[name], measure["is_rate"], is_difference=True) if one else "" for one in paired]
            rows.append([label, shown(variant["measures"][name], measure["is_rate"]), *differences])
    widths = [max(map(len, column)) for column in zip(*(row for row in rows if len(row) > 1), strict=True)]
    yield ""
    yield from ("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
