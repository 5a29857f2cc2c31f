"""What limits the device's part of a run's critical path."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from stallscope.schedule.plan import Schedule
from stallscope_sim.analysis.events.events import NONE, Events
from stallscope_sim.analysis.events.observed import Observed
from stallscope_sim.engine.result import Result

from .banks import bank_name
from .device_path import DevicePath
from .evidence import finding_of
from .finding import Finding, Limitation
from .suspects import Suspects
from .totals import PathTotals

_EARLIER, _LATER, _MOST_RIVALS = 0.25, 0.1, 64
"""A launch that ends within these shares of another's run, before or after it, may keep that one from gaining."""


class Device:
    def __init__(self, schedule: Schedule, result: Result) -> None:
        self._schedule, self._result = schedule, result
        self._units = {plan.kernel.name: plan.units for plan in schedule.kernels}
        self._starts: defaultdict[str, list[int]] = defaultdict(list)
        self._ends: list[tuple[int, str]] = []
        for command in result.commands:
            if command.kind == "launch" and command.start_us is not None:
                self._starts[command.name].append(self._cycle(command.start_us + command._setup_us))
                self._ends += [(self._cycle(command.end_us), command.name)] if command.end_us is not None else []
        for cycles in self._starts.values():
            cycles.sort()
        self._ends.sort()
        events = Events(schedule, result._windows)
        self._observed = Observed(events) if events.count else None
        self._path = self._observed and DevicePath(self._observed, self._launched, self._awaited_rows(events))

    def follow(self, kernel: str, end_us: float) -> tuple[str, float] | None:
        """Follows the path back from a launch's end. See `host_path`."""
        if not self._path:
            return None
        unit, end = self._busiest(kernel), self._cycle(end_us)
        span = end - self._launched(unit, end)
        first, last = (bisect_left(self._ends, (at,)) for at in (end - _EARLIER * span, end + 1 + _LATER * span))
        rivals = self._ends[first:last][-_MOST_RIVALS:]
        units = [(each, cycle) for cycle, name in (*rivals, (end, kernel)) for each in self._units[name]]
        if not (start := self._path.follow(unit, end, list(dict(units).items())[-_MOST_RIVALS:])):
            return None
        return self._schedule.units[start[0]].kernel.name, (start[1] + 1) / self._result.clock_mhz

    def follow_to_end(self) -> None:
        """Of a run without commands, in which all kernels start together."""
        result, units, ends = self._result, self._schedule.units, dict[int, int]()
        for plan, site in zip(self._schedule.sites, result.sites, strict=True):
            if self._is_awaited_in_transfers(plan.unit) and site.last_cycle is not None:
                ends[plan.unit] = max(ends.get(plan.unit, 0), site.last_cycle)
        ends |= {
            at: each.busy_cycles for at, each in enumerate(result.kernels) if not result._never_ends(units[at].kernel)
        }
        if self._path and ends:
            last = sorted(ends.items(), key=lambda end: end[1])[-_MOST_RIVALS:]
            late = result.cycles - last[-1][1]
            self._path.follow(last[-1][0], result.cycles, [(unit, cycle + late) for unit, cycle in last])

    def limit(self) -> tuple[Finding, float] | None:
        """With the cycles that are due to it."""
        if not (self._observed and self._path):
            return None
        banks = [
            bank_name(self._schedule, self._result, site) if site.op in ("load", "store") else ""
            for site in self._schedule.sites
        ]
        suspects = Suspects(self._observed, self._path, banks)
        if not (blame := suspects.blame()):
            return None
        first = blame.suspects[0]
        cycles = suspects.steps if first.limitation is Limitation.STEP_COUNT else blame.gain
        return finding_of(blame.suspects, PathTotals(self._observed, self._path, self._result), banks), cycles

    def _cycle(self, us: float) -> int:
        return round(us * self._result.clock_mhz)

    def _busiest(self, kernel: str) -> int:
        return max(self._units[kernel], key=lambda unit: self._result.kernels[unit].busy_cycles)

    def _launched(self, unit: int, before: int) -> int:
        starts = self._starts.get(self._schedule.units[unit].kernel.name, ())
        return starts[at - 1] if (at := bisect_right(starts, before - 1)) else -1

    def _is_awaited_in_transfers(self, unit: int) -> bool:
        """A kernel with no exit has done its work with its last transfer. Any other is waited for to its end."""
        kernel = self._schedule.units[unit].kernel
        return kernel.name in self._result._endless or (kernel.autorun and self._waits_for_ports)

    @cached_property
    def _waits_for_ports(self) -> bool:
        result, units = self._result, zip(self._schedule.units, self._result.kernels, strict=True)
        return not result.commands and all(result._never_ends(unit.kernel) for unit, each in units if each.launches)

    def _awaited_rows(self, events: Events) -> NDArray[np.bool_]:
        rows, units = np.arange(len(events.units_of_rows)), range(len(self._schedule.units))
        in_transfers = np.array([self._is_awaited_in_transfers(unit) for unit in units], bool)[events.units_of_rows]
        is_transfer = (rows >= len(events.stops)) & (rows < events.first_launch_row)
        is_transfer &= (events.stops_of_rows != NONE) | self._waits_for_ports
        return np.where(in_transfers, is_transfer, rows < len(events.stops))
