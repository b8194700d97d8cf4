"""Does work in copies of this process.

It forks by itself because `multiprocessing` takes longer to import and start than a second core saves on 200 tests.
"""

from __future__ import annotations

import mmap
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NoReturn, TypeVar

MOST_WORKERS = 8
MOST_SHARES = 255  # a ticket is one byte
LONGEST_ANSWER = 2**26  # bytes, of which only those that are used take memory
SIZE_BYTES = 4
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

            answers = [
                stack.enter_context(meanwhile(lambda: [pickle.dumps(take_shares())])) for _ in range(workers - 1)
            ]
            done = take_shares()
            for answer in answers:
                done |= next(map(pickle.loads, answer), {})
    return [done[number] if number in done else work(job) for number, job in enumerate(jobs)]


def _shares(jobs: int, workers: int) -> list[range]:
    """Long runs first, since neighbours use the same compiled rules. Then ever shorter, so that all end together."""
    shares, start = [], 0
    while start < jobs:
        size = max((jobs - start) // (2 * workers), jobs // MOST_SHARES + 1)
        shares.append(range(start, min(start := start + size, jobs)))
    return shares


@contextmanager
def meanwhile(work: Callable[[], Iterable[bytes]]) -> Iterator[Iterator[bytes]]:
    """Gives the pieces that a worker makes, as they come. They stop early if it fails. The block's end ends it."""
    with ExitStack() as stack:
        try:
            # Only the sizes go through the pipe, or the worker would have to wait for its reader.
            shared = stack.enter_context(mmap.mmap(-1, LONGEST_ANSWER))
            reading, writing = os.pipe()
            stack.callback(os.close, reading)
            try:
                if not (worker := os.fork()):
                    _serve(work, shared, writing)
            finally:
                os.close(writing)
        except OSError:
            yield iter(())
            return
        stack.callback(_end, worker)
        yield (shared.read(int.from_bytes(size)) for size in iter(lambda: os.read(reading, SIZE_BYTES), b""))


def _serve(work: Callable[[], Iterable[bytes]], shared: mmap.mmap, sizes: int) -> NoReturn:
    try:
        for piece in work():
            os.write(sizes, shared.write(piece).to_bytes(SIZE_BYTES))
    finally:
        os._exit(0)  # all that follows is the parent's to do


def _end(worker: int) -> None:
    with suppress(ChildProcessError, ProcessLookupError):  # whoever started this process may have it ignore children
        os.kill(worker, SIGKILL)
        os.waitpid(worker, 0)
