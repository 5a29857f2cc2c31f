"""The on-chip RAM that stands in for a bank of global memory."""

from typing import Any

import numpy as np
from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from stallscope.gateware.register_map import WORD_BITS, WORD_BYTES, Window
from stallscope.gateware.word_bus import WORD_BUS, Request
from stallscope.schedule.plan import MemoryPlan


class BankRam(wiring.Component):
    """A RAM that the design reads and writes by the row, and the host by the word. It has one address port.

    Capacity: `window.size` bytes, in rows of `row_bytes`, which is a power of two. It starts with the bytes of `image`.
    Latency: `read_data` is the row in the design's next cycle after `read`, whatever the host does in between.
    Rate: one access a cycle. `hold` is set with a bus request, and the design must pause in the cycle after.
    Combinational paths: the bus request to `hold`.

    `enable` is set in the design's cycles. In the others, its access is ignored.
    """

    bus: Any
    enable: Signal
    hold: Signal
    row: Signal
    read: Signal
    read_data: Signal
    write_mask: Signal
    write_data: Signal

    def __init__(self, window: Window, row_bytes: int, *, image: bytes = b"") -> None:
        self._window, self._row_bytes, self._image = window, row_bytes, image
        super().__init__(
            {
                "bus": In(WORD_BUS),
                "enable": In(1),
                "hold": Out(1),
                "row": In(max((window.size // row_bytes - 1).bit_length(), 1)),
                "read": In(1),
                "read_data": Out(8 * row_bytes),
                "write_mask": In(row_bytes),
                "write_data": In(8 * row_bytes),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        read, write = self._add_memory(m, self._row_bytes)
        host = Request(m, self.bus, self._window)
        words = self._row_bytes // WORD_BYTES
        column, row = host.word[: (words - 1).bit_length()], host.word[(words - 1).bit_length() :]
        host_mask = Cat(Mux(column == n, host.mask, 0) for n in range(words))
        m.d.comb += [
            self.hold.eq(host.arriving),
            read.addr.eq(Mux(host.valid, row, self.row)),
            read.en.eq(host.read | self.read & self.enable),
            write.addr.eq(read.addr),
            write.en.eq(host_mask | Mux(self.enable, self.write_mask, 0)),
            write.data.eq(Mux(host.valid, host.data.replicate(words), self.write_data)),
        ]
        host.answer_from_row(m, self.bus, read.data, words, host.valid)

        # A host read overwrites the RAM's output, so the design's row is set aside first. Reading it again would not
        # do: the host may have changed it.
        displaced = Signal()
        set_aside = Signal.like(self.read_data, reset_less=True)
        with m.If(read.en):
            m.d.sync += displaced.eq(host.read)
        with m.If(~displaced):
            m.d.sync += set_aside.eq(read.data)
        m.d.comb += self.read_data.eq(Mux(displaced, set_aside, read.data))
        return m

    def _add_memory(self, m: Module, size: int) -> tuple[Any, Any]:
        """The read and the write port of a memory that is `size` bytes wide."""
        init = _as_rows(self._image.rstrip(b"\0"), size)  # Amaranth is slow to take rows, even of zeros.
        # Verilog has no address of width 0, which a single row would need.
        depth = max(self._window.size // size, 2)
        # No cycle both reads and writes, which Yosys cannot prove. It would add two rows of registers and a bypass.
        rows: Memory = Memory(shape=8 * size, depth=depth, init=init, attrs={"no_rw_check": "1"})
        m.submodules.rows = rows
        return rows.read_port(), rows.write_port(granularity=8)


class NarrowBankRam(BankRam):
    """A `BankRam` whose memory is one word wide, because one as wide as a row takes more blocks than an iCE40 has.

    Capacity and latency: as for `BankRam`.
    Rate: from each access of the design on, `hold` is set for one clock more than the row has words. The design's
    time stands still meanwhile, so none of its counts change.
    Combinational paths: also the design's access to `hold`.
    """

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        read, write = self._add_memory(m, WORD_BYTES)
        host = Request(m, self.bus, self._window)
        words = self._row_bytes // WORD_BYTES
        moving, will_move, reading, step = Signal(), Signal(), Signal(), Signal(range(words + 1))
        row, mask = Signal.like(self.row, reset_less=True), Signal.like(self.write_mask, reset_less=True)
        # One register shifts a written row out, and a read row in.
        shifted = Signal.like(self.read_data, reset_less=True)
        shifts = moving & ~host.valid
        m.d.comb += [
            self.hold.eq(host.arriving | will_move),
            will_move.eq(Mux(self.enable, self.read | self.write_mask.any(), moving & ~(shifts & step[-1]))),
            self.read_data.eq(shifted),
            read.addr.eq(Mux(host.valid, host.word, Cat(step[:-1], row))),
            read.en.eq(~write.en.any()),
            write.addr.eq(read.addr),
            write.en.eq(host.mask | Mux(shifts, mask[:WORD_BYTES], 0)),
            write.data.eq(Mux(host.valid, host.data, shifted[:WORD_BITS])),
        ]
        host.answer_from_row(m, self.bus, read.data, 1, host.valid)

        with m.If(self.enable | shifts):
            m.d.sync += [
                shifted.eq(Mux(moving, Cat(shifted[WORD_BITS:], read.data), self.write_data)),
                mask.eq(Mux(moving, mask[WORD_BYTES:], self.write_mask)),
            ]
        m.d.sync += moving.eq(will_move)
        with m.If(self.enable):
            m.d.sync += [reading.eq(self.read), row.eq(self.row), step.eq(0)]
        with m.Elif(shifts):
            m.d.sync += step.eq(step + 1)
        with m.Elif(reading):
            # The host has displaced the word that was on its way.
            m.d.sync += step.eq(0)
        return m


def initial_image(memory: MemoryPlan, bank: int) -> bytes:
    """The bytes of a bank whose buffers hold the design's data."""
    image = np.zeros(memory.bank_bytes[bank], np.uint8)
    for buffer, placed in memory.placements.items():
        if buffer.bank == bank:
            placed.preload(image)
    return image.tobytes()


def _as_rows(image: bytes, size: int) -> list[int]:
    return [int.from_bytes(image[start : start + size], "little") for start in range(0, len(image), size)]
