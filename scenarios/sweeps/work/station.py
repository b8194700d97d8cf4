"""A machine's part in a sweep: it hands batches to worker processes, and outlives their crashes and hangs."""

import json
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import PurePath

from exgate.errors import InputError, RunError
from exgate.scenarios.sweeps.plan import Row, Run
from exgate.scenarios.sweeps.work.job import Job

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_FRAME = re.compile(r'most recent call first\):\n\s*File "(.*)", line \d+ in (.*)')


class _DiedError(Exception):
    def __init__(self, status: str, account: str) -> None:
        self.status, self.account = status, account


class _Worker:
    def __init__(self, job: Job) -> None:
        self._job, self.is_ready = job, False
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "exgate.scenarios.sweeps.work.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **_ONE_THREAD, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )

    def prepare(self) -> None:
        try:
            (reply,) = self._ask(self._job, 1)
        except _DiedError as death:
            raise RunError(f"a worker could not start: {death.account}") from None
        if reply["refusal"]:
            raise InputError(reply["refusal"])
        self.is_ready = True

    def play(self, runs: Sequence[Run]) -> Iterator[Row]:
        return self._ask(list(runs), len(runs))

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        with suppress(BrokenPipeError):
            self._process.__exit__(None, None, None)

    def _ask(self, request: object, count: int) -> Iterator[Row]:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None
        assert replies is not None
        with suppress(BrokenPipeError):
            pickle.dump(request, requests)
            requests.flush()
        for _ in range(count):
            line = replies.readline()
            try:
                yield json.loads(line)
            except ValueError:
                raise self._death((line + replies.read()).decode(errors="replace")) from None

    def _death(self, last_words: str) -> _DiedError:
        status, frames = self._process.wait(), _FRAME.findall(last_words)
        place = f", in {frames[-1][1]} of {PurePath(frames[-1][0]).name}" if frames else ""
        if last_words.startswith("Timeout"):
            return _DiedError("hung", f"a tick took over {self._job.timeout:g} s{place}.")
        how = f"was ended by a signal ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"
        return _DiedError("crashed", f"its process {how}{place}.")


class Station:
    """Each thread that calls `run` has a worker process to itself."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._workers: dict[int, _Worker] = {}
        self._lock = threading.Lock()
        self._is_closed = False
        # A data set that is named, not given, may be downloaded, which two workers must not do at once.
        may_download = any(path not in job.digests for one in job.templates for path in one.files.values())
        self._starting: AbstractContextManager[object] = threading.Lock() if may_download else nullcontext()

    def run(self, runs: Sequence[Run]) -> list[Row]:
        """A row for each run. One counts as crashed or hung only when it brings a process down again, alone."""
        rows: list[Row] = []
        with suppress(_DiedError, RunError):  # a worker that was killed as it started gets another try too
            self._play(runs, rows)
        done = {(row["variant"], row["seed"]) for row in rows}
        for run in runs:
            if (run.variant, run.seed) not in done:
                try:
                    self._play([run], rows)
                except _DiedError as death:
                    rows.append(
                        {"variant": run.variant, "seed": run.seed, "status": death.status, "error": death.account}
                    )
        return rows

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for worker in self._workers.values():
                worker.kill()

    def _play(self, runs: Sequence[Run], rows: list[Row]) -> None:
        worker = self._worker()
        try:
            if not worker.is_ready:
                with self._starting:
                    worker.prepare()
            for row in worker.play(runs):
                rows.append(row)  # noqa: PERF402 (those before a death are kept)
        except BaseException:
            with self._lock:
                del self._workers[threading.get_ident()]
            worker.close()
            self._require_open()
            raise

    def _worker(self) -> _Worker:
        with self._lock:
            self._require_open()
            if (thread := threading.get_ident()) not in self._workers:
                self._workers[thread] = _Worker(self._job)
            return self._workers[thread]

    def _require_open(self) -> None:
        if self._is_closed:
            raise StationClosedError


class StationClosedError(Exception):
    """The machine is leaving the sweep, so another must take the batch."""
