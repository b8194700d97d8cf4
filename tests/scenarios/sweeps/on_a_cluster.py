"""Sweeps on a scheduler and two workers of its own, and kills one midway. Run it in a loopback-only namespace."""

import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from distributed import Client

from tests.scenarios.sweeps.driving import rows_of, start_sweep, wait_for_rows

ADDRESS = "tcp://127.0.0.1:8786"


def start(stack, folder, role, *arguments):
    """In a folder of its own, from which none of the sweep's paths lead anywhere."""
    Path(folder).mkdir()
    command = [
        sys.executable,
        "-m",
        f"distributed.cli.dask_{role}",
        "--no-dashboard",
        "--host",
        "127.0.0.1",
        *arguments,
    ]
    process = stack.enter_context(subprocess.Popen(command, cwd=folder))
    stack.callback(process.kill)
    return process


def main():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    with ExitStack() as stack:
        start(stack, "scheduler", "scheduler", "--port", "8786")
        options = (ADDRESS, "--no-nanny", "--nthreads", "1", "--local-directory", ".")
        workers = [start(stack, name, "worker", *options) for name in ("first", "second")]
        with Client(ADDRESS, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        sweep = start_sweep(*sys.argv[1:], "--cluster", ADDRESS, "--out", "cluster")
        stack.callback(sweep.kill)
        wait_for_rows("cluster", 1, sweep)
        shutil.rmtree("model")
        wait_for_rows("cluster", 30, sweep)
        workers[0].kill()
        assert len(rows_of("cluster")) < 160
        assert sweep.wait() == 1


if __name__ == "__main__":
    main()
