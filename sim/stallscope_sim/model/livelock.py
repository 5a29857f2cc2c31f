"""Proves that a run which keeps moving will never end, by finding the same control state twice."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .stepper import Stepper

# A *look* notes the control state, and watches for some cycles for it to come back. There is one each time that the
# cycles stepped have doubled, and it lasts for a share of them. So a period of any length is found in the end, and a
# run that has none loses a few percent, or less once it is long.
_FIRST_LOOK = 4096
_SHARE_WATCHED, _LONG_RUN, _SHARE_OF_LONG_RUN = 8, 1 << 22, 64
_SHARE_COMPARED = 8192
"""A look may stop for one comparison in Python for each so many cycles stepped."""


@dataclass
class _Look:
    """A noted state, and how much longer to watch for it."""

    table: "np.ndarray[tuple[int], np.dtype[np.int64]]"
    """For the native code: how many cells to watch, and then the offset and the value of each."""
    relative: bytes
    """The timers and the fills, which the native code does not compare."""
    cycles_left: int
    comparisons_left: int
    contents: object = None
    """The rings, arrays and buffers that steer. They are slow to read, so they are noted once all else has repeated."""


class LivelockWatcher:
    """Runs the code, and now and then watches for a state that it has noted to come back."""

    def __init__(self, stepper: Stepper, contents: Callable[[], object], mark: Callable[[], None]) -> None:
        """`contents` gives what steers in channels and buffers. `mark` is called at what may be a period's start."""
        self._stepper, self._state, self._outside, self.mark = stepper, stepper.state, contents, mark
        self.is_on = self.has_found = False
        self.restart()

    def switch(self, *, on: bool) -> None:
        """While it is on, a run also stops when the design is quiet."""
        self.is_on, self.has_found = on, False

    def restart(self) -> None:
        """Forgets what it has seen. Call it after anything that the host does to the design."""
        self._stepped, self._next_look = 0, _FIRST_LOOK
        self._look: _Look | None = None

    def run(self, until: int, most_cycles: int) -> int:
        """Returns the cycles stepped through. It sets `has_found` if a whole period has just ended."""
        if not self.is_on:
            return self._stepper.run(until, most_cycles, records=True)
        if self._look:
            return self._watch(self._look, until, most_cycles)
        most_cycles = min(most_cycles, self._next_look - self._stepped)
        stepped = self._stepper.run(until, most_cycles, stop_when_quiet=True, records=True)
        self._stepped += stepped
        if self._stepped >= self._next_look:
            self._look = self._new_look()
        return stepped

    def repeats_after(self, go_on: Callable[[], None]) -> bool:
        """Whether the state that steers is the same again after `go_on`."""

        def control_state() -> object:
            return self._new_look().table.tobytes(), self._relative(), self._contents()

        self._look, before = None, control_state()
        go_on()
        return control_state() == before

    def _watch(self, look: _Look, until: int, most_cycles: int) -> int:
        stepped = self._stepper.watch(until, min(most_cycles, look.cycles_left), look.table.ctypes.data)
        self._stepped += stepped
        look.cycles_left -= stepped
        if stepped and np.array_equal(self._state.words[look.table[1::2] // 8], look.table[2::2]):
            look.comparisons_left -= 1
            if self._relative() == look.relative:
                contents = self._contents()
                self.has_found = contents == look.contents
                if look.contents is None:
                    look.contents = contents
                    self.mark()
        if not self.has_found and (look.cycles_left <= 0 or look.comparisons_left <= 0):
            self._look, self._next_look = None, 2 * self._stepped
        return stepped

    def _new_look(self) -> _Look:
        cells = self._stepper.program.code.control.cells
        offsets = np.array([cell.offset + at for cell in cells for at in range(0, -(-cell.bits // 8), 8)], np.int64)
        table = np.concatenate([[len(offsets)], np.column_stack([offsets, self._state.words[offsets // 8]]).ravel()])
        cycles = max(min(self._stepped, _LONG_RUN) // _SHARE_WATCHED, self._stepped // _SHARE_OF_LONG_RUN)
        return _Look(table, self._relative(), cycles, 64 + self._stepped // _SHARE_COMPARED)

    def _relative(self) -> bytes:
        words, now = self._state.words, self._stepper.now
        deadlines, ahead, behind = self._relative_words
        return np.maximum(words[deadlines] - now, 0).tobytes() + (words[ahead] - words[behind]).tobytes()

    @cached_property
    def _relative_words(self) -> list["np.ndarray[tuple[int], np.dtype[np.intp]]"]:
        control = self._stepper.program.code.control
        lists = control.deadlines, *([pair[side] for pair in control.differences] for side in (0, 1))
        return [np.array([cell.offset // 8 for cell in cells], np.intp) for cells in lists]

    def _contents(self) -> object:
        program = self._stepper.program
        now = self._state[program.cycle]
        return [read(self._state, now) for read in program.code.control.contents], self._outside()
