"""A pool on a dask.distributed cluster. The workers are sent the sweep's files, so they need no shared disk."""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path
from socket import gethostname
from tempfile import TemporaryDirectory
from typing import Any, cast
from uuid import NAMESPACE_URL, uuid5

from distributed import Client, KilledWorker, Worker, WorkerPlugin, get_worker
from distributed.comm.addressing import get_address_host_port
from distributed.comm.core import CommClosedError

from exgate.errors import InputError, RunError
from exgate.scenarios.sweeps.digests import files_of
from exgate.scenarios.sweeps.plan import Row, Run
from exgate.scenarios.sweeps.work.job import Job
from exgate.scenarios.sweeps.work.pool import Pool
from exgate.scenarios.sweeps.work.station import Station, StationClosedError

CONNECT_SECONDS = 10
MOST_BYTES = 10**9  # of one file or folder. The workers must have a larger one at the same path.


class _Delivery(WorkerPlugin):
    """The scheduler hands it to each worker, also to one that joins later."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._parcels = {
            path: {file.relative_to(path).as_posix(): file.read_bytes() for file in files}
            for path, files in zip(job.digests, map(files_of, job.digests), strict=True)
            if sum(file.stat().st_size for file in files) <= MOST_BYTES
        }

    def setup(self, worker: Worker) -> None:
        self._folder = TemporaryDirectory(dir=worker.local_directory)
        copies = {
            path: Path(self._folder.name, str(index), Path(path).name) for index, path in enumerate(self._parcels)
        }
        for path, copy in copies.items():
            for name, content in self._parcels.pop(path).items():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                (copy / name).write_bytes(content)
        self.station = Station(self._job.moved({path: str(copy) for path, copy in copies.items()}))

    def teardown(self, worker: Worker) -> None:
        self.station.close()
        self._folder.cleanup()


def _run_here(delivery: str, runs: Sequence[Run]) -> list[Row]:
    return cast(_Delivery, get_worker().plugins[delivery]).station.run(runs)


@contextmanager
def cluster_pool(job: Job, address: str, workers: int | None, folder: Path) -> Iterator[Pool]:
    """A worker process for each thread of the cluster. With `workers`, only about that many are kept busy."""
    try:
        get_address_host_port(address)  # a client with a malformed address takes long to end
        client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        advice = "Give the address that `dask scheduler` prints."
        raise InputError(f"no scheduler answers at {address}: {str(error).rstrip('.')}. {advice}") from None
    # Named by its folder, so that a sweep which resumes replaces what a killed one left on the workers.
    name = f"exgate-{uuid5(NAMESPACE_URL, gethostname() + folder.resolve().as_uri()).hex}"
    executor = client.get_executor(pure=False)

    def size() -> int:
        if client.status != "running":
            raise CancelledError
        threads = sum(client.nthreads().values())
        return min(threads, workers or threads)

    with client:
        try:
            try:
                client.register_plugin(_Delivery(job), name=name)
            except ImportError as error:
                raise InputError(f"the cluster cannot load the sweep ({error}). Install exgate there.") from None
            yield Pool(lambda runs: executor.submit(_run_here, name, runs), size, (KilledWorker, StationClosedError))
        except (CancelledError, ConnectionError, TimeoutError, CommClosedError):
            raise RunError(f"the scheduler at {address} has gone. The same command resumes the sweep.") from None
        finally:
            with suppress(OSError, ValueError):
                if client.status == "running":
                    client.unregister_worker_plugin(name)
