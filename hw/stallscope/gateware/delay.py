"""Fixed delays: a register chain for values, and a compact line for single bits."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.hdl import ValueLike
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from stallscope.gateware.arguments import whole_number

_WORD_BITS = 32
# The ring's own registers and counters come to about this many flip-flops.
_LONGEST_SHIFT_REGISTER = 4 * _WORD_BITS


def delayed(m: Module, value: ValueLike, cycles: int, *, name: str = "delayed", reset_less: bool = False) -> Value:
    """`value` as it was `cycles` cycles ago, and zero before that. With 0 cycles it is `value` itself.

    Call it outside any `m.If`, which would gate the registers.
    """
    result = Value.cast(value)
    for age in range(1, whole_number("Delay in cycles", cycles, least=0) + 1):
        register = Signal(result.shape(), name=f"{name}_{age}", reset_less=reset_less)
        m.d.sync += register.eq(result)
        result = register
    return result


class PulseDelay(wiring.Component):
    """Delays one bit, at a cost of one bit of RAM for each cycle when the delay is long.

    Capacity: `cycles` pulses. Rate: a pulse in every cycle.
    Latency: `o` is `i` of `cycles` cycles ago. A reset drops the pulses under way.
    Combinational paths: none.

    `busy` is set in cycle t exactly when a pulse entered in a cycle t0 with t0 < t < t0 + `cycles`.
    """

    i: Signal
    o: Signal
    busy: Signal

    def __init__(self, cycles: int) -> None:
        self._cycles = whole_number("PulseDelay cycles", cycles, least=1)
        super().__init__({"i": In(1), "o": Out(1), "busy": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        if self._cycles <= _LONGEST_SHIFT_REGISTER:
            line = _shift_register(m, self.i, self._cycles)
            m.d.comb += [self.o.eq(line[-1]), self.busy.eq(line[:-1].any() if self._cycles > 1 else Const(0))]
            return m

        words, odd_cycles = divmod(self._cycles, _WORD_BITS)
        pulse = _packed_ring(m, self.i, words)
        m.d.comb += self.o.eq(_shift_register(m, pulse, odd_cycles)[-1] if odd_cycles else pulse)

        # The youngest pulse is the last to leave, so it alone decides `busy`.
        cycles_left = Signal(range(self._cycles))
        m.d.sync += cycles_left.eq(Mux(self.i, self._cycles - 1, cycles_left - self.busy))
        m.d.comb += self.busy.eq(cycles_left.any())
        return m


def _shift_register(m: Module, bit: Value, length: int) -> Signal:
    line = Signal(length)
    m.d.sync += line.eq(Cat(bit, line))
    return line


def _packed_ring(m: Module, bit: Value, words: int) -> Value:
    """Delays `bit` by `words` whole words. Packing keeps the memory's rows, which tools handle one by one, few.

    One register shifts old bits out as it shifts new ones in, and is swapped for the oldest row whenever it is full.
    """
    rows = words - 1
    ring: Memory = Memory(shape=_WORD_BITS, depth=rows, init=[])
    m.submodules.ring = ring
    write, read = ring.write_port(), ring.read_port()
    word = Signal(_WORD_BITS)
    phase = Signal(range(_WORD_BITS))
    row = Signal(range(rows))
    primed = Signal()  # A reset does not clear the memory, so ignore it until every row has been rewritten.

    m.d.comb += [
        write.addr.eq(row),
        write.data.eq(Cat(word[1:], bit)),
        write.en.eq(phase.all()),
        read.addr.eq(row),
        read.en.eq(~write.en),
    ]
    m.d.sync += [phase.eq(phase + 1), word.eq(write.data)]
    with m.If(write.en):
        m.d.sync += [word.eq(Mux(primed, read.data, 0)), row.eq(row + 1)]
        with m.If(row == rows - 1):
            m.d.sync += [row.eq(0), primed.eq(1)]
    return word[0]
