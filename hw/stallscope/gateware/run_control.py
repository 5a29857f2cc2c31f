"""Decides in which clock cycles the design runs."""

from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stallscope.gateware.register_map import COUNTER_BITS, STARTUP_CLOCKS, Control


class RunControl(wiring.Component):
    """Drives the design's clock enable, so that it stops on exactly the cycle that the control register asks for.

    Capacity: one stop, kept until `resume`. Rate: a cycle of the design in every clock, unless it is held or stopped.
    Latency: the design first runs STARTUP_CLOCKS cycles after reset. It does not run again after the cycle numbered
    `last_cycle`, after one without `active`, or after one with `ending` or `failing`, where `control` says to stop for
    that. `resume` lifts a stop for at least one cycle of the design. A change of `control` acts a cycle later.
    Combinational paths: `control` to `running`. `enable` reaches every flip-flop, so it comes straight from a register.

    `hold` pauses the design in the next cycle, without stopping it. `quiet` says that the last cycle run was not
    `active`. `started` rises with the first `enable`, and stays set.
    """

    control: Signal
    resume: Signal
    last_cycle: Signal
    cycle: Signal
    active: Signal
    ending: Signal
    failing: Signal
    hold: Signal
    running: Signal
    enable: Signal
    quiet: Signal
    started: Signal

    def __init__(self) -> None:
        super().__init__(
            {
                "control": In(len(Control)),
                "last_cycle": In(COUNTER_BITS),
                "cycle": In(COUNTER_BITS),
                **{name: In(1) for name in ("resume", "active", "ending", "failing", "hold")},
                **{name: Out(1) for name in ("running", "enable", "quiet", "started")},
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        clocks = Signal(range(STARTUP_CLOCKS))
        awake = Signal()
        with m.If(~awake):
            m.d.sync += [clocks.eq(clocks + 1), awake.eq(clocks == STARTUP_CLOCKS - 2)]

        halted, stops = Signal(), Signal()
        reasons = {
            Control.STOP_AFTER_LAST_CYCLE: self.cycle == self.last_cycle,
            Control.STOP_ON_END: self.ending,
            Control.STOP_ON_QUIET: ~self.active,
            Control.STOP_ON_FAULT: self.failing,
        }
        m.d.comb += [
            stops.eq(self.enable & Cat(self._asks(flag) & reason for flag, reason in reasons.items()).any()),
            self.running.eq(self._asks(Control.RUN) & ~halted | self.enable),
        ]
        goes_on = self._asks(Control.RUN) & awake & ~self.hold & ~halted & ~stops
        m.d.sync += [
            halted.eq((halted | stops) & ~self.resume),
            self.enable.eq(goes_on),
            self.started.eq(self.started | goes_on),
        ]
        with m.If(self.enable):
            m.d.sync += self.quiet.eq(~self.active)
        return m

    def _asks(self, flag: Control) -> Value:
        return self.control[flag.bit_length() - 1]
