"""The on-chip RAM that stands in for a bank of global memory."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from stallscope.gateware.arrays import ArrayPort
from stallscope.gateware.delay import delayed
from stallscope.gateware.memory_port import memory_port
from stallscope.gateware.register_map import WORD_BITS, WORD_BYTES, Window
from stallscope.gateware.word_bus import ANSWER_CLOCKS, WORD_BUS, Request, select, split
from stallscope.schedule.plan import MemoryPlan


class _Access(NamedTuple):
    """A port of the design's, as a RAM sees it."""

    row: Any
    read: Any
    read_data: Any
    write_mask: Any
    write_data: Any


class BankRam(wiring.Component):
    """A RAM that the design reads and writes by the row, and the host by the word.

    Capacity: `window.size` bytes, in rows of `row_bytes`, which is a power of two. It starts with the bytes of `image`.
    Latency: a response comes in the design's next cycle after the read, whatever the host does in between.
    Rate: one access a cycle on each of the `ports`. Reads see no write of the same cycle, and the last port's write
    wins. The host shares the first: `hold` is set with a bus request, and the design must pause in the cycle after.
    Combinational paths: the bus request to `hold`.

    `enable` is set in the design's cycles. In the others, its accesses are ignored. Beyond the first port there is one
    for each of `more_write`, which only writes if that is true, and else only reads.
    """

    bus: Any
    enable: Signal
    hold: Signal
    ports: list[Any]

    def __init__(self, window: Window, row_bytes: int, *, image: bytes = b"", more_write: Sequence[bool] = ()) -> None:
        self._window, self._row_bytes, self._image, self._more_write = window, row_bytes, image, more_write
        port = memory_port(max((window.size // row_bytes - 1).bit_length(), 1), row_bytes)
        ports = In(port).array(1 + len(more_write))
        super().__init__({"bus": In(WORD_BUS), "enable": In(1), "hold": Out(1), "ports": ports})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        rows, design = self._add_memory(m, self._row_bytes, self._image), self._accept(m, self.ports[0])
        read, write = rows.read_port(), rows.write_port(granularity=8)
        for port, writes in zip(self.ports[1:], self._more_write, strict=True):
            self._add_port(m, rows, self._accept(m, port), writes=writes)
        host = Request(m, self.bus, self._window)
        words, (_, row, host_mask) = self._row_bytes // WORD_BYTES, self._locate(host)
        m.d.comb += [
            self.hold.eq(host.arriving),
            read.addr.eq(Mux(host.valid, row, design.row)),
            read.en.eq(host.read | design.read & self.enable),
            write.addr.eq(read.addr),
            write.en.eq(host_mask | Mux(self.enable, design.write_mask, 0)),
            write.data.eq(Mux(host.valid, host.data.replicate(words), design.write_data)),
        ]
        host.answer_from_row(m, self.bus, read.data, words, host.valid)

        # A host read overwrites the RAM's output, so the design's row is set aside first. Reading it again would not
        # do: the host may have changed it.
        displaced = Signal()
        set_aside = Signal.like(design.read_data, reset_less=True)
        with m.If(read.en):
            m.d.sync += displaced.eq(host.read)
        with m.If(~displaced):
            m.d.sync += set_aside.eq(read.data)
        m.d.comb += design.read_data.eq(Mux(displaced, set_aside, read.data))
        return m

    def _locate(self, host: Request) -> tuple[Any, Any, Any]:
        """The column and the row of the host's word, and the bytes of that row which it writes."""
        words = self._row_bytes // WORD_BYTES
        column, row = host.word[: exact_log2(words)], host.word[exact_log2(words) :]
        return column, row, Cat(Mux(column == n, host.mask, 0) for n in range(words))

    def _accept(self, m: Module, port: Any) -> _Access:
        request = port.request.payload
        mask, reads = Mux(port.request.valid, request.mask, 0), port.request.valid & ~request.mask.any()
        m.d.comb += port.request.ready.eq(1)
        with m.If(self.enable):
            m.d.sync += port.response.valid.eq(reads)
        return _Access(request.row, reads, port.response.payload, mask, request.data)

    def _add_port(self, m: Module, rows: Memory, access: _Access, *, writes: bool) -> None:
        port: Any = rows.write_port(granularity=8) if writes else rows.read_port()
        m.d.comb += [
            port.addr.eq(access.row),
            port.en.eq(Mux(self.enable, access.write_mask if writes else access.read, 0)),
        ]
        m.d.comb += port.data.eq(access.write_data) if writes else access.read_data.eq(port.data)

    def _add_memory(self, m: Module, size: int, image: bytes) -> Memory:
        """One that is `size` bytes wide."""
        init = _as_rows(image.rstrip(b"\0"), size)  # Amaranth is slow to take rows, even of zeros.
        # Verilog has no address of width 0, which a single row would need.
        depth = max(self._window.size // size, 2)
        # No byte is used that is read as it is written, which Yosys cannot prove. It would add registers and a bypass.
        attributes = {} if self._more_write else {"no_rw_check": "1"}
        rows: Memory = Memory(shape=8 * size, depth=depth, init=init, attrs=attributes)
        m.submodules.rows = rows
        return rows


class ResultRam(BankRam):
    """A `BankRam` that the design never reads, so that each write can take a clock to reach the block RAMs.

    They lie far apart, and whether a store writes is known late in its cycle. The host is shown the write on its way.

    Capacity, latency, rate and combinational paths: as for a `BankRam` with one port.
    """

    def elaborate(self, platform: Any) -> Module:
        m, size = Module(), self._row_bytes
        # The bytes of each two words alternate, so that the host's first choice is between outputs of one block RAM.
        order = np.arange(size).reshape(-1, 2, WORD_BYTES).transpose(0, 2, 1).ravel()
        image = np.frombuffer(self._image, np.uint8).reshape(-1, size)[:, order].tobytes()
        rows, request = self._add_memory(m, size, image), self.ports[0].request
        read, write = rows.read_port(), rows.write_port(granularity=8)
        host = Request(m, self.bus, self._window)
        column, row, host_mask = self._locate(host)
        words = self._row_bytes // WORD_BYTES
        data = delayed(m, Mux(host.valid, host.data.replicate(words), request.payload.data), 1, reset_less=True)
        writes = delayed(m, host.valid | self.enable & request.valid, 1, name="writes")
        mask = Signal.like(request.payload.mask)
        m.d.comb += [
            self.hold.eq(host.arriving),
            request.ready.eq(1),
            mask.eq(Mux(writes, delayed(m, Mux(host.valid, host_mask, request.payload.mask), 1, reset_less=True), 0)),
            read.addr.eq(row),
            read.en.eq(host.read),
            write.addr.eq(delayed(m, Mux(host.valid, row, request.payload.row), 1, name="row")),
            write.en.eq(Cat(mask[byte] for byte in order.tolist())),
            write.data.eq(Cat(data.word_select(byte, 8) for byte in order.tolist())),
        ]
        newer = Mux(host.read & (write.addr == row), mask.word_select(column, WORD_BYTES), 0)
        patch = delayed(m, Cat(select(column, split(data)), newer), ANSWER_CLOCKS - 1, name="patch")
        stored = Cat(read.data.word_select(byte, 8) for byte in order.argsort().tolist())
        host.answer_from_row(m, self.bus, stored, words, host.valid)
        for byte, is_newer in enumerate(patch[WORD_BITS:]):
            with m.If(is_newer):
                m.d.comb += self.bus.read_data.word_select(byte, 8).eq(patch.word_select(byte, 8))
        return m


class NarrowBankRam(BankRam):
    """A `BankRam` whose memory is one word wide, because one as wide as a row takes more blocks than an iCE40 has.

    Capacity and latency: as for a `BankRam` with one port.
    Rate: from each access of the design on, `hold` is set for one clock more than the row has words. The design's
    time stands still meanwhile, so none of its counts change.
    Combinational paths: also the design's access to `hold`.
    """

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        rows, design = self._add_memory(m, WORD_BYTES, self._image), self._accept(m, self.ports[0])
        read, write = rows.read_port(), rows.write_port(granularity=8)
        host = Request(m, self.bus, self._window)
        words = self._row_bytes // WORD_BYTES
        moving, will_move, reading, step = Signal(), Signal(), Signal(), Signal(range(words + 1))
        row, mask = Signal.like(design.row, reset_less=True), Signal.like(design.write_mask, reset_less=True)
        # One register shifts a written row out, and a read row in.
        shifted = Signal.like(design.read_data, reset_less=True)
        shifts = moving & ~host.valid
        m.d.comb += [
            self.hold.eq(host.arriving | will_move),
            will_move.eq(Mux(self.enable, design.read | design.write_mask.any(), moving & ~(shifts & step[-1]))),
            design.read_data.eq(shifted),
            read.addr.eq(Mux(host.valid, host.word, Cat(step[:-1], row))),
            read.en.eq(~write.en.any()),
            write.addr.eq(read.addr),
            write.en.eq(host.mask | Mux(shifts, mask[:WORD_BYTES], 0)),
            write.data.eq(Mux(host.valid, host.data, shifted[:WORD_BITS])),
        ]
        host.answer_from_row(m, self.bus, read.data, 1, host.valid)

        with m.If(self.enable | shifts):
            m.d.sync += [
                shifted.eq(Mux(moving, Cat(shifted[WORD_BITS:], read.data), design.write_data)),
                mask.eq(Mux(moving, mask[WORD_BYTES:], design.write_mask)),
            ]
        m.d.sync += moving.eq(will_move)
        with m.If(self.enable):
            m.d.sync += [reading.eq(design.read), row.eq(design.row), step.eq(0)]
        with m.Elif(shifts):
            m.d.sync += step.eq(step + 1)
        with m.Elif(reading):
            # The host has displaced the word that was on its way.
            m.d.sync += step.eq(0)
        return m


class ArrayRam(BankRam):
    """The RAM of an on-chip buffer, whose elements are `stride` bytes apart.

    Capacity: as for a `BankRam`.
    Latency: a load is answered in its own cycle, and sees a store from the next.
    Rate: one access a cycle on each of the `accesses`. Its own `ports` carry nothing.
    Combinational paths: also each load's address to its data.
    """

    def __init__(self, window: Window, stride: int, accesses: Sequence[ArrayPort], *, image: bytes = b"") -> None:
        self._stride, self._accesses = stride, accesses
        super().__init__(window, max(stride, WORD_BYTES), image=image)

    def _add_memory(self, m: Module, size: int, image: bytes) -> Memory:
        rows, stride = super()._add_memory(m, size, image), self._stride
        low_bits = exact_log2(size // stride)
        for access in self._accesses:
            port: Any = rows.write_port(granularity=8) if access.writes else rows.read_port(domain="comb")
            lane = access.addr[:low_bits] if low_bits else Const(0, 1)
            m.d.comb += port.addr.eq(access.addr >> low_bits)
            if access.writes:
                m.d.comb += port.data.eq((access.data | Const(0, 8 * stride)).replicate(size // stride))
                m.d.comb += port.en.word_select(lane, stride).eq((access.en & self.enable).replicate(stride))
            else:
                m.d.comb += access.data.eq(port.data.word_select(lane, 8 * stride))
        return rows


def initial_image(memory: MemoryPlan, bank: int) -> bytes:
    """The bytes of a bank whose buffers hold the design's data."""
    image = np.zeros(memory.bank_bytes[bank], np.uint8)
    for placed in memory.placements.values():
        if placed.bank == bank:
            placed.preload(image)
    return image.tobytes()


def _as_rows(image: bytes, size: int) -> list[int]:
    return [int.from_bytes(image[start : start + size], "little") for start in range(0, len(image), size)]
