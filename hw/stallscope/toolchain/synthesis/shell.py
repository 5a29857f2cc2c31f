# amaranth: UnusedElaboratable=no
"""Joins the Verilog of a `BoardTop` to a board's clock, UART and LEDs."""

import math
from typing import Any

from amaranth import ClockDomain, ClockSignal, Const, Elaboratable, Instance, Module, Mux, Signal
from amaranth.build import Attrs, Pins, Resource, ResourceError, Subsignal  # type: ignore[attr-defined]
from amaranth.lib import io

from stallscope.design.errors import StallscopeError
from stallscope.gateware.board.protocol import BAUD
from stallscope.toolchain.synthesis.targets import ICE40, Target

MODULE = "board"

# From here up, a whole number of clocks a bit is within 2% of the baud rate.
_LEAST_MHZ = 3


class Shell(Elaboratable):
    """The design's clock is the board's oscillator, divided by the least whole number that brings it to `max_mhz`.

    A board with one LED lights it for `finished`, and blinks it for `hung`. One with no UART gets it on a connector.
    """

    def __init__(self, target: Target, max_mhz: float | None) -> None:
        platform = target.platform
        # A button would restart the design, but not restore its RAMs.
        platform.default_rst = None
        self._oscillator_mhz = platform.default_clk_frequency / 1e6
        self._divisor = math.ceil(self._oscillator_mhz / (max_mhz or target.die.safe_mhz))
        self.mhz: float = self._oscillator_mhz / self._divisor
        if self.mhz < _LEAST_MHZ:
            remedy = "raise --max-mhz" if self._oscillator_mhz >= _LEAST_MHZ else "choose a faster default_clk"
            raise StallscopeError(f"the UART needs a clock of {_LEAST_MHZ} MHz or more, not {self.mhz:.3g}; {remedy}")
        self.clocks_per_bit: int = round(self.mhz * 1e6 / BAUD)
        self._uart = _request_uart(target)
        self.uart_pins: tuple[str, str] = (_pin_name(self._uart.rx), _pin_name(self._uart.tx))
        """Where the FPGA receives, and where it sends."""
        try:
            self._leds = _request_leds(platform)
        except ResourceError:
            self._leds = []  # The board's LED shares a pin with the UART.

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.rx = rx = io.Buffer(io.Direction.Input, self._uart.rx)
        m.submodules.tx = tx = io.Buffer(io.Direction.Output, self._uart.tx)
        m.domains.design = ClockDomain(reset_less=True)
        clock = Signal()
        m.d.comb += ClockSignal("design").eq(clock)
        if self._divisor == 1:
            m.d.comb += clock.eq(ClockSignal())
        else:
            phase = Signal(range(self._divisor))
            m.d.sync += [
                phase.eq(Mux(phase == self._divisor - 1, 0, phase + 1)),
                clock.eq(phase < self._divisor // 2),
            ]
        finished, hung = Signal(), Signal()
        m.submodules[MODULE] = Instance(
            MODULE, i_clk=clock, i_rst=Const(0), i_rx=rx.i, o_tx=tx.o, o_finished=finished, o_hung=hung
        )
        lights = [finished, hung]
        if len(self._leds) == 1:
            blink = Signal(round(math.log2(self.mhz * 1e6 / 2)))
            m.d.design += blink.eq(blink + 1)
            lights = [Signal(name="light")]
            m.d.comb += lights[0].eq(finished | hung & blink[-1])
        for number, (port, light) in enumerate(zip(self._leds, lights, strict=False)):
            m.submodules[f"led{number}"] = led = io.Buffer(io.Direction.Output, port)
            m.d.comb += led.o.eq(light)
        return m


def _request_uart(target: Target) -> Any:
    platform = target.platform
    numbers = sorted(number for name, number in platform.resources if name == "uart")
    if not numbers:
        rx, tx = _spare_pins(target)
        is_ice40 = target.die.family is ICE40
        attributes = Attrs(IO_STANDARD="SB_LVCMOS", PULLUP=1) if is_ice40 else Attrs(IO_TYPE="LVCMOS33", PULLMODE="UP")
        lines = Subsignal("rx", Pins(rx, dir="i")), Subsignal("tx", Pins(tx, dir="o"))
        platform.add_resources([Resource("uart", 0, *lines, attributes)])
    return platform.request("uart", min(numbers, default=0), dir="-")


def _spare_pins(target: Target) -> list[str]:
    """The first two pins on a connector that nothing on the board itself is known to use."""
    platform = target.platform

    def pins_of(part: Any) -> list[str]:
        if hasattr(part, "names"):
            return list(part.names)
        inner = part.ios if hasattr(part, "ios") else (part.p, part.n)
        return [pin for each in inner for pin in pins_of(each)]

    taken = {pin for resource in platform.resources.values() for pin in pins_of(resource)}
    offered = dict.fromkeys(pin for connector in platform.connectors.values() for _, pin in connector)
    if len(spare := [pin for pin in offered if pin not in taken and ":" not in pin]) < 2:
        raise StallscopeError(
            f"{target.name} has neither a UART nor two spare pins, so nothing could read the results; "
            "name a subclass that adds a UARTResource"
        )
    return spare[:2]


def _request_leds(platform: Any) -> list[Any]:
    """Green and red, where the board tells them apart."""
    known = platform.resources
    if ("led_g", 0) in known and ("led_r", 0) in known:
        return [platform.request(name, 0, dir="-") for name in ("led_g", "led_r")]
    plain = sorted(number for name, number in known if name == "led")
    if len(plain) < 2 and ("rgb_led", 0) in known:
        colours = platform.request("rgb_led", 0, dir="-")
        return [colours.g, colours.r]
    return [platform.request("led", number, dir="-") for number in plain[:2]]


def _pin_name(port: Any) -> str:
    return str(port.io.metadata[0].name)
