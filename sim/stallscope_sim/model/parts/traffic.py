"""When an input's words arrive, and when an output's sink is ready, in the generated code."""

import numpy as np
from numpy.typing import NDArray

from ..emit.code import Code
from ..emit.numbers import WORD, Number
from ..emit.places import Region
from .pause import Pause


class _Table:
    def __init__(self, code: Code, numbers: NDArray[np.int64]) -> None:
        self._code, self._place = code, code.place(Region.HEAP, numbers.nbytes, numbers.tobytes())

    def __getitem__(self, index: Number) -> Number:
        return Number(self._code, self._code.builder.load(self._place.address(index * 8), typ=WORD))


class ArrivalTimes:
    """It keeps runs of equal gaps between words. Within one nothing is looked up, so skipping ahead can jump."""

    def __init__(self, code: Code, cycles: NDArray[np.int64]) -> None:
        gaps = np.diff(cycles, append=cycles[-1])
        starts = np.flatnonzero(np.diff(gaps, prepend=-1))
        # The last word leads to one more run, of which nothing is used.
        lengths = np.diff(starts, append=[len(gaps), len(gaps) + 1])
        self._code, self._gaps, self._lengths = code, _Table(code, np.append(gaps[starts], 0)), _Table(code, lengths)
        self._next = code.deadline(int(cycles[0]))
        self._run, self._gap, self._left = code.cell(), code.cell(int(gaps[0])), code.cell(int(lengths[0]))

    def is_due(self) -> Number:
        return self._next.get() <= self._code.now

    def go_to_next_word(self) -> None:
        self._next.add(self._gap.get())
        self._left.add(-1)
        with self._code.when(self._left.get() < 1):
            self._run.add(1)
            self._gap.set(self._gaps[self._run.get()])
            self._left.set(self._lengths[self._run.get()])

    def is_busy(self) -> Number:
        return ~self.is_due()

    def report_timers(self, pause: Pause) -> None:
        """After the last word, its arrival stays, which has passed."""
        pause.add_timer(self._next.get())


class ReadyPattern:
    def __init__(self, code: Code, pattern: bytes) -> None:
        self._code, self._period = code, len(pattern)
        ready, phases = np.flatnonzero(np.frombuffer(pattern * 2, np.uint8)), np.arange(len(pattern))
        self._waits = _Table(code, ready[np.searchsorted(ready, phases)] - phases)
        """For each cycle of the pattern, how long it is until the sink is ready."""
        self._phase = code.control_cell()
        """Of the last cycle run. It is kept since it has to repeat in a livelock."""
        self._is_awaited = code.wire()

    def allows(self, has_word: Number) -> Number:
        self._phase.set(self._code.now % self._period)
        self._is_awaited.set(has_word)
        return self._waits[self._phase.get()] < 1

    def is_busy(self) -> Number:
        """Asleep, it would not keep its phase."""
        return self._code.truth(True)

    def report_timers(self, pause: Pause) -> None:
        with self._code.when(self._is_awaited.get()):
            pause.add_timer(self._code.now + self._waits[self._phase.get()])

    def skip(self, cycles: Number) -> None:
        self._phase.set((self._code.now + cycles) % self._period)
