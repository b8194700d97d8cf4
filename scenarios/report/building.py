"""Makes the page for whatever a folder holds."""

from dataclasses import dataclass
from pathlib import Path

from exgate.collector import seldom_collecting
from exgate.errors import InputError, Location
from exgate.scenarios.progress import Progress, no_progress
from exgate.scenarios.report.page import check_target, render, save
from exgate.scenarios.report.run import run_data
from exgate.scenarios.sweeps.folder import is_sweep
from exgate.symbolic.language.loader import Plugins

FILE_NAME = "report.html"


@dataclass(frozen=True)
class Report:
    path: Path
    ticks: range | None
    """Those of a run that are shown. None for a sweep."""


@seldom_collecting()
def write_report(
    source: str | Path,
    out: str | Path | None = None,
    *,
    ticks: range | None = None,
    functions: Plugins = (),
    progress: Progress = no_progress,
) -> Report:
    """`source` is a sweep's folder, a run's folder or a trace. By default the page goes beside it."""
    source = Path(source)
    path = Path(out) if out else (source if source.is_dir() else source.parent) / FILE_NAME
    check_target(path)
    if is_sweep(source):
        if ticks is not None:
            raise InputError("--ticks is for one run, and this is a sweep.", Location(str(source)))
        from exgate.scenarios.report.sweep import sweep_views  # it loads Jinja

        views = sweep_views(source, functions, progress)
        save(render(f"{views[0]['title']} sweep", views), path)
        return Report(path, None)
    run = run_data(source, functions, ticks, progress)
    save(render(run["title"], [run]), path)
    return Report(path, range(run["first"], run["first"] + len(run["ticks"])))
