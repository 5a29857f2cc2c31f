"""The profile counters."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stallscope.gateware.register_map import COUNTER_BITS

SITE_PROBE = wiring.Signature({"stalled": Out(1), "occupied": Out(1), "transfers": Out(1)})
"""What a site does in this cycle."""


class _Counters(wiring.Component):
    @property
    def readings(self) -> dict[str, Signal]:
        """The outputs, under the names that their registers have."""
        return {name: getattr(self, name) for name, member in self.signature.members.items() if member.flow is Out}


class SiteCounters(_Counters):
    """Counts a site's states, and notes the `cycle` of its first and last transfer.

    Capacity: COUNTER_BITS bits a count. Latency: one cycle. Rate: a sample in every cycle. Combinational paths: none.

    `waiting` says that it was stalled in the cycle before.
    With `always_transfers`, the site is never occupied without a transfer, and one counter serves for both.
    """

    probe: Any
    cycle: Signal

    def __init__(self, *, always_transfers: bool = False) -> None:
        self._always_transfers = always_transfers
        counts = dict.fromkeys(("transfers", "stalled", "occupied", "first_cycle", "last_cycle"), Out(COUNTER_BITS))
        super().__init__({"probe": In(SITE_PROBE), "cycle": In(COUNTER_BITS), **counts, "waiting": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        readings, has_transferred = self.readings, Signal()
        for name in SITE_PROBE.members:
            if name == "occupied" and self._always_transfers:
                m.d.comb += readings[name].eq(readings["transfers"])
                continue
            with m.If(getattr(self.probe, name)):
                m.d.sync += readings[name].eq(readings[name] + 1)
        m.d.sync += readings["waiting"].eq(self.probe.stalled)
        with m.If(self.probe.transfers):
            m.d.sync += [readings["last_cycle"].eq(self.cycle), has_transferred.eq(1)]
            with m.If(~has_transferred):
                m.d.sync += readings["first_cycle"].eq(self.cycle)
        return m


class ChannelCounters(_Counters):
    """The greatest `level` of a channel, and its sum over the cycles run.

    Capacity: `fill_sum` lasts as many cycles as COUNTER_BITS bits count.
    Latency: one cycle to `fill_sum`. Rate: a sample in every cycle.
    Combinational paths: `level` to `fill` and `max_fill`, which therefore include the present cycle.
    """

    level: Signal
    fill: Signal
    max_fill: Signal
    fill_sum: Signal

    def __init__(self, capacity: int) -> None:
        bits = max(capacity.bit_length(), 1)
        super().__init__(
            {"level": In(bits), "fill": Out(bits), "max_fill": Out(bits), "fill_sum": Out(COUNTER_BITS + bits)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        greatest = Signal.like(self.level)
        m.d.comb += [self.fill.eq(self.level), self.max_fill.eq(Mux(self.level > greatest, self.level, greatest))]
        m.d.sync += [greatest.eq(self.max_fill), self.fill_sum.eq(self.fill_sum + self.level)]
        return m


class UnitCounters(_Counters):
    """How often a compute unit started, and for how many cycles it ran. An autorun unit has started at reset.

    Capacity: COUNTER_BITS bits a count. Latency: one cycle. Rate: a sample in every cycle.
    Combinational path: `unit_running` to `running`.

    `starting` is set in the cycle before the unit is running.
    """

    starting: Signal
    unit_running: Signal
    running: Signal
    launches: Signal
    busy: Signal

    def __init__(self, *, autorun: bool = False) -> None:
        counts = {"launches": Out(COUNTER_BITS, init=autorun), "busy": Out(COUNTER_BITS)}
        super().__init__({"starting": In(1), "unit_running": In(1), "running": Out(1), **counts})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.d.comb += self.running.eq(self.unit_running)
        for count, condition in ((self.launches, self.starting), (self.busy, self.running)):
            with m.If(condition):
                m.d.sync += count.eq(count + 1)
        return m
