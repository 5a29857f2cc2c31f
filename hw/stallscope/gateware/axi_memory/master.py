# amaranth: UnusedElaboratable=no
"""An AXI4 master, which keeps the order between reads and writes that AXI does not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from stallscope.gateware.axi_memory.bursts import Bursts, entry, table
from stallscope.gateware.logic import any_of
from stallscope.gateware.queue import Queue
from stallscope.gateware.register_map import AXI_ADDRESS_BITS, AXI_BYTES, PAGE_BITS

_INCREMENTING, _NORMAL_BUFFERABLE = 0b01, 0b0011


def axi_signature(word_bytes: int = AXI_BYTES) -> wiring.Signature:
    """The directions are those of the master."""
    command = {"id": 1, "addr": AXI_ADDRESS_BITS, "len": 8, "size": 3, "burst": 2, "lock": 1, "cache": 4, "prot": 3}
    channels = {
        "aw": (Out, command | {"qos": 4}),
        "w": (Out, {"data": 8 * word_bytes, "strb": word_bytes, "last": 1}),
        "b": (In, {"id": 1, "resp": 2}),
        "ar": (Out, command | {"qos": 4}),
        "r": (In, {"id": 1, "data": 8 * word_bytes, "resp": 2, "last": 1}),
    }
    members: dict[str, Any] = {}
    for channel, (flow, wires) in channels.items():
        members |= {channel + name: flow(bits) for name, bits in wires.items()}
        members |= {f"{channel}valid": flow(1), f"{channel}ready": flow(1).flip()}
    return wiring.Signature(members)


@dataclass(frozen=True)
class Sizes:
    """All are powers of two. The defaults give each of the two RAMs no more than the depth of one block."""

    word_bytes: int = AXI_BYTES
    longest: int = 16
    """The words of a burst. They make 4 KiB at most."""
    read_words: int = 256
    read_bursts: int = 128
    write_bursts: int = 32


class AxiMaster(wiring.Component):
    """Each transfer on `i` reads a word if `reads`, and then writes one if `writes`, as if at once.

    `read_waits` and `write_waits` have an entry for each site: see `Bursts`. Word 0 lies at the 4 KiB `page`.

    The bus never waits for this side. A read is taken only if its data will find room, a write burst starts only once
    all its data is here, and `rready` and `bready` are always set.

    Capacity: as the `sizes` say.
    Latency: `o` has the words in the order of each site's reads. A read is not taken while a write to its word is
    unanswered, and a write does not start before all earlier reads are answered.
    Rate: a word a cycle in each direction.
    Combinational paths: `i.payload` to `i.ready`.

    `unanswered` has a bit for each writing site, and `busy` covers reads too. The first error response sets `failed`
    for good, and `failure` tells of its burst. From then on `i` takes nothing and `o` gives nothing.
    """

    i: Any
    o: Any
    axi: Any
    page: Signal
    unanswered: Signal
    busy: Signal
    failed: Signal
    failure: Any

    def __init__(self, read_waits: Sequence[int], write_waits: Sequence[int], *, word_bits: int, sizes: Sizes) -> None:
        self._sizes, self._low = sizes, exact_log2(sizes.longest)
        shape = {"word_bits": word_bits, "longest": sizes.longest}
        self._reads = Bursts(read_waits, **shape, slots=sizes.read_bursts, writes=False)
        self._writes = Bursts(write_waits, **shape, slots=sizes.write_bursts, writes=True)
        read, write, bits = self._reads.i.payload, self._writes.i.payload, 8 * sizes.word_bytes
        request = {"reads": 1, "writes": 1, "read": read.shape(), "write": write.shape()}
        failure = {"writes": 1, "site": max(len(read.site), len(write.site)), "address": AXI_ADDRESS_BITS}
        super().__init__(
            {
                "i": In(stream.Signature(data.StructLayout(request | {"mask": sizes.word_bytes, "data": bits}))),
                "o": Out(stream.Signature(data.StructLayout({"data": bits, "site": len(read.site)}))),
                "axi": Out(axi_signature(sizes.word_bytes)),
                "page": In(AXI_ADDRESS_BITS - PAGE_BITS),
                "unanswered": Out(len(write_waits)),
                "busy": Out(1),
                "failed": Out(1),
                "failure": Out(data.StructLayout(failure)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, request = Module(), self.i.payload
        m.submodules.reads, m.submodules.writes = reads, writes = self._reads, self._writes
        can_read = reads.i.ready & self._receive(m) & ~self._is_being_written(m, request.read.word)
        takes = self.i.valid & self.i.ready
        m.d.comb += [
            self.i.ready.eq((can_read | ~request.reads) & (writes.i.ready | ~request.writes) & ~self.failed),
            reads.i.valid.eq(takes & request.reads),
            reads.i.payload.eq(request.read),
            writes.i.valid.eq(takes & request.writes),
            writes.i.payload.eq(request.write),
            self.busy.eq((reads.opened != reads.ended) | self.unanswered.any() | self.o.valid),
        ]
        self._command(m, "ar", reads, Const(1))
        self._command(m, "aw", writes, self._send_data(m) & ~self._follows_a_read(m))
        self._note_answers(m)
        return m

    def _command(self, m: Module, channel: str, bursts: Bursts, may_start: Value) -> None:
        """Drives AR or AW, from registers."""
        wires = {name[2:]: getattr(self.axi, name) for name in self.axi.signature.members if name.startswith(channel)}
        burst = bursts.o.payload
        m.submodules[channel] = queue = Queue(AXI_ADDRESS_BITS + self._low, 2, registered=True)
        m.d.comb += [
            queue.i.payload.eq(Cat(self._address(burst.word), burst.last - burst.word[: self._low])),
            queue.i.valid.eq(bursts.o.valid & may_start),
            bursts.o.ready.eq(queue.i.ready & may_start),
            Cat(wires["addr"], wires["len"]).eq(queue.o.payload),
            wires["valid"].eq(queue.o.valid),
            queue.o.ready.eq(wires["ready"]),
            wires["size"].eq(exact_log2(self._sizes.word_bytes)),
            wires["burst"].eq(_INCREMENTING),
            wires["cache"].eq(_NORMAL_BUFFERABLE),
        ]

    def _address(self, word: Value) -> Value:
        return ((self.page << PAGE_BITS) + word * self._sizes.word_bytes)[:AXI_ADDRESS_BITS]

    def _receive(self, m: Module) -> Value:
        """Takes R into `o`, and returns whether there would be room for one more word."""
        axi, reads, most = self.axi, self._reads, self._sizes.read_words
        m.submodules.received = received = Queue(self.o.payload.shape().size, most)
        owed = Signal(range(most + 1))
        m.d.sync += owed.eq(owed + reads.i.valid - (self.o.valid & self.o.ready))
        m.d.comb += [
            axi.rready.eq(1),
            received.i.valid.eq(axi.rvalid),
            received.i.payload.eq(Cat(axi.rdata, reads.oldest.site)),
            reads.answered.eq(axi.rvalid & axi.rlast),
            self.o.payload.eq(received.o.payload),
            self.o.valid.eq(received.o.valid & ~self.failed),
            received.o.ready.eq(self.o.ready & ~self.failed),
        ]
        return owed != most

    def _send_data(self, m: Module) -> Value:
        """Keeps each word in its burst's slot and drives W, and returns whether another burst may start."""
        axi, writes, low, request = self.axi, self._writes, self._low, self.i.payload
        depth = self._sizes.write_bursts << low
        words = table(m, "words", len(request.mask) + len(request.data), depth)
        span = data.StructLayout({"first": low, "last": low, "slot": len(writes.slot)})
        m.submodules.started = started = Queue(span, 2, registered=True)
        store, fetch, burst = words.write_port(), words.read_port(), started.o.payload
        beat, position, moves = Signal(low, name="beat"), Signal(low, name="position"), ~axi.wvalid | axi.wready
        is_last = position == burst.last
        m.d.comb += [
            store.addr.eq(Cat(request.write.word[:low], writes.slot)),
            store.data.eq(Cat(request.mask, request.data)),
            store.en.eq(writes.i.valid),
            started.i.valid.eq(writes.o.valid & writes.o.ready),
            started.i.payload.eq(Cat(writes.o.payload.word[:low], writes.o.payload.last, writes.issued)),
            started.o.ready.eq(moves & is_last),
            position.eq(burst.first + beat),
            fetch.addr.eq(Cat(position, burst.slot)),
            fetch.en.eq(moves & started.o.valid),
            Cat(axi.wstrb, axi.wdata).eq(fetch.data),
        ]
        with m.If(moves):
            m.d.sync += axi.wvalid.eq(started.o.valid)
        with m.If(fetch.en):
            m.d.sync += [axi.wlast.eq(is_last), beat.eq(Mux(is_last, 0, beat + 1))]
        return started.i.ready

    def _is_being_written(self, m: Module, word: Value) -> Value:
        """Looks at all the unanswered write bursts at once, which is why they are few."""
        writes, low, hits = self._writes, self._low, []
        for slot in range(self._sizes.write_bursts):
            is_live, last = Signal(name=f"live{slot}"), Signal(low, name=f"last{slot}", reset_less=True)
            first = Signal(len(word), name=f"first{slot}", reset_less=True)
            with m.If(writes.answered & (writes.ended[:-1] == slot)):
                m.d.sync += is_live.eq(0)
            with m.If(writes.i.valid & (writes.slot == slot)):
                m.d.sync += [is_live.eq(1), last.eq(writes.i.payload.word)]
                with m.If(writes.opens):
                    m.d.sync += first.eq(writes.i.payload.word)
            hits.append(is_live & (word[low:] == first[low:]) & (first[:low] <= word[:low]) & (word[:low] <= last))
        return any_of(hits)

    def _follows_a_read(self, m: Module) -> Value:
        """Whether a read that was taken no later than the next write burst's last word is unanswered.

        It needs no addresses, because a write that waits holds up no site. A count so old that it has come round again
        only delays the burst until the reads of the moment are answered.
        """
        reads, writes, bits = self._reads, self._writes, len(self._reads.opened)
        reads_before = table(m, "reads_before", bits, self._sizes.write_bursts)
        store = reads_before.write_port()
        m.d.comb += [store.addr.eq(writes.slot), store.data.eq(_opened_after(reads)), store.en.eq(writes.i.valid)]
        ahead = (entry(m, reads_before, writes.issued) - reads.ended)[:bits]
        return ahead.any() & (ahead <= (reads.opened - reads.ended)[:bits])

    def _note_answers(self, m: Module) -> None:
        axi, writes = self.axi, self._writes
        m.d.comb += [axi.bready.eq(1), writes.answered.eq(axi.bvalid)]
        for site, is_unanswered in enumerate(self.unanswered):
            awaited = Signal.like(writes.opened, name=f"awaited{site}")
            with m.If(writes.i.valid & (writes.i.payload.site == site)):
                m.d.sync += [is_unanswered.eq(1), awaited.eq(_opened_after(writes))]
            with m.Elif((writes.ended == awaited) & ~self.failed):
                m.d.sync += is_unanswered.eq(0)
        # The upper bit of a response is set for SLVERR and DECERR.
        for bursts, is_error in ((writes, axi.bvalid & axi.bresp[1]), (self._reads, axi.rvalid & axi.rresp[1])):
            with m.If(is_error & ~self.failed):
                m.d.sync += [self.failed.eq(1), self.failure.writes.eq(bursts is writes)]
                m.d.sync += self.failure.site.eq(bursts.oldest.site)
                m.d.sync += self.failure.address.eq(self._address(bursts.oldest.word))


def _opened_after(bursts: Bursts) -> Value:
    return Value.cast(bursts.opened + (bursts.opens & bursts.i.valid))
