"""Tries a design that finishes under each quirk that its driver does not have."""

from collections.abc import Iterator

from stallscope.builder.runtime import Quirk
from stallscope.design.errors import Notice, StallscopeError
from stallscope_sim.simulation import Simulation

_A_DRIVER_THAT = {
    Quirk.SERIAL_LAUNCH: "runs one kernel at a time",
    Quirk.MAP_WAITS_FOR_QUEUE: "lets a blocking map wait for its whole queue",
    Quirk.LAZY_FLUSH: "submits commands only when their queue is flushed",
    Quirk.LAUNCH_WAITS_FOR_DMA: "starts no kernel during a transfer",
    Quirk.DMA_WAITS_FOR_KERNEL: "starts no transfer while a kernel runs",
    Quirk.FLUSH_WAITS: "blocks in a flush, as Intel's does",
    Quirk.PROGRESS_IN_CALLS: "starts commands only inside OpenCL calls, as Intel's does",
    Quirk.MAP_WHOLE_BUFFER: "moves the whole buffer for any map, as Intel's does",
}


def quirk_hangs(simulation: Simulation) -> Iterator[Notice]:
    """One for each quirk under which it hangs, with the quirk as its code, at the call to change."""
    for quirk in Quirk if simulation.program.has_users_host else ():
        if quirk in simulation.runtime.quirks:
            continue
        try:
            hang = simulation.with_quirk(quirk).rerun().hang
        except StallscopeError:
            continue  # A host function may assert times or an order that the quirk changes, which is no hang.
        if hang:
            wait = max(hang.chain, key=lambda wait: (bool(wait._cure), wait.at_fault))
            yield Notice(quirk.value, f"a driver that {_A_DRIVER_THAT[quirk]}: {wait._cure or wait.reason}", wait.where)
