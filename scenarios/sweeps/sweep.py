"""Runs what a plan still lacks, and writes the results."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from exgate.agent.trace.records import FILE_NAME
from exgate.errors import InputError, require_extra
from exgate.scenarios.files.parameters import fill_in
from exgate.scenarios.progress import Progress, no_progress
from exgate.scenarios.sweeps import folder as layout
from exgate.scenarios.sweeps.folder import Journal, open_journal, write_json, writing
from exgate.scenarios.sweeps.plan import Plan, Row, Run
from exgate.scenarios.sweeps.results.junit import write_junit
from exgate.scenarios.sweeps.results.plots import plot
from exgate.scenarios.sweeps.results.summary import summarise, worst_runs
from exgate.scenarios.sweeps.results.table import Table
from exgate.scenarios.sweeps.search import rounds
from exgate.scenarios.sweeps.work.job import Job
from exgate.scenarios.sweeps.work.pool import Pool, local_pool

_TRACEABLE = ("finished", "error")  # the others take their process down


def run_sweep(
    plan: Plan,
    out: str | os.PathLike[str],
    *,
    workers: int | None = None,
    cluster: str | None = None,
    timeout: float = 60,
    traces: int = 5,
    progress: Progress = no_progress,
) -> dict[str, Any]:
    """Returns the summary. Runs that `out` already holds are not made again.

    Args:
        workers: How many processes run at once. By default, one for each core, or for each thread of the cluster.
        cluster: The address of a dask.distributed scheduler.
        timeout: The seconds that one tick may take before its run counts as hung.
        traces: How many of the worst runs keep a trace.
    """
    if plan.search and not any(variant.scenario.script.expectations for variant in plan.variants):
        raise InputError("a search needs an expectation to break. Add one under `expect`.")
    if not 0 < timeout <= 10**6:
        raise InputError(f"the timeout is above 0 and at most a million seconds, not {timeout:g}.")
    if cluster is not None:
        require_extra("cluster", "distributed")
    folder = Path(out)
    with (
        open_journal(folder, plan.name, plan.fingerprints()) as journal,
        _pool(Job.of(plan, timeout), workers, cluster, folder) as pool,
    ):
        sweep = _Sweep(plan, folder, journal, pool, progress)
        plan = replace(plan, seeds=sweep.complete())
        worst = worst_runs(journal.rows(plan.seeds), traces)
        traced = sweep.trace(worst)
        Table(plan, folder / layout.TABLE_FILE).write(journal.rows(plan.seeds), traced)
        summary = summarise(plan, journal.rows(plan.seeds), worst, traced)
        write_junit(folder / layout.JUNIT_FILE, summary, lambda index: journal.rows(plan.seeds, index), plan.command)
        for name in summary["measures"]:
            with writing(folder / layout.PLOTS_FOLDER / f"{name}.svg") as file:
                file.write(plot(summary, name))
        write_json(folder / layout.SUMMARY_FILE, summary)
    return layout.read_summary(folder)


def _pool(job: Job, workers: int | None, cluster: str | None, folder: Path) -> AbstractContextManager[Pool]:
    if cluster is None:
        return local_pool(job, workers)
    from exgate.scenarios.sweeps.work.cluster import cluster_pool

    return cluster_pool(job, cluster, workers, folder)


class _Sweep:
    def __init__(self, plan: Plan, folder: Path, journal: Journal, pool: Pool, progress: Progress) -> None:
        self._plan, self._folder, self._journal, self._pool, self._progress = plan, folder, journal, pool, progress
        self._table = Table(plan, folder / layout.TABLE_FILE)
        self._done = journal.count(plan.seeds)

    def complete(self) -> range:
        """Returns the seeds that were run: a search stops early."""
        plan = self._plan
        self._table.write(self._journal.rows(plan.seeds))
        seeds = plan.seeds
        if not plan.search:
            self._work(seeds, (Run(index, seed) for seed in seeds for index in range(len(plan.variants))), {})
            return seeds
        for seeds, runs in rounds(plan, self._journal):
            self._work(seeds, runs, {(run.variant, run.seed): run.quantiles for run in runs})
        return range(plan.seeds.start, seeds.stop)

    def trace(self, worst: Iterable[Row]) -> dict[tuple[int, int], str]:
        """Makes those runs again, with a record. Returns each trace's path within the folder, by variant and seed."""
        runs = [
            Run(row["variant"], row["seed"], row["quantiles"], True) for row in worst if row["status"] in _TRACEABLE
        ]
        paths = {run[:2]: f"{layout.WORST_FOLDER}/v{run.variant}-seed{run.seed}/{FILE_NAME}" for run in runs}
        for old in self._folder.glob(f"{layout.WORST_FOLDER}/v*-seed*/{FILE_NAME}"):  # from when it had other seeds
            if old.relative_to(self._folder).as_posix() not in paths.values() and len([*old.parent.iterdir()]) == 1:
                old.unlink()
                old.parent.rmdir()
        missing = [run for run in runs if not (self._folder / paths[run[:2]]).is_file()]
        done = 0
        for rows in self._pool.work(missing, len(missing)):
            done += len(rows)
            self._progress("tracing the worst runs", done, len(missing))
            for row in filter(lambda row: row.get("trace"), rows):
                with writing(self._folder / paths[row["variant"], row["seed"]]) as file:
                    file.write(row["trace"])
        return {key: path for key, path in paths.items() if (self._folder / path).is_file()}

    def _work(self, seeds: range, runs: Iterable[Run], quantiles: dict[tuple[int, int], Any]) -> None:
        variants, journal = len(self._plan.variants), self._journal
        missing = (run for run in runs if not journal.has(run.variant, run.seed))
        for rows in self._pool.work(missing, variants * len(seeds) - journal.count(seeds)):
            rows = [self._completed(row, quantiles.get((row["variant"], row["seed"]))) for row in rows]
            for name in (layout.SUMMARY_FILE, layout.JUNIT_FILE) if rows else ():  # they would pass for the new ones
                (self._folder / name).unlink(missing_ok=True)
            journal.add(rows)
            self._table.append(rows)
            self._done += len(rows)
            stage = "running" if rows or self._pool.size() else "waiting for workers"
            self._progress(stage, self._done, variants * len(self._plan.seeds))

    def _completed(self, row: Row, quantiles: Any) -> Row:
        """A run that broke has no outcome, and gets what can be known without one."""
        if row["status"] != "finished":
            variant = self._plan.variants[row["variant"]]
            row |= {"scenario": variant.scenario.name, "passed": False, "stand_in": variant.stand_in, "parameters": {}}
            with suppress(InputError):
                row["parameters"] = fill_in(variant.scenario.template.root, row["seed"], quantiles)[1].values
        return row | {"quantiles": quantiles}
