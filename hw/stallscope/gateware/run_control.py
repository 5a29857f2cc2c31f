"""Decides in which clock cycles the design runs."""

from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stallscope.gateware.register_map import CYCLE_BITS, STARTUP_CLOCKS, Control


class RunControl(wiring.Component):
    """Drives the design's clock enable, so that it stops on exactly the cycle that the control register asks for.

    Latency: the design first runs STARTUP_CLOCKS cycles after reset. It does not run again after the cycle numbered
    `last_cycle`, after one without `active`, or once `ended` or `fault` is set, where `control` says to stop for that.
    `resume` lifts a stop, from the next cycle on, for at least one cycle of the design.
    Combinational paths: `control`, `ended` and `fault` to `running` and `enable`, and `hold` to `enable`.

    `hold` pauses the design without stopping it. `quiet` says that the last cycle run was not `active`.
    """

    control: Signal
    resume: Signal
    last_cycle: Signal
    cycle: Signal
    active: Signal
    ended: Signal
    fault: Signal
    hold: Signal
    running: Signal
    enable: Signal
    quiet: Signal

    def __init__(self) -> None:
        super().__init__(
            {
                "control": In(len(Control)),
                "last_cycle": In(CYCLE_BITS),
                "cycle": In(CYCLE_BITS),
                **{name: In(1) for name in ("resume", "active", "ended", "fault", "hold")},
                **{name: Out(1) for name in ("running", "enable", "quiet")},
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        clocks = Signal(range(STARTUP_CLOCKS))
        awake = Signal()
        with m.If(~awake):
            m.d.sync += [clocks.eq(clocks + 1), awake.eq(clocks == STARTUP_CLOCKS - 1)]

        # What is known within a cycle is registered, to keep it off the enable's path. An end or a fault shows only in
        # the next.
        halted, has_stepped = Signal(), Signal()
        with m.If(self.enable):
            at_last_cycle = self._asks(Control.STOP_AFTER_LAST_CYCLE) & (self.cycle == self.last_cycle)
            m.d.sync += [
                halted.eq(at_last_cycle | self._asks(Control.STOP_ON_QUIET) & ~self.active),
                has_stepped.eq(1),
                self.quiet.eq(~self.active),
            ]
        with m.If(self.resume):
            m.d.sync += [halted.eq(0), has_stepped.eq(0)]

        event = self._asks(Control.STOP_ON_END) & self.ended | self._asks(Control.STOP_ON_FAULT) & self.fault
        m.d.comb += [
            self.running.eq(self._asks(Control.RUN) & ~halted & ~(has_stepped & event)),
            self.enable.eq(self.running & awake & ~self.hold),
        ]
        return m

    def _asks(self, flag: Control) -> Value:
        return self.control[flag.bit_length() - 1]
