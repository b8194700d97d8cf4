"""`results.csv`: a row for each run."""

import csv
import json
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, TextIO

from exgate.scenarios.running.outcome import Outcome
from exgate.scenarios.sweeps.folder import writing
from exgate.scenarios.sweeps.plan import Plan, Row
from exgate.symbolic.language.document import NUMBER

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


class Table:
    def __init__(self, plan: Plan, path: Path) -> None:
        self._plan, self._path = plan, path
        scenarios = [variant.scenario for variant in plan.variants]
        groups: dict[str, list[str]] = {
            "parameters": [key for scenario in scenarios for key in scenario.draw.values],
            "metrics": [name for scenario in scenarios for name in scenario.script.metrics],
            "scores": [name for scenario in scenarios for name in scenario.script.scores],
        }
        self._columns: list[tuple[str, str | None]] = [
            (name, inner)
            for name in ("status", *(field.name for field in fields(Outcome)), "error", "trace")
            for inner in dict.fromkeys(groups.get(name, [None]))
            if name != "seed"
        ]

    def write(self, rows: Iterable[Row], traces: Mapping[tuple[int, int], str] | None = None) -> None:
        with writing(self._path) as file:
            csv.writer(file).writerow(
                map(_cell, ["seed", *self._plan.varied, *(_heading(*one) for one in self._columns)])
            )
            self._write_rows(
                file, ({**row, "trace": (traces or {}).get((row["variant"], row["seed"]))} for row in rows)
            )

    def append(self, rows: Iterable[Row]) -> None:
        """For a look at a sweep under way. The journal is what counts, and the table is written afresh from it."""
        with self._path.open("a", encoding="utf-8", newline="") as file:
            self._write_rows(file, rows)

    def _write_rows(self, file: TextIO, rows: Iterable[Row]) -> None:
        writer = csv.writer(file)
        for row in rows:
            values = (row.get(name, {}).get(inner) if inner else row.get(name) for name, inner in self._columns)
            writer.writerow(map(_cell, [row["seed"], *self._plan.variants[row["variant"]].values.values(), *values]))


def _heading(name: str, inner: str | None) -> str:
    if inner is None:
        return name
    return f"drawn.{inner.removeprefix('parameters.')}" if name == "parameters" else f"{name}.{inner}"


def _cell(value: Any) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value, ensure_ascii=False)
    return f"'{value}" if value.lstrip(" ").startswith(_FORMULA_STARTS) and not NUMBER.fullmatch(value) else value
