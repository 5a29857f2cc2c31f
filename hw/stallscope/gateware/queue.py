"""A registered FIFO that holds exactly its depth and runs at full rate."""

from typing import Any, Literal, get_args

from amaranth import Module, Mux, Shape, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from stallscope.gateware.arguments import whole_number

Storage = Literal["registers", "lut_ram", "block_ram"]

# Two words narrower than this save less in LUT RAM than its two pointers cost.
_NARROWEST_PAIR_IN_LUT_RAM = 8
# LUT RAM comes in slices of 16 words. A few slices are cheaper than a block, whose read-ahead needs a bypass register.
_DEEPEST_IN_LUT_RAM = 32
_SLICE_WORDS = 16
# From this width on, a write enable is slow to reach all the slices.
_NARROWEST_WITH_SPARE = 64


def choose_storage(subject: str, shape: ShapeLike, depth: int, storage: Storage | None) -> Storage:
    """Returns `storage` once checked or, if it is None, the kind that suits the size."""
    if storage is None:
        if depth <= 1 or (depth == 2 and Shape.cast(shape).width < _NARROWEST_PAIR_IN_LUT_RAM):
            return "registers"
        return "lut_ram" if depth <= _DEEPEST_IN_LUT_RAM else "block_ram"
    if storage not in get_args(Storage):
        kinds = ", ".join(map(repr, get_args(Storage)))
        raise ValueError(f"{subject} must be one of {kinds} or None, not {storage!r}")
    return storage


class Queue(wiring.Component):
    """A FIFO whose output comes from registers or memory alone.

    Capacity: exactly `depth` values, at least 1.
    Latency: a value written in cycle t can be read in t + 1.
    Rate: one value a cycle at every depth, as a full queue accepts a write in a cycle in which it is read.
    Combinational path: `o.ready` to `i.ready` only.

    With `registered`, it takes no write while it is full, and has no combinational path. Depth 1 halves the rate.

    `level` is the number of values held at the start of the cycle. `storage` overrides the choice by size, and never
    changes the timing. Either side may withdraw `valid` or `ready` without a transfer.
    """

    i: stream.Interface
    o: stream.Interface
    level: Signal

    def __init__(
        self, shape: ShapeLike, depth: int, *, storage: Storage | None = None, registered: bool = False
    ) -> None:
        self._registered = registered
        self.depth = whole_number("Queue depth", depth, least=1)
        self.storage = choose_storage("Queue storage", shape, depth, storage)
        self._width = Shape.cast(shape).width
        super().__init__(
            {"i": In(stream.Signature(shape)), "o": Out(stream.Signature(shape)), "level": Out(range(depth + 1))}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        push, pop = Signal(name="push"), Signal(name="pop")
        # The level never exceeds the depth, so only the bits that are set in the depth need looking at.
        full = (self.level & self.depth) == self.depth
        m.d.comb += [
            self.i.ready.eq(~full if self._registered else ~full | self.o.ready),
            self.o.valid.eq(self.level.any()),
            push.eq(self.i.valid & self.i.ready),
            pop.eq(self.o.valid & self.o.ready),
        ]
        with m.If(push != pop):
            # One adder for both directions: all ones is minus one.
            m.d.sync += self.level.eq(self.level + (pop.replicate(len(self.level)) | 1))

        if self._width:
            # A single word has no address, so it is a register whatever was asked for.
            in_registers = self.storage == "registers" or self.depth == 1
            reads_ahead = self.storage == "block_ram" or not _has_lut_ram(platform)
            head = self._shift_register(m, push) if in_registers else self._ring(m, push, pop, reads_ahead)
            m.d.comb += Value.cast(self.o.payload).eq(head)
        return m

    def _shift_register(self, m: Module, push: Value) -> Value:
        """Every write shifts all values along, so the level locates the oldest and no pointer is needed."""
        slots = [Signal(self._width, name=f"slot{n}", reset_less=True) for n in range(self.depth)]
        with m.If(push):
            m.d.sync += [slot.eq(newer) for slot, newer in zip(slots, [self.i.payload, *slots], strict=False)]
        head = Signal(self._width)
        m.d.comb += head.eq(slots[0])
        for count, slot in enumerate(slots[1:], start=2):
            with m.If(self.level == count):
                m.d.comb += head.eq(slot)
        return head

    def _ring(self, m: Module, push: Value, pop: Value, reads_ahead: bool) -> Value:
        # With a spare word the ring can be written in every cycle, and `push`, which comes late, only moves a pointer.
        has_spare = not reads_ahead and self._width >= _NARROWEST_WITH_SPARE and self.depth % _SLICE_WORDS > 0
        words = self.depth + has_spare
        ring: Memory = Memory(shape=self._width, depth=words, init=[])
        m.submodules.ring = ring
        write_at, read_at, next_read_at = (
            Signal(range(words), name=name) for name in ("write_at", "read_at", "next_read_at")
        )
        with m.If(push):
            m.d.sync += write_at.eq(self._successor(write_at, words))
        m.d.comb += next_read_at.eq(Mux(pop, self._successor(read_at, words), read_at))
        m.d.sync += read_at.eq(next_read_at)

        write = ring.write_port()
        m.d.comb += [write.addr.eq(write_at), write.data.eq(self.i.payload), write.en.eq(1 if has_spare else push)]
        if reads_ahead:
            # Block RAM answers a cycle late, so ask for the next cycle's head, which may be the word being written.
            read = ring.read_port(transparent_for=[write])
            m.d.comb += read.addr.eq(next_read_at)
        else:
            read = ring.read_port(domain="comb")
            m.d.comb += read.addr.eq(read_at)
        return Value.cast(read.data)

    @staticmethod
    def _successor(pointer: Signal, words: int) -> Value:
        if words == 1 << len(pointer):
            return (pointer + 1)[: len(pointer)]
        last = words - 1
        return Mux((pointer & last) == last, 0, pointer + 1)


def _has_lut_ram(platform: Any) -> bool:
    """An iCE40 has none, and in a build by Amaranth itself Yosys would use flip-flops instead."""
    return not str(getattr(platform, "device", "")).lower().startswith("ice")
