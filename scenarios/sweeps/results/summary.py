"""`summary.json`: each variant's measures, and the paired comparisons."""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from exgate.scenarios.sweeps.plan import Plan, Row
from exgate.scenarios.sweeps.results import estimates
from exgate.scenarios.sweeps.results.estimates import Estimate, Values, as_json
from exgate.scenarios.sweeps.search import margin

STATUSES = ("finished", "error", "crashed", "hung")


class Measure(NamedTuple):
    title: str
    estimate: Callable[..., Estimate | None]
    columns: tuple[str, ...]


MEASURES = {
    "passed": Measure("Runs passed", estimates.rate, ("passed", "runs")),
    "hit_rate": Measure("Targets found", estimates.rate, ("found", "targets")),
    "false_report_rate": Measure("False reports", estimates.rate, ("false_reports", "reports")),
    "d_prime": Measure("d′", estimates.d_prime, ("found", "targets", "false_alarms", "lures")),  # noqa: RUF001
    "ticks": Measure("Ticks", estimates.mean, ("ticks",)),
    "ticks_per_find": Measure("Ticks for each target found", estimates.ratio, ("ticks", "found")),
    "reward": Measure("Reward", estimates.mean, ("reward",)),
}


def summarise(
    plan: Plan, rows: Iterable[Row], worst: Sequence[Row] = (), traces: Mapping[tuple[int, int], str] | None = None
) -> dict[str, Any]:
    measures = MEASURES | _own_measures(plan)
    samples = [_Sample(plan, measures) for _ in plan.variants]
    for row in rows:
        samples[row["variant"]].add(row)
    measures = {name: one for name, one in measures.items() if any(sample.estimate(one) for sample in samples)}
    # A search chooses its runs, so they are no sample from which to infer.
    unknown = {"low": None, "high": None} if plan.search else {}
    return {
        "scenario": plan.name,
        "stand_in": any(variant.stand_in for variant in plan.variants),
        "search": plan.search,
        "seeds": {"first": plan.seeds.start, "count": len(plan.seeds)},
        "runs": sum(sample.statuses.total() for sample in samples),
        "varied": plan.varied,
        "measures": {
            name: {"title": one.title, "is_rate": one.estimate is estimates.rate} for name, one in measures.items()
        },
        "variants": [
            {
                "label": variant.label,
                "values": variant.values,
                "stand_in": variant.stand_in,
                "runs": sample.statuses.total(),
                "passed": int(np.nansum(sample.columns["passed"])),
                "statuses": {status: sample.statuses[status] for status in STATUSES},
                "measures": {name: as_json(sample.estimate(one)) | unknown for name, one in measures.items()},
                "expectations": [
                    {"expectation": str(expectation), "failed": sample.failures[index]}
                    for index, expectation in enumerate(variant.scenario.script.expectations)
                ],
            }
            for variant, sample in zip(plan.variants, samples, strict=True)
        ],
        "comparisons": [] if plan.search else list(_comparisons(plan, samples, measures)),
        "worst": [
            {
                **{key: row[key] for key in ("variant", "seed", "status")},
                "tick": next((one["tick"] for one in _failed(row)), None),
                "cause": causes(row)[0] if not row["passed"] else "it passed",
                "command": plan.command(row),
                "trace": (traces or {}).get((row["variant"], row["seed"])),
            }
            for row in worst
        ],
    }


def worst_runs(rows: Iterable[Row], count: int) -> list[Row]:
    """Those that broke, then by failed expectations, by misses and false reports, and by nearness to failing."""

    def rank(row: Row) -> tuple[float, ...]:
        if row["status"] != "finished":
            return (-math.inf,)
        mistakes, nearest = row["targets"] - row["found"] + row["false_reports"], margin(row)
        return -len(_failed(row)), -mistakes, math.inf if nearest is None else nearest, row["reward"], -row["ticks"]

    return heapq.nsmallest(count, rows, rank)


def causes(row: Row) -> list[str]:
    """Why a run did not pass."""
    if row["status"] != "finished":
        return [row["error"]]
    return [f"{one['expectation']}: at tick {one['tick']}, {one['cause']}" for one in _failed(row)]


def _failed(row: Row) -> list[dict[str, Any]]:
    return [verdict for verdict in row.get("expectations", ()) if not verdict["passed"]]


def _own_measures(plan: Plan) -> dict[str, Measure]:
    return {
        f"{group}.{name}": Measure(name, estimates.mean, (f"{group}.{name}",))
        for group in ("metrics", "scores")
        for variant in plan.variants
        for name in getattr(variant.scenario.script, group)
    }


class _Sample:
    """One variant's numbers by seed. What a run does not give is NaN."""

    def __init__(self, plan: Plan, measures: Mapping[str, Measure]) -> None:
        self.columns = {name: np.full(len(plan.seeds), np.nan) for one in measures.values() for name in one.columns}
        self.statuses: Counter[str] = Counter()
        self.failures: Counter[int] = Counter()
        self._first = plan.seeds.start

    def add(self, row: Row) -> None:
        self.statuses[row["status"]] += 1
        self.failures.update(index for index, one in enumerate(row.get("expectations", ())) if not one["passed"])
        own = {
            f"{group}.{name}": value for group in ("metrics", "scores") for name, value in row.get(group, {}).items()
        }
        for name, value in {**row, **own, "runs": 1}.items():
            if name in self.columns and value is not None:
                self.columns[name][row["seed"] - self._first] = value

    def estimate(self, measure: Measure, partner: "_Sample | None" = None) -> Estimate | None:
        """On the seeds for which it has the numbers, and so has the partner."""
        needed: list[Values] = [one.columns[name] for one in (self, partner or self) for name in measure.columns]
        known = np.isfinite(needed).all(0)
        return measure.estimate(*(self.columns[name][known] for name in measure.columns))


def _comparisons(plan: Plan, samples: Sequence[_Sample], measures: Mapping[str, Measure]) -> Iterator[dict[str, Any]]:
    """Each variant against the one that differs only in having the first value of one key."""
    indices = {tuple(variant.values.values()): index for index, variant in enumerate(plan.variants)}
    for key, (first, *_) in plan.varied.items():
        for index, variant in enumerate(plan.variants):
            if (baseline := indices[tuple({**variant.values, key: first}.values())]) == index:
                continue
            differences, ratios = {}, {}
            for name, measure in measures.items():
                one = samples[index].estimate(measure, samples[baseline])
                other = samples[baseline].estimate(measure, samples[index])
                differences[name] = estimates.gap(one, other) if one and other else as_json(None)
                ratios[name] = estimates.quotient(one, other) if one and other else as_json(None)
            yield {"key": key, "variant": index, "baseline": baseline, "differences": differences, "ratios": ratios}
