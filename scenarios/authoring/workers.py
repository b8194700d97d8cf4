"""Shares a list of jobs among copies of this process.

It forks by itself because `multiprocessing` takes longer to import and start than a second core saves on 200 tests.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from itertools import accumulate, pairwise
from typing import IO, TypeVar

MOST_WORKERS = 8
LEAST_SHARE = 15  # tests, below which a process costs more than it saves

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


def usable_workers() -> int:
    """One for each core, or only this process where it cannot safely fork."""
    threading = sys.modules.get("threading")
    if not hasattr(os, "fork") or (threading and threading.active_count() > 1):
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MOST_WORKERS)


def in_shares(
    work: Callable[[Sequence[Job]], Outcome], jobs: Sequence[Job], tests: Sequence[int], workers: int
) -> list[Outcome]:
    """What `work` gives for each run of neighbouring jobs, in order. `tests` says how many each job has.

    A share whose worker does not start or answer is done here, so an error shows as it would with no workers.
    """
    own, *others = _shares(jobs, tests, workers) or [jobs]
    with ExitStack() as stack:
        answers = [_start(work, share, stack) for share in others]
        outcomes = [work(own)]
        for share, answer in zip(others, answers, strict=True):
            import pickle

            try:
                outcomes.append(pickle.loads(answer.read() if answer else b""))
            except (EOFError, pickle.UnpicklingError):
                outcomes.append(work(share))
    return outcomes


def _shares(jobs: Sequence[Job], tests: Sequence[int], workers: int) -> list[Sequence[Job]]:
    before = [0, *accumulate(tests)]
    count = max(1, min(workers, before[-1] // LEAST_SHARE))
    cuts = {
        min(range(len(before)), key=lambda cut: abs(before[cut] * count - before[-1] * number))
        for number in range(1, count)
    }
    return [jobs[start:end] for start, end in pairwise(sorted({0, *cuts, len(jobs)}))]


def _start(work: Callable[[Sequence[Job]], object], share: Sequence[Job], stack: ExitStack) -> IO[bytes] | None:
    """The pipe that the worker answers through. The `stack` ends the worker."""
    with suppress(OSError):
        reading, writing = os.pipe()
        answer = stack.enter_context(os.fdopen(reading, "rb"))
        with os.fdopen(writing, "wb") as pipe:
            if worker := os.fork():
                stack.callback(_end, worker)
                return answer
            try:
                import pickle

                answer.close()
                pickle.dump(work(share), pipe)
                pipe.close()
            finally:
                os._exit(0)  # what follows the fork is the parent's to do
    return None


def _end(worker: int) -> None:
    with suppress(ChildProcessError, ProcessLookupError):
        os.kill(worker, 9)  # it has answered, unless this process is being interrupted
        os.waitpid(worker, 0)
