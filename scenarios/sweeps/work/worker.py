"""The process in which runs take place.

It reads a job and then batches as pickles, and writes a JSON line for each run. If it crashes or hangs, Python's fault
handler writes the stack to the same stream and ends it.
"""

import faulthandler
import gc
import os
import pickle
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import TextIO

from exgate.agent import Eyes
from exgate.agent.trace.records import as_line
from exgate.errors import ExgateError
from exgate.perception import Perception
from exgate.scenarios.running.equipment import Equipment
from exgate.scenarios.running.simulation import Simulation
from exgate.scenarios.sweeps.plan import Row, Run
from exgate.scenarios.sweeps.work.batching import BatchedEyes, interleave
from exgate.scenarios.sweeps.work.job import Job
from exgate.scenarios.worlds.plugins import load_adapters
from exgate.symbolic import load_plugins

PULSE = 0.25  # seconds between two settings of the watchdog, each of which starts a thread


class _Watched(Equipment):
    def __init__(self, job: Job, replies: TextIO) -> None:
        super().__init__(load_adapters(job.plugins))
        self._timeout, self._replies = job.timeout, replies
        self._supervisor = os.getppid()
        self._set_at = 0.0

    def mount(self, model: Perception) -> Eyes:
        return BatchedEyes(model)

    def pulse(self) -> None:
        if (now := time.monotonic()) > self._set_at + PULSE:
            if os.getppid() != self._supervisor:
                os._exit(0)
            self._set_at = now
            faulthandler.dump_traceback_later(self._timeout + PULSE, file=self._replies, exit=True)

    def rest(self) -> None:
        self._set_at = 0.0
        faulthandler.cancel_dump_traceback_later()


def _play(simulations: Sequence[Simulation], run: Run) -> Row:
    lines: list[str] = []
    observers = [lambda record: lines.append(as_line(record))] if run.traced else []
    row: Row = {"variant": run.variant, "seed": run.seed, "status": "finished", "error": None}
    try:
        row |= asdict(simulations[run.variant].run(run.seed, observers, quantiles=run.quantiles))
    except ExgateError as error:
        row |= {"status": "error", "error": f"{error.where}: {error.message}" if error.where else error.message}
    except (Exception, SystemExit) as error:
        row |= {"status": "crashed", "error": f"{type(error).__name__}: {error}"}
    return row | {"trace": "".join(lines)} if run.traced else row


def _serve(replies: TextIO) -> None:
    requests = sys.stdin.buffer
    job: Job = pickle.load(requests)
    try:
        job.verify()
        equipment, functions = _Watched(job, replies), load_plugins(job.plugins)
        simulations = [Simulation(one.draw(job.first_seed, functions), equipment=equipment) for one in job.templates]
    except (ExgateError, OSError) as error:
        replies.write(as_line({"refusal": str(error)}))
        return
    gc.freeze()  # what is loaded by now stays, so no collection need walk it
    replies.write(as_line({"refusal": None}))
    while True:
        runs: list[Run] = pickle.load(requests)
        equipment.pulse()
        for row in interleave(partial(_play, simulations, run) for run in runs):
            replies.write(as_line(row))
        equipment.rest()


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the sweep, which then ends its workers
    replies = os.fdopen(os.dup(1), "w", buffering=1, encoding="ascii")
    os.dup2(2, 1)  # what a plug-in prints is no reply
    faulthandler.enable(replies)
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        _serve(replies)
    os._exit(0)


if __name__ == "__main__":
    main()
