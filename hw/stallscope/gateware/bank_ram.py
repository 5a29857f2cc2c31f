"""The on-chip RAM that stands in for a bank of global memory."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from stallscope.gateware.axi_lite import WORD_BUS
from stallscope.gateware.register_file import select
from stallscope.gateware.register_map import WORD_BITS, WORD_BYTES, Window
from stallscope.schedule.plan import MemoryPlan


class BankRam(wiring.Component):
    """A RAM that the design reads and writes by the row, and the host by the word. It has one address port.

    Capacity: `window.size` bytes, in rows of `row_bytes`, which is a power of two.
    Latency: `read_data` is the row from the cycle after `read` until the next `read`, whatever the host does.
    Rate: one access a cycle. While `borrowed` is set the host has the RAM, and the design's access is ignored.
    Combinational paths: the bus request to `borrowed` and `bus.accepted`.
    """

    bus: Any
    borrowed: Signal
    row: Signal
    read: Signal
    read_data: Signal
    write_mask: Signal
    write_data: Signal

    def __init__(self, window: Window, row_bytes: int, *, init: Iterable[int] = ()) -> None:
        self._window, self._row_bytes, self._init = window, row_bytes, list(init)
        self._rows = window.size // row_bytes
        super().__init__(
            {
                "bus": In(WORD_BUS),
                "borrowed": Out(1),
                "row": In(max((self._rows - 1).bit_length(), 1)),
                "read": In(1),
                "read_data": Out(8 * row_bytes),
                "write_mask": In(row_bytes),
                "write_data": In(8 * row_bytes),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bus = self.bus
        # Verilog has no address of width 0, which a single row would need.
        rows: Memory = Memory(shape=8 * self._row_bytes, depth=max(self._rows, 2), init=self._init)
        m.submodules.rows = rows
        read = rows.read_port()
        write = rows.write_port(granularity=8)

        row_words = self._row_bytes // WORD_BYTES
        first, words = self._window.address // WORD_BYTES, self._window.size // WORD_BYTES
        offset_bits, column_bits = (words - 1).bit_length(), (row_words - 1).bit_length()
        offset = bus.address[:offset_bits]
        in_window = (bus.address[offset_bits:] == first >> offset_bits) & (offset < words)
        column = offset[:column_bits]
        m.d.comb += [self.borrowed.eq((bus.read | bus.write) & in_window), bus.accepted.eq(self.borrowed)]

        host_mask = Mux(bus.write, bus.write_mask, 0) << (column * WORD_BYTES)[: column_bits + 2]
        m.d.comb += [
            read.addr.eq(Mux(self.borrowed, offset[column_bits:], self.row)),
            read.en.eq(Mux(self.borrowed, bus.read, self.read)),
            write.addr.eq(read.addr),
            write.en.eq(Mux(self.borrowed, host_mask, self.write_mask)),
            write.data.eq(Mux(self.borrowed, bus.write_data.replicate(row_words), self.write_data)),
        ]

        host_has_read, host_column = Signal(), Signal(column_bits)
        m.d.sync += [host_has_read.eq(self.borrowed & bus.read), host_column.eq(column)]
        columns = [read.data.word_select(n, WORD_BITS) for n in range(row_words)]
        m.d.comb += bus.read_data.eq(Mux(host_has_read, select(host_column, columns), 0))

        # A host read overwrites the RAM's output, so the design's row is set aside first. Reading it again would not
        # do: the host may have changed it.
        displaced = Signal()
        set_aside = Signal.like(self.read_data, reset_less=True)
        with m.If(read.en):
            m.d.sync += displaced.eq(self.borrowed)
            with m.If(self.borrowed & ~displaced):
                m.d.sync += set_aside.eq(read.data)
        m.d.comb += self.read_data.eq(Mux(displaced, set_aside, read.data))
        return m


def initial_rows(memory: MemoryPlan, bank: int) -> list[int]:
    """The rows of a bank whose buffers hold the design's data."""
    image = np.zeros(memory.bank_bytes[bank], np.uint8)
    for buffer, placed in memory.placements.items():
        if buffer.bank == bank:
            placed.preload(image)
    return [int.from_bytes(row.tobytes(), "little") for row in image.reshape(-1, memory.row_bytes)]
