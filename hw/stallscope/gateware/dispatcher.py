"""Hands a launch's work-groups to a kernel's compute units."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from stallscope.design.types import GROUP_ID, U32
from stallscope.gateware.arbiter import RoundRobin
from stallscope.gateware.arguments import whole_number


class Dispatcher(wiring.Component):
    """After `start`, gives each of `groups` (counts in x, y and z, 32 bits each, x lowest) to one unit, x fastest.

    A unit asks by setting `o[unit].ready`; units that ask together are served in turn, from unit 0 on in each launch.
    `pending` is set while groups remain. Until it clears, `groups` must not change and `start` must stay low. Each
    count must be at least 1.

    Capacity: one launch.
    Latency: the first group is on offer in the cycle after `start`.
    Rate: one group a cycle.
    Combinational paths: each `ready` to every `valid`, since a group is shown only to the unit that takes it.
    """

    start: Signal
    groups: Signal
    pending: Signal
    o: list[stream.Interface]

    def __init__(self, units: int) -> None:
        outputs = Out(stream.Signature(GROUP_ID.bits)).array(whole_number("Dispatcher units", units, least=1))
        super().__init__({"start": In(1), "groups": In(GROUP_ID.bits), "pending": Out(1), "o": outputs})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.turns = turns = RoundRobin(len(self.o))
        group = [Signal(U32.bits, name=f"group_{axis}") for axis in "xyz"]
        m.d.comb += [turns.requests.eq(Cat(unit.ready & self.pending for unit in self.o)), turns.restart.eq(self.start)]
        for unit, granted in zip(self.o, turns.grants, strict=True):
            m.d.comb += [unit.valid.eq(granted), unit.payload.eq(Cat(group))]

        carries = turns.requests.any()
        for axis, position in enumerate(group):
            count = self.groups.word_select(axis, U32.bits)
            # The first term is redundant, but lets synthesis drop an axis whose count is tied to 1.
            wraps = ~count[1:].any() | (position + 1 >= count)
            with m.If(carries):
                m.d.sync += position.eq(Mux(wraps, 0, position + 1))
            carries = carries & wraps
        m.d.sync += self.pending.eq(self.start | self.pending & ~carries)
        return m
