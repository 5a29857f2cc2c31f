"""The process in which a Dask worker runs one point. It reads the request on its input, and writes the outcome."""

import os
import pickle
import sys
import threading
import time

from stallscope.design.errors import StallscopeError

from .job import Outcome, become_quiet_child


def main() -> None:
    with os.fdopen(os.dup(1), "wb") as answer:
        become_quiet_child()
        threading.Thread(target=_exit_with, args=(os.getppid(),), daemon=True).start()
        pickle.dump(_outcome(sys.stdin.buffer.read()), answer)
    os._exit(0)  # A thread that the design left running would keep the process alive.


def _outcome(request: bytes) -> Outcome:
    try:
        sources, job, parameters = pickle.loads(request)
        pickle.loads(sources).install()
        outcome: Outcome = pickle.loads(job).outcome(pickle.loads(parameters))
    except Exception as error:
        return StallscopeError(
            f"a worker cannot load the design ({type(error).__name__}: {error}); give it the same packages as here"
        )
    return outcome


def _exit_with(worker: int) -> None:
    while os.getppid() == worker:
        time.sleep(1)
    os._exit(1)


if __name__ == "__main__":
    main()
