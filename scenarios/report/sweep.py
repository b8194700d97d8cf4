"""What the page shows of a sweep, as JSON data. The sweep's own plots and wording supply every figure."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from exgate.agent.trace.reading import read_trace
from exgate.agent.trace.records import Record
from exgate.errors import InputError, Location
from exgate.scenarios.progress import Progress
from exgate.scenarios.report.frames import MOST_BYTES
from exgate.scenarios.report.run import run_data
from exgate.scenarios.sweeps.folder import SUMMARY_FILE, read_summary
from exgate.scenarios.sweeps.results.plots import AXIS, panels
from exgate.symbolic.language.loader import Plugins

MOST_RUNS = 20


def sweep_views(folder: Path, functions: Plugins, progress: Progress) -> list[Record]:
    """The sweep, and then those of its worst runs that have a trace."""
    summary, functions = read_summary(folder), list(functions)
    try:
        sweep = _sweep(summary)
        traces = [worst["trace"] and folder / worst["trace"] for worst in summary["worst"]]
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        message = f"this summary is damaged ({type(error).__name__}: {error}). Run the sweep's command again."
        raise InputError(message, Location(str(folder / SUMMARY_FILE))) from None
    views = [sweep]
    for worst, trace in zip(sweep["worst"], traces, strict=True):
        if trace and len(views) <= MOST_RUNS and _has_ticks(trace):
            worst["view"] = len(views)
            run = run_data(trace, functions, progress=progress, frame_bytes=MOST_BYTES // min(len(traces), MOST_RUNS))
            views.append(run | {"variant": worst["variant"]})
    return views


def _has_ticks(trace: Path) -> bool:
    """A run may break before its first tick, and the traces may have been deleted to save room."""
    return trace.is_file() and any(record["kind"] == "tick" for record in read_trace(trace))


def _sweep(summary: Mapping[str, Any]) -> Record:
    variants = summary["variants"]
    return {
        "kind": "sweep",
        "title": summary["scenario"],
        "standIn": summary["stand_in"],
        "isSearch": summary["search"],
        "seeds": summary["seeds"],
        "runs": summary["runs"],
        "varied": list(summary["varied"]),
        "variants": [_variant(summary, variant) for variant in variants],
        "measures": [_measure(summary, name) for name in summary["measures"]],
        "worst": [
            {key: worst[key] for key in ("status", "tick", "cause", "command")}
            | {"seed": str(worst["seed"]), "variant": variants[worst["variant"]]["label"]}
            for worst in summary["worst"]
        ],
    }


def _variant(summary: Mapping[str, Any], variant: Mapping[str, Any]) -> Record:
    return {
        "values": [variant["values"][key] for key in summary["varied"]],
        "standIn": variant["stand_in"],
        "runs": variant["runs"],
        "passed": variant["passed"],
        "mishaps": [[status, count] for status, count in variant["statuses"].items() if count and status != "finished"],
        "failures": [[one["expectation"], one["failed"]] for one in variant["expectations"] if one["failed"]],
    }


def _measure(summary: Mapping[str, Any], name: str) -> Record:
    """Places are shares of the axis."""
    return {
        "title": summary["measures"][name]["title"],
        "panels": [
            {
                "heading": panel.heading,
                "ticks": [[place / AXIS, text] for place, text in panel.ticks],
                "marks": [
                    {
                        "label": mark.label,
                        "text": mark.text,
                        "isOpen": mark.is_open,
                        "places": [place / AXIS for place in mark.places],
                    }
                    for mark in panel.marks
                ],
            }
            for panel in panels(summary, name)
        ],
    }
