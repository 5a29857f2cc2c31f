"""The costs and quirks of the driver between a host program and the board."""

import enum
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from stallscope.design.errors import StallscopeError
from stallscope.design.limits import checked_quantity
from stallscope.design.spelling import no_such
from stallscope.frontend.python.caller import blaming, caller
from stallscope.frontend.python.signatures import checks_methods

NO_QUIRK = "none"
"""Stands for the usual driver, among those that a sweep tries."""


class Quirk(enum.StrEnum):
    """A symptom reported of a real driver."""

    SERIAL_LAUNCH = "serial-launch"
    MAP_WAITS_FOR_QUEUE = "map-waits-for-queue"
    LAZY_FLUSH = "lazy-flush"
    LAUNCH_WAITS_FOR_DMA = "launch-waits-for-dma"
    DMA_WAITS_FOR_KERNEL = "dma-waits-for-kernel"
    FLUSH_WAITS = "flush-waits"
    PROGRESS_IN_CALLS = "progress-in-calls"
    MAP_WHOLE_BUFFER = "map-whole-buffer"


@checks_methods
@dataclass(frozen=True)
class Runtime:
    """The driver. With no quirk it follows the OpenCL specification."""

    dma_engines: int = 1
    """1, or 2 for one each way."""
    pcie_gbyte_per_s: float = 6.4
    transfer_us: float = 10
    """What a transfer costs before its first byte."""
    launch_us: float = 15
    history_ns: float = 0
    """What each enqueue costs the host for every command that its queue has ever held."""
    quirks: Sequence[str] = ()
    fast_relaunch: bool = False
    """A kernel's next launch is set up while its last one still runs."""
    intel_work_sizes: bool = False
    """Launches of OpenCL kernels are sized as by Intel's runtime."""

    def __post_init__(self) -> None:
        with blaming(caller()):
            if isinstance(self.dma_engines, bool) or self.dma_engines not in (1, 2):
                raise StallscopeError(f"dma_engines is {self.dma_engines!r}: give 1, or 2 for one each way")
            object.__setattr__(self, "dma_engines", int(self.dma_engines))
            for name in ("pcie_gbyte_per_s", "transfer_us", "launch_us", "history_ns"):
                number = checked_quantity(getattr(self, name), name, None, may_be_zero=name != "pcie_gbyte_per_s")
                object.__setattr__(self, name, number)
            for name in ("fast_relaunch", "intel_work_sizes"):
                if getattr(self, name) not in (True, False):
                    raise StallscopeError(f"{name} is {getattr(self, name)!r}: give True or False")
            object.__setattr__(self, "quirks", quirks_named(self.quirks))


def quirks_named(names: Iterable[str]) -> tuple[str, ...]:
    """The names, checked and without repeats."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise StallscopeError(f"quirks must be a list of names, such as ['serial-launch'], not {names!r}")
    known = [quirk.value for quirk in Quirk]
    listed = [str(name) for name in names]
    for name in listed:
        if name not in known:
            raise StallscopeError(no_such("quirk", name, known))
    return tuple(dict.fromkeys(listed))


INTEL_RUNTIME = Runtime(
    quirks=(Quirk.FLUSH_WAITS, Quirk.PROGRESS_IN_CALLS, Quirk.MAP_WHOLE_BUFFER),
    fast_relaunch=True,
    intel_work_sizes=True,
)
