"""The model's code for one schedule, which serves any number of runs with any depths."""

from stallscope.schedule.plan import Schedule

from .native import Native
from .program import Program

# Unoptimised code steps through about this many cycles in the time that LLVM takes to optimise it, whatever its size.
_WORTH_OPTIMIZING = 500_000


class ModelCode:
    """Without `values` it computes only those that steer control. With `jitters`, a run's seed delays its steps."""

    def __init__(
        self, schedule: Schedule, *, values: bool = True, jitters: bool = False, optimize_after: int = _WORTH_OPTIMIZING
    ) -> None:
        self.program = Program(schedule, values=values, jitters=jitters)
        self._assembly, self._cycles_until_optimized = str(self.program.code.module), optimize_after
        self._native = Native(self._assembly, optimized=optimize_after <= 0)

    def run(self, addresses: list[int], until: int, most_cycles: int, stop_when_quiet: bool) -> int:
        """Like `watch`, as `entries` describes it."""
        return self._counted(self._best().run(*addresses, until, most_cycles, stop_when_quiet))

    def watch(self, addresses: list[int], until: int, most_cycles: int, table: int) -> int:
        return self._counted(self._best().watch(*addresses, until, most_cycles, table))

    def _best(self) -> Native:
        if self._cycles_until_optimized <= 0 and not self._native.optimized:
            self._native = Native(self._assembly, optimized=True)
        return self._native

    def _counted(self, stepped: int) -> int:
        self._cycles_until_optimized -= stepped
        return stepped
