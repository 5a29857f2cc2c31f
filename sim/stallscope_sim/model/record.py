"""The record of a run: in which cycle each step left each station, and each word moved.

It watches counts that the model keeps anyway, so the model's code is the same with and without it. A long run is
recorded only in some windows, which bounds both the memory and the time that it takes.
"""

import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from stallscope.schedule.actions import is_blocking
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.windows import Window

from .array_loops import Items, Variable, array_loop, each_below
from .emit.code import Code
from .emit.numbers import POINTER, WORD, Number
from .emit.places import Cell
from .emit.state import State
from .whole.program import Program

_MOST_EVENTS, _WINDOW_EVENTS, _WINDOW_EVENTS_A_ROW, _FEWEST_WINDOWS = 1 << 17, 1 << 14, 20, 8
_USED, _END, _CYCLE, _WANTS_PYTHON, _ROOM, _ROWS = range(6)
"""The items of a window's header."""


class Recorder:
    def __init__(self, schedule: Schedule, program: Program, state: State, first_events: int) -> None:
        """The first window starts with the run, and has room for at least `first_events`."""
        self._program, self._state = program, state
        cells = np.array([[cell.offset // 8 for cell in row] for row in _rows(schedule, program)], np.int64)
        self._counts, self._waits = (np.ascontiguousarray(column) for column in cells.reshape(-1, 2).T)
        self._window_events = max(_WINDOW_EVENTS, _WINDOW_EVENTS_A_ROW * len(cells))
        self._most_windows = max(_MOST_EVENTS // self._window_events, _FEWEST_WINDOWS)
        self._windows: list[Window] = []
        self._is_open = False
        self._open(max(_MOST_EVENTS, first_events))

    def windows(self) -> list[Window]:
        """Once the run is over. The last ends with it, if need be as an empty one."""
        self._close()
        if self._header[_END] < self._state[self._program.cycle]:
            self._open(0)
            self._close()
        # The model may run on to drain its ports, and so open a window that is no part of the run.
        return list(self._windows)

    def wants(self, cycle: int) -> bool:
        """Whether a window should start by this cycle. They are spaced by a share of the run so far."""
        end = int(self._header[_END])
        return not self._is_open and cycle >= end + end // self._most_windows

    def before_jump(self, until: int) -> bool:
        """Starts a window if the jump is long, as none so far need show the steady state that it passes over."""
        self._close()
        if wanted := self.wants(until):
            self._open(self._window_events)
        return wanted

    @property
    def is_open(self) -> bool:
        return self._is_open

    def call(self, entry: Any, state: int, heap: int, until: int, most_cycles: int, last: int) -> int:
        """Does what the entry of the model's code does, and records that."""
        now = self._state[self._program.cycle]
        if now != self._header[_END]:
            self._close()
        if self.wants(now):
            self._open(self._window_events)
        stepped = 0
        if self._is_open:
            address, words = ctypes.cast(entry, ctypes.c_void_p).value, self._state.words
            watched = self._header, self._counts, self._waits, self._seen, self._windows[-1].log
            stepped = _step_and_record(address, state, heap, until, most_cycles, last, words, *watched)
            if self._header[_USED] <= self._header[_ROOM]:
                return stepped
            self._close()
        return stepped + int(entry(state, heap, until, most_cycles - stepped, last))

    def _open(self, events: int) -> None:
        words, code, now = self._state.words, self._program.code, self._state[self._program.cycle]
        if len(self._windows) > self._most_windows:
            # A window stands for the cycles up to the next, so the one before it takes those over.
            spans = np.diff([*(each.start for each in self._windows[1:]), now])
            del self._windows[1 + int(spans.argmin())]
        self._seen, rows = words[self._counts], len(self._counts)
        positions = self._program.cycle.offset // 8, code.wants_python.offset // 8
        self._header: NDArray[np.int64] = np.array([0, now, *positions, events, rows], np.int64)
        log = np.empty((events + rows, 3), np.int64)
        self._windows.append(Window(now, now, self._seen.copy(), words[self._waits], log))
        self._is_open = True

    def _close(self) -> None:
        if self._is_open:
            window, self._is_open = self._windows[-1], False
            window.end, window.log = int(self._header[_END]), window.log[: self._header[_USED]]


def _rows(schedule: Schedule, program: Program) -> Iterator[tuple[Cell, Cell]]:
    units = program.parts.units
    yield from ((cell, cell) for unit in units for pipeline in unit.pipelines for cell in pipeline.departed)
    sites = [{site: code for pipeline in unit.pipelines for site, code in pipeline.sites.items()} for unit in units]
    for plan in schedule.sites:
        site = sites[plan.unit][plan.site]
        yield site.transfers, site.stalled if is_blocking(plan.site) else site.last_failure
    yield from ((each.written, each.written) for each in program.parts.channels if each.plan.writer is None)
    yield from ((each.read, each.read) for each in program.parts.channels if each.plan.reader is None)
    yield from ((unit.launches, unit.launches) for unit in units)


@array_loop
def _step_and_record(code: Code, entry: Number, *arguments: Any) -> Number:
    state, heap, until, most_cycles, last, words, header, counts, waits, seen, log = arguments
    builder, stepped, used = code.builder, Variable(code, 0), Variable(code, header[_USED])
    function = builder.inttoptr(entry.raw, ir.FunctionType(WORD, [POINTER, POINTER, WORD, WORD, WORD]).as_pointer())
    regions = [builder.inttoptr(each.raw, POINTER) for each in (state, heap)]

    def goes_on() -> Number:
        in_time = (words[header[_CYCLE]] < until) & (stepped.get() < most_cycles)
        goes: Number = in_time & words[header[_WANTS_PYTHON]].equals(0) & (used.get() <= header[_ROOM])
        return goes

    with code.repeat(goes_on):
        cycle = words[header[_CYCLE]]
        builder.call(function, [*regions, until.raw, WORD(1), last.raw])
        stepped.next()
        with each_below(code, header[_ROWS]) as row, code.when((count := words[counts[row]]).differs(seen[row])):
            seen[row] = count
            _append(log, used, cycle, row, words[waits[row]])
    header[_USED], header[_END] = used.get(), words[header[_CYCLE]]
    return stepped.get()


def _append(log: Items, used: Variable, *line: Number) -> None:
    first = used.next() * len(line)
    for column, item in enumerate(line):
        log[first + column] = item
