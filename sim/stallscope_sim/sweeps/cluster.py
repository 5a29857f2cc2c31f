"""Runs points on the workers of a Dask cluster."""

import pickle
import queue
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from stallscope.design.errors import StallscopeError

from .job import Job, Outcome, crash
from .sources import Sources

CONNECT_SECONDS = 10
_POLL_SECONDS = 0.5
_LOST = "the connection to the Dask scheduler was lost; start it again, and repeat the sweep"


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
        yield from _outcomes(client, pickle.dumps(sources), packed_job, packed_points, jobs or len(points))


def _outcomes(
    client: Any, sources: bytes, job: bytes, points: Sequence[bytes], jobs: int
) -> Iterator[tuple[int, Outcome]]:
    waiting, running = deque(enumerate(points)), dict[Any, int]()
    done = queue.SimpleQueue[Any]()
    # Dask's own `as_completed` waits for ever once the scheduler is gone.
    while (waiting or running) and client.status not in ("closing", "closed"):
        while waiting and len(running) < jobs and client.status == "running":
            position, point = waiting.popleft()
            future = client.submit(_run_point, pickle.dumps((sources, job, point)), pure=False)
            running[future] = position
            future.add_done_callback(done.put)
        try:
            future = done.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            continue
        try:
            outcome: Outcome = pickle.loads(future.result())
        except Exception as error:
            outcome = StallscopeError(
                f"the cluster failed to run this point ({type(error).__name__}: {error}); "
                "check that it is up, and that its workers have this version of Stallscope"
                if client.status == "running"
                else _LOST
            )
        yield running.pop(future), outcome
    for position in (*running.values(), *(position for position, _ in waiting)):
        yield position, StallscopeError(_LOST)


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
