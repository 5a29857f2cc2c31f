"""Clocks, reset and streams, as the tests see them."""

from typing import Any

from cocotb.clock import Clock
from cocotb.triggers import ClockCycles

# Long enough for a reset to cross into a slower clock's domain.
_RESET_CLOCKS = 12


def start_clock(signal: Any, mhz: float) -> None:
    """The period is rounded to 2 ps, which moves the frequency by less than 0.04%."""
    Clock(signal, 2 * round(500_000 / mhz), "ps", impl="gpi").start(start_high=False)


async def reset(dut: Any) -> None:
    dut.rst.value = 1
    await ClockCycles(dut.clk, _RESET_CLOCKS)
    dut.rst.value = 0


class Stream:
    def __init__(self, dut: Any, name: str) -> None:
        self.payload, self.valid, self.ready = (dut[f"{name}__{wire}"] for wire in ("payload", "valid", "ready"))

    def transferred(self) -> bool:
        """Call it just after a clock edge."""
        return bool(self.valid.value and self.ready.value)
