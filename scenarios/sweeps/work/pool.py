"""Keeps the workers of this machine, or of a cluster, supplied with batches."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from exgate.scenarios.sweeps.plan import Row, Run
from exgate.scenarios.sweeps.work.job import Job
from exgate.scenarios.sweeps.work.station import Station

BATCH = 16
LOOK_AROUND = 2.0  # seconds after which the workers are counted again


class Pool(NamedTuple):
    submit: Callable[[Sequence[Run]], Future[list[Row]]]
    size: Callable[[], int]
    """How many workers there are now."""
    losses: tuple[type[BaseException], ...] = ()
    """What a batch raises when its machine has gone, through no fault of its runs."""

    def work(self, runs: Iterable[Run], count: int) -> Iterator[list[Row]]:
        """The rows of `count` runs, a batch at a time as they end. Empty when none has ended for a while."""
        runs = iter(runs)
        under_way: dict[Future[list[Row]], list[Run]] = {}
        lost: deque[list[Run]] = deque()
        while count or under_way or lost:
            workers = self.size()
            while (count or lost) and len(under_way) < 2 * workers:
                if lost:
                    batch = lost.popleft()
                else:  # batches shrink towards the end, so that the workers finish together
                    batch = list(islice(runs, min(BATCH, 1 + count // (2 * workers), count)))
                    count -= len(batch)
                under_way[self.submit(batch)] = batch
            ended = wait(under_way or [Future()], LOOK_AROUND, FIRST_COMPLETED).done
            rows = []
            for future in ended:
                batch = under_way.pop(future)
                try:
                    rows += future.result()
                except self.losses:
                    lost.append(batch)
            yield rows


@contextmanager
def local_pool(job: Job, workers: int | None) -> Iterator[Pool]:
    """By default, a worker for each core that this process may use."""
    size = workers or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
    station = Station(job)
    with ThreadPoolExecutor(size) as threads:
        try:
            yield Pool(lambda runs: threads.submit(station.run, runs), lambda: size)
        finally:
            station.close()
