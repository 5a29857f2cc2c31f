"""The run-time waits of a step for older ones, in the generated code."""

from collections.abc import Callable

from stallscope.schedule.pipeline import Interlock

from ..emit.code import Code
from ..emit.numbers import Number
from .datapath import Step
from .timers import Countdown, Deadline


class InterlockCode:
    def __init__(self, code: Code, plan: Interlock, timer: Callable[[], Deadline | Countdown]) -> None:
        self._code, self.plan = code, plan
        self._holders = code.control_cell() if plan.released_at > plan.waits_at else None
        """How many of the older steps that are under way make a younger one wait."""
        self._timer = timer() if plan.delay > 1 else None
        self._lets_go = code.wire() if plan.known_at > plan.waits_at else None
        """The step at `known_at` was counted as a holder while its predicate was unknown, and turns out not to be."""

    def is_clear(self, step: Step) -> Number:
        clear = self._timer.is_over() if self._timer else self._code.truth(True)
        if self._holders:
            clear &= self._holders.get() <= (self._lets_go.get() if self._lets_go else self.plan.allows)
        return clear | ~step.number(self.plan.waits_if) if self.plan.waits_if else clear

    def on_offer(self, station: int, step: Step) -> None:
        if self._lets_go and station == self.plan.known_at:
            self._lets_go.set(~self._holds(step))

    def on_leave(self, station: int, step: Step) -> None:
        if self._holders and station == self.plan.waits_at:
            self._holders.add(1 if self._lets_go else self._holds(step))
        if self._holders and self._lets_go and station == self.plan.known_at:
            self._holders.set(self._holders.get() - self._lets_go.get())
        if station == self.plan.released_at and self.plan.released_by is None:
            self.release(self._code.truth(True), step)

    def release(self, passes: Number, step: Step) -> None:
        with self._code.when(passes & self._holds(step)):
            if self._holders:
                self._holders.add(-1)
            if self._timer:
                self._timer.start(self.plan.delay)

    def _holds(self, step: Step) -> Number:
        return step.number(self.plan.holds_if) if self.plan.holds_if else self._code.truth(True)
