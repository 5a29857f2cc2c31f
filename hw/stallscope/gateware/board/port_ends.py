"""What feeds a design's input ports and drains its output ports on a board, as an engine does in a run."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from stallscope.design.resources import Words
from stallscope.gateware.board.board_map import RING_BITS, RING_WORDS, Recording
from stallscope.gateware.register_map import WORD_BYTES
from stallscope.gateware.word_bus import WORD_BUS, Request


class Player(wiring.Component):
    """Offers the rows of `data` from a ROM, each once. `count` is the number that have been taken.

    Capacity: all of `data`. Latency: `o` must not be read in the first cycle after a reset.
    Rate: one word a cycle. Combinational paths: none.
    """

    o: Any
    count: Signal

    def __init__(self, bits: int, data: Words) -> None:
        self._words = [int.from_bytes(row.tobytes(), "little") for row in data]
        super().__init__({"o": Out(stream.Signature(bits)), "count": Out(range(max(len(data), 1) + 1))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # Verilog has no address of width 0, which a single row would need.
        rom: Memory = Memory(shape=len(self.o.payload), depth=max(len(self._words), 2), init=self._words)
        m.submodules.rom = rom
        read, following = rom.read_port(), Signal.like(self.count)
        m.d.comb += [
            self.o.valid.eq(self.count != len(self._words)),
            following.eq(Mux(self.o.valid & self.o.ready, self.count + 1, self.count)),
            read.addr.eq(following),
            self.o.payload.eq(read.data),
        ]
        m.d.sync += self.count.eq(following)
        return m


class Recorder(wiring.Component):
    """Takes every word, and shows the latest in the recording's window, which is read-only.

    Capacity: RING_WORDS. `half_full` is set a cycle after `count` is half that many ahead of `taken`.
    Latency: `count` includes a word from the next cycle on.
    Rate: one word a cycle on either side. Combinational paths: none.
    """

    i: Any
    bus: Any
    count: Signal
    taken: Signal
    half_full: Signal

    def __init__(self, recording: Recording, counter_bits: int) -> None:
        self._recording = recording
        members = {"i": In(stream.Signature(recording.port.bits, always_ready=True)), "bus": In(WORD_BUS)}
        super().__init__({**members, "count": Out(counter_bits), "taken": In(RING_BITS), "half_full": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # The host reads only words that have been counted, so never one that is being written.
        ring: Memory = Memory(shape=len(self.i.payload), depth=RING_WORDS, init=[], attrs={"no_rw_check": "1"})
        m.submodules.ring = ring
        read, write = ring.read_port(), ring.write_port()
        host, words = Request(m, self.bus, self._recording.window), self._recording.stride // WORD_BYTES
        m.d.comb += [
            write.addr.eq(self.count),
            write.data.eq(self.i.payload),
            write.en.eq(self.i.valid),
            read.addr.eq(host.word[(words - 1).bit_length() :]),
        ]
        host.answer_from_row(m, self.bus, read.data, words, host.read)
        with m.If(self.i.valid):
            m.d.sync += self.count.eq(self.count + 1)
        m.d.sync += self.half_full.eq((self.count[:RING_BITS] - self.taken)[RING_BITS - 1])
        return m
