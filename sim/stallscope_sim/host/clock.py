"""Host time, counted in ticks so small that a cycle and every cost of the driver is a whole number of them."""

import math
from fractions import Fraction

from stallscope.builder.runtime import Runtime
from stallscope.schedule.rates import exact

_PICOSECOND = Fraction(1, 10**6)


class Clock:
    """The attributes are durations in ticks."""

    def __init__(self, clock_mhz: float, runtime: Runtime) -> None:
        costs_us = (
            1 / exact(clock_mhz),
            1 / (1000 * exact(runtime.pcie_gbyte_per_s)),
            exact(runtime.transfer_us),
            exact(runtime.launch_us),
            exact(runtime.history_ns) / 1000,
        )
        self.microsecond = math.lcm(*(cost.denominator for cost in (*costs_us, _PICOSECOND)))
        self.cycle, self.byte, self.transfer, self.launch, self.history = (
            int(cost * self.microsecond) for cost in costs_us
        )

    def ticks(self, us: float) -> int:
        """Exact to a picosecond or better."""
        return round(exact(us) * self.microsecond)

    def us(self, ticks: int) -> float:
        return ticks / self.microsecond

    def cycle_at(self, ticks: int) -> int:
        """The first cycle that begins no earlier."""
        return -(-ticks // self.cycle)
