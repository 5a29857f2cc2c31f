"""The costs and habits of the driver between a host program and the board."""

import difflib
import enum
import inspect
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real

from stallscope.design.errors import Source, StallscopeError


class Quirk(enum.StrEnum):
    """A symptom reported of a real driver."""

    SERIAL_LAUNCH = "serial-launch"
    MAP_WAITS_FOR_QUEUE = "map-waits-for-queue"
    LAZY_FLUSH = "lazy-flush"
    LAUNCH_WAITS_FOR_DMA = "launch-waits-for-dma"
    DMA_WAITS_FOR_KERNEL = "dma-waits-for-kernel"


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

    def __post_init__(self) -> None:
        try:
            if isinstance(self.dma_engines, bool) or self.dma_engines not in (1, 2):
                raise StallscopeError(f"dma_engines must be 1, or 2 for one each way, not {self.dma_engines!r}")
            _check_number("pcie_gbyte_per_s", self.pcie_gbyte_per_s, may_be_zero=False)
            for name in ("transfer_us", "launch_us", "history_ns"):
                _check_number(name, getattr(self, name), may_be_zero=True)
            object.__setattr__(self, "quirks", quirks_named(self.quirks))
        except StallscopeError as error:
            raise StallscopeError(error.message, _line_that_made_the_runtime()) from None


def quirks_named(names: Iterable[str]) -> tuple[str, ...]:
    """The names, checked and without repeats."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise StallscopeError(f"quirks must be a list of names, such as ['serial-launch'], not {names!r}")
    known = [quirk.value for quirk in Quirk]
    listed = [str(name) for name in names]
    for name in listed:
        if name not in known:
            nearest = "".join(f"did you mean {near!r}? " for near in difflib.get_close_matches(name, known, n=1))
            raise StallscopeError(f"there is no quirk {name!r}; {nearest}choose from {', '.join(known)}")
    return tuple(dict.fromkeys(listed))


def _check_number(name: str, value: object, *, may_be_zero: bool) -> None:
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not math.isfinite(number) or number < 0 or (number == 0 and not may_be_zero):
        raise StallscopeError(f"{name} must be a number {'from 0 up' if may_be_zero else 'above 0'}, not {value!r}")


def _line_that_made_the_runtime() -> Source | None:
    # The generated `__init__` has this module's globals too, and `dataclasses.replace` may stand above it.
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__") in (__name__, "dataclasses"):
        frame = frame.f_back
    return Source(frame.f_code.co_filename, frame.f_lineno) if frame else None
