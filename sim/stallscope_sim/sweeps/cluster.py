"""Runs points on the workers of a Dask cluster."""

import itertools
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Generator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from stallscope.design.errors import StallscopeError

from .job import Job, Outcome, crash
from .sources import Sources

CONNECT_SECONDS = 10
_POLL_SECONDS = 0.5


def run_on_cluster(
    job: Job, sources: Sources, points: Sequence[Mapping[str, Any]], address: str, jobs: int | None
) -> Generator[tuple[int, Outcome], None, None]:
    """Yields each outcome as it comes, with its position. Closing it ends the points under way."""
    try:
        import cloudpickle
        import distributed
    except ImportError as error:
        raise StallscopeError("--cluster needs Dask; install it with: pip install 'stallscope[dask]'") from error
    try:
        # As bytes, since only the point's own process can import what they refer to.
        packed_job, packed_points = cloudpickle.dumps(job), [cloudpickle.dumps(point) for point in points]
    except (pickle.PicklingError, TypeError) as error:
        raise StallscopeError(
            f"the design cannot be sent to a cluster ({error}); create that inside design()"
        ) from error
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise StallscopeError(
            f"no Dask scheduler answers at {address}; give the address that `dask scheduler` prints, as tcp://HOST:PORT"
        ) from error

    with client:
        waiting, positions, done = enumerate(packed_points), {}, distributed.as_completed(loop=client.loop)

        def submit(count: int | None) -> None:
            for position, point in itertools.islice(waiting, count):
                future = client.submit(_run_point, pickle.dumps((sources, packed_job, point)), pure=False)
                positions[future] = position
                done.add(future)

        submit(jobs)
        for future in done:
            try:
                outcome: Outcome = pickle.loads(future.result())
            except Exception as error:
                outcome = StallscopeError(
                    f"the cluster failed to run this point ({type(error).__name__}: {error}); "
                    "check that its workers are up, with this version of Stallscope"
                )
            yield positions.pop(future), outcome
            submit(1)


def _run_point(request: bytes) -> bytes:
    """On a worker. A process of its own keeps a crash, and the design's modules, away from the worker's other tasks."""
    import distributed

    worker = distributed.get_worker()
    key = worker.get_current_task()
    command = [sys.executable, "-P", "-m", f"{__package__}.remote_point"]
    with tempfile.TemporaryFile() as asked, tempfile.TemporaryFile() as answer:
        asked.write(request)
        asked.seek(0)
        with subprocess.Popen(command, stdin=asked, stdout=answer, stderr=subprocess.DEVNULL) as child:
            while child.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_POLL_SECONDS)
                # Dask lets a cancelled task run on, and a point may never end.
                if getattr(worker.state.tasks.get(key), "state", "cancelled") == "cancelled":
                    child.kill()
        answer.seek(0)
        return (not child.returncode and answer.read()) or pickle.dumps(crash(child.returncode))
