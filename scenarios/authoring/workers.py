"""Does work in copies of this process.

It forks by itself because `multiprocessing` takes longer to import and start than a second core saves on 200 tests.
"""

from __future__ import annotations

import mmap
import os
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar, cast

MOST_WORKERS = 8
MOST_SHARES = 255  # a ticket is one byte
LONGEST_ANSWER = 2**26  # bytes, of which only those that are used take memory
SIGKILL = 9

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


def usable_workers() -> int:
    """One for each core, or only this process where it cannot safely fork."""
    threading = sys.modules.get("threading")
    if not hasattr(os, "fork") or (threading and threading.active_count() > 1):
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MOST_WORKERS)


def in_parallel(work: Callable[[Job], Outcome], jobs: Sequence[Job], workers: int) -> list[Outcome]:
    """What `work` gives for each job, in order. This process is one of the `workers`.

    The jobs of a worker that does not start or answer are done here, so an error shows as it would with no workers.
    """
    done: dict[int, Outcome] = {}
    if (workers := min(workers, len(jobs))) > 1:
        shares = _shares(len(jobs), workers)
        with ExitStack() as stack:
            tickets, pipe = os.pipe()
            stack.callback(os.close, tickets)
            os.write(pipe, bytes(range(len(shares))))
            os.close(pipe)

            def take_shares() -> dict[int, Outcome]:
                taken = iter(lambda: os.read(tickets, 1), b"")
                return {number: work(jobs[number]) for (ticket,) in taken for number in shares[ticket]}

            answers = [stack.enter_context(meanwhile(take_shares)) for _ in range(workers - 1)]
            done = take_shares()
            for answer in answers:
                done |= answer() or {}
    return [done[number] if number in done else work(job) for number, job in enumerate(jobs)]


def _shares(jobs: int, workers: int) -> list[range]:
    """Long runs first, since neighbours use the same compiled rules. Then ever shorter, so that all end together."""
    shares, start = [], 0
    while start < jobs:
        size = max((jobs - start) // (2 * workers), jobs // MOST_SHARES + 1)
        shares.append(range(start, min(start := start + size, jobs)))
    return shares


@contextmanager
def meanwhile(work: Callable[[], Outcome]) -> Iterator[Callable[[], Outcome | None]]:
    """Gives a function that waits for the outcome, which is None if the worker failed. The block's end ends it."""
    running: list[int] = []
    with ExitStack() as stack:
        with suppress(OSError):
            # Through a pipe, the worker would have to wait for its reader.
            shared = stack.enter_context(mmap.mmap(-1, LONGEST_ANSWER))
            running.append(os.fork())
        if running == [0]:
            try:
                pickle.dump(work(), shared)
                os._exit(0)  # all that follows is the parent's to do
            finally:
                os._exit(1)

        def answer() -> Outcome | None:
            has_failed = not running or _wait(running[0])
            running.clear()
            return None if has_failed else cast(Outcome, pickle.loads(shared))

        try:
            yield answer
        finally:
            for worker in running:
                os.kill(worker, SIGKILL)
                _wait(worker)


def _wait(worker: int) -> int:
    try:
        return os.waitpid(worker, 0)[1]
    except ChildProcessError:  # whoever started this process has it ignore the end of its children
        return 1
