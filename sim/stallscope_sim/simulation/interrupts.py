"""Makes Ctrl-C end a run cleanly, so that its profile so far can still be reported."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from stallscope_sim.engine.interruptible import Abandoned, is_waiting
from stallscope_sim.engine.result import Result
from stallscope_sim.host.execution import Execution


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a run. `result` is the profile so far, with the verdict `limit`."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result


@contextmanager
def cancelled_by_interrupt(execution: Execution) -> Iterator[None]:
    """A second Ctrl-C is an ordinary one. A program that handles or ignores the signal itself is left to do so."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def cancel(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        execution.cancel()
        if is_waiting():
            raise Abandoned

    signal.signal(signal.SIGINT, cancel)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
