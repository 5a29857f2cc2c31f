"""Runs the model's code on one state, cycle by cycle."""

from .emit.state import State
from .native import Native
from .record import Recorder
from .whole.entries import RUN, WATCH
from .whole.program import Program

# Python can only see a signal between two calls of the native code. This much work takes some milliseconds.
_STATION_CYCLES_A_CALL = 1 << 20
_MOST_SAMPLED_CALLS, _SAMPLED_CYCLES = 64, 1024


class Stepper:
    """Each call returns the cycles that it stepped through.

    It ends at cycle `until`, after `most_cycles`, when the code sets `wants_python`, or else after some milliseconds.
    """

    def __init__(self, program: Program, native: Native, state: State) -> None:
        self.program, self.state, self._native = program, state, native
        self.recorder: Recorder | None = None
        self._slice = _STATION_CYCLES_A_CALL // (program.stations + 16) + 1
        self.stepped = 0
        """The cycles so far, without those that were skipped."""

    @property
    def now(self) -> int:
        return self.state[self.program.cycle]

    @property
    def wants_python(self) -> bool:
        return bool(self.state[self.program.code.wants_python])

    def run(self, until: int, most_cycles: int, *, stop_when_quiet: bool = False, records: bool = False) -> int:
        """It `records` only cycles that are not run on trial."""
        return self._call(RUN, until, most_cycles, stop_when_quiet, records)

    def sample(self, until: int) -> None:
        """Steps through the start of a jump, for the record."""
        if self.recorder and self.recorder.before_jump(until):
            for _ in range(_MOST_SAMPLED_CALLS):
                if self.recorder.is_open:
                    self.run(until, _SAMPLED_CYCLES, records=True)

    def watch(self, until: int, most_cycles: int, table: int) -> int:
        return self._call(WATCH, until, most_cycles, table, records=True)

    def _call(self, entry: str, until: int, most_cycles: int, last: int, records: bool) -> int:
        through = self.recorder.call if records and self.recorder else None
        arguments = *self.state.addresses, until, min(most_cycles, self._slice), last
        stepped = self._native.call(entry, *arguments, through=through)
        self.stepped += stepped
        return stepped
