"""The turns that sites take at an AXI4 master."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from stallscope.gateware.arbiter import RoundRobin
from stallscope.gateware.axi_memory.master import AxiMaster, Sizes, axi_signature
from stallscope.gateware.logic import one_hot, or_of
from stallscope.gateware.memory_port import memory_port
from stallscope.gateware.queue import Queue
from stallscope.gateware.register_map import AXI_ADDRESS_BITS, PAGE_BITS
from stallscope.schedule.banks import BankPort

# A stream of 32-bit elements needs a word every 16 cycles. And the default latency of a load, 130 cycles, still covers
# this wait, the master's registers and a memory that takes 100.
_GATHER_CYCLES = 18
_SIZES = Sizes()


class AxiBank(wiring.Component):
    """Serves the requests on `ports`, each of which reads, writes or does both as its entry in `kinds` says, by `axi`.

    `enable` is set in the design's cycles. The bus goes on in the others too, and responses wait here.

    Capacity: two cycles' requests, and that of an `AxiMaster`.
    Latency: a read takes the bus's latency and five cycles, and up to 20 more while its burst gathers.
    Rate: a read and a write in each cycle, or in as many as a row has words. From an atomic's read to its write, no
    other port writes.
    Combinational paths: `enable` and each `valid` to every `ready`, and a `valid` to `busy` and its `unsettled`.

    After an error response, `failed` is set, `failed_port` and `failed_address` tell of the burst, and the bank
    neither serves nor answers any port.
    """

    ports: list[Any]
    axi: Any
    enable: Signal
    page: Signal
    busy: Signal
    failed: Signal
    failed_port: Signal
    failed_address: Signal

    def __init__(self, kinds: Sequence[BankPort], *, row_bits: int, row_bytes: int, sizes: Sizes = _SIZES) -> None:
        self._kinds, self._sizes, self._part_bits = kinds, sizes, exact_log2(row_bytes // sizes.word_bytes)
        self._word_bits = max(row_bits + self._part_bits, sizes.longest.bit_length())
        self._readers = [number for number, kind in enumerate(kinds) if kind.reads]
        self._writers = [number for number, kind in enumerate(kinds) if kind.writes]
        members = {"ports": In(memory_port(row_bits, row_bytes, settles=True)).array(len(kinds)), "enable": In(1)}
        members |= {"axi": Out(axi_signature(sizes.word_bytes)), "page": In(AXI_ADDRESS_BITS - PAGE_BITS)}
        members |= {"busy": Out(1), "failed": Out(1), "failed_port": Out(max(len(kinds).bit_length(), 1))}
        super().__init__(members | {"failed_address": Out(AXI_ADDRESS_BITS)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        if not self._kinds:
            return m
        read_waits, write_waits = (
            [0 if self._kinds[number].is_atomic else _GATHER_CYCLES for number in numbers] or [0]
            for numbers in (self._readers, self._writers)
        )
        m.submodules.master = master = AxiMaster(read_waits, write_waits, word_bits=self._word_bits, sizes=self._sizes)
        wiring.connect(m, master.axi, wiring.flipped(self.axi))
        has_room = Signal()
        reading, writing = self._grant(m, has_room & self.enable & ~master.failed)
        waiting = self._queue(m, master, reading, writing)
        self._respond(m, master)
        ports = [
            one_hot([master.failure.site == site for site in range(len(numbers))], [Const(n) for n in numbers or [0]])
            for numbers in (self._writers, self._readers)
        ]
        m.d.comb += [
            master.page.eq(self.page),
            has_room.eq(waiting.i.ready),
            self.busy.eq(Cat(master.busy, waiting.o.valid, *(port.request.valid for port in self.ports)).any()),
            self.failed.eq(master.failed),
            self.failed_port.eq(Mux(master.failure.writes, *ports)),
            self.failed_address.eq(master.failure.address),
        ]
        return m

    def _grant(self, m: Module, is_open: Value) -> tuple[Value, Value]:
        """A bit for each reader whose read is accepted in this cycle, and the same for the writers."""
        count = len(self.ports)
        loads = sum((not kind.writes) << number for number, kind in enumerate(self._kinds))
        atomics = sum(kind.is_atomic << number for number, kind in enumerate(self._kinds))
        m.submodules.load_turns = load_turns = RoundRobin(count)
        m.submodules.store_turns = store_turns = RoundRobin(count)
        asking, updating, starting = Signal(count), Signal(count), Signal(count)
        # An atomic's read takes a turn among the stores, which would otherwise starve between one atomic and the next.
        m.d.comb += [
            asking.eq(Mux(is_open, Cat(port.request.valid for port in self.ports), 0)),
            store_turns.requests.eq(asking & Mux(updating.any(), updating, ~Const(loads, count))),
            starting.eq(store_turns.grants & atomics & ~updating),
            load_turns.requests.eq(Mux(starting.any(), 0, asking & loads)),
        ]
        m.d.sync += updating.eq((updating ^ store_turns.grants) & atomics)
        reading, writing = load_turns.grants | starting, store_turns.grants & ~starting
        m.d.comb += Cat(port.request.ready for port in self.ports).eq(load_turns.grants | store_turns.grants)
        return Cat(reading[n] for n in self._readers), Cat(writing[n] for n in self._writers)

    def _queue(self, m: Module, master: AxiMaster, reading: Value, writing: Value) -> Queue:
        """Hands the rows to the master word by word, through registers that keep its search off the sites' paths."""

        def granted(grants: Value, numbers: list[int], field: str) -> Value:
            choices = [self.ports[number].request.payload[field] for number in numbers]
            return one_hot(list(grants), choices) if numbers else Const(0, 1)

        fields = [
            reading.any() if self._readers else Const(0),
            writing.any() if self._writers else Const(0),
            _position(reading),
            granted(reading, self._readers, "row"),
            _position(writing),
            *(granted(writing, self._writers, field) for field in ("row", "mask", "data")),
        ]
        held = [Signal(len(field), name="held") for field in fields]
        reads, writes, reader, read_row, writer, write_row, mask, row_data = held
        m.submodules.waiting = waiting = Queue(len(Cat(fields)), 2, registered=True)
        part, request = self._part(m, master.i.valid & master.i.ready), master.i.payload
        m.d.comb += [
            waiting.i.valid.eq(fields[0] | fields[1]),
            waiting.i.payload.eq(Cat(fields)),
            Cat(held).eq(waiting.o.payload),
            master.i.valid.eq(waiting.o.valid),
            waiting.o.ready.eq(master.i.ready & _is_last(part)),
            Cat(request.reads, request.writes).eq(Cat(reads, writes)),
            request.read.site.eq(reader),
            request.read.word.eq(Cat(part, read_row)),
            request.write.site.eq(writer),
            request.write.word.eq(Cat(part, write_row)),
        ]
        for word, row in ((request.mask, mask), (request.data, row_data)) if self._writers else ():
            m.d.comb += word.eq(row.word_select(part, len(word)) if len(part) else row)
        for site, number in enumerate(self._writers):
            port, queued = self.ports[number], Signal(range(waiting.depth + 1), name=f"queued{number}")
            leaves = waiting.o.valid & waiting.o.ready & writes & (writer == site)
            m.d.sync += queued.eq(queued + writing[site] - leaves)
            m.d.comb += port.unsettled.eq(port.request.valid | queued.any() | master.unanswered[site])
        return waiting

    def _respond(self, m: Module, master: AxiMaster) -> None:
        word, takes = master.o.payload.data, master.o.valid & self.enable
        part, row = self._part(m, takes), word
        if len(part):
            earlier = Signal(((1 << len(part)) - 1) * len(word), reset_less=True)
            row = Cat(earlier, word)
            with m.If(takes):
                m.d.sync += earlier.eq(row[len(word) :])
        m.d.comb += master.o.ready.eq(self.enable)
        for site, number in enumerate(self._readers):
            response = self.ports[number].response
            m.d.comb += response.valid.eq(master.o.valid & _is_last(part) & (master.o.payload.site == site))
            m.d.comb += response.payload.eq(row)

    def _part(self, m: Module, moves: Value) -> Value:
        """Counts the words of a row."""
        if not self._part_bits:
            return Cat()
        part = Signal(self._part_bits)
        m.d.sync += part.eq(part + moves)
        return part


def _is_last(part: Value) -> Value:
    return part.all() if len(part) else Const(1)


def _position(grants: Value) -> Value:
    return or_of([Const(0, 1), *(Mux(bit, position, 0) for position, bit in enumerate(grants))])
