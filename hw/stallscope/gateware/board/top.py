# amaranth: UnusedElaboratable=no
"""The top level of a bitstream."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stallscope.gateware.bank_ram import BankRam, NarrowBankRam
from stallscope.gateware.board.board_map import BoardMap, FirstLaunch
from stallscope.gateware.board.bridge import Bridge
from stallscope.gateware.board.port_ends import Player, Recorder
from stallscope.gateware.board.uart import Receiver, Transmitter
from stallscope.gateware.delay import delayed
from stallscope.gateware.inlet import connect_input
from stallscope.gateware.ports import arrival_span, offered_words
from stallscope.gateware.register_map import COUNTER_BITS, WORD_BYTES, Status
from stallscope.gateware.system import System, SystemWires
from stallscope.gateware.traffic import paced, sink_is_ready
from stallscope.gateware.word_bus import WORD_BUS
from stallscope.schedule.plan import Schedule

COMPACT_COUNTER_BITS = 32

# An iCE40's block RAM reads as zero for some microseconds after configuration, and its oscillator takes 100 to settle.
_WAKING_BITS = 11


class BoardTop(wiring.Component):
    """A design behind a UART that speaks `protocol`, at the addresses of a `BoardMap`.

    The design starts 2,048 clocks after power-up, with the `launches` in cycle 0. It stops, with its counters, once it
    has `finished` or `hung`; a failed check counts as a hang. With `launches` of None, it waits for a host instead.
    `compact` suits small devices: narrow bank RAM, and counters of COMPACT_COUNTER_BITS.

    Capacity, latency and rate: as the schedule says. Combinational paths: none. It needs no reset.
    """

    rx: Signal
    tx: Signal
    finished: Signal
    hung: Signal

    def __init__(
        self, schedule: Schedule, launches: Sequence[FirstLaunch] | None, *, clocks_per_bit: int, compact: bool = False
    ) -> None:
        self._design = _Design(schedule, launches or (), compact)
        self._clocks_per_bit, self._self_starting = clocks_per_bit, launches is not None
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1), "finished": Out(1), "hung": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        design = self._design
        m.submodules.receiver = receiver = Receiver(self._clocks_per_bit)
        m.submodules.transmitter = transmitter = Transmitter(self._clocks_per_bit)
        m.submodules.bridge = bridge = Bridge((design.layout.end // WORD_BYTES).bit_length())
        m.submodules.system = ResetInserter(bridge.reset)(design)
        wiring.connect(m, receiver.o, bridge.i)
        wiring.connect(m, bridge.o, transmitter.i)
        wiring.connect(m, bridge.bus, design.bus)
        m.d.comb += [receiver.rx.eq(self.rx), self.tx.eq(transmitter.tx)]
        m.d.sync += [self.finished.eq(design.finished), self.hung.eq(design.hung)]

        with m.If(bridge.bus.write | design.go):
            m.d.sync += design.used.eq(1)
        if self._self_starting:
            waking = Signal(_WAKING_BITS + 1)
            with m.If(~waking[-1]):
                m.d.sync += waking.eq(waking + 1)
            m.d.sync += design.go.eq(waking[:-1].all())
        return m


class _Design(wiring.Component):
    """The part of a `BoardTop` that the command RESET resets: all but the UART, the bridge and the power-up timer."""

    bus: Any
    go: Signal
    used: Signal
    finished: Signal
    hung: Signal

    def __init__(self, schedule: Schedule, launches: Sequence[FirstLaunch], compact: bool) -> None:
        self._schedule, self._counter_bits = schedule, COMPACT_COUNTER_BITS if compact else COUNTER_BITS
        self.layout = BoardMap(schedule, counter_bits=self._counter_bits, launches=launches)
        self._launched = [launch.kernel for launch in launches]
        ram = NarrowBankRam if compact else BankRam
        self._system = System(schedule, self.layout, counter_bits=self._counter_bits, ram=ram)
        super().__init__({"bus": In(WORD_BUS), "go": In(1), "used": In(1), "finished": Out(1), "hung": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        layout = self.layout
        recorders = {channel: Recorder(each, self._counter_bits) for channel, each in layout.recordings.items()}
        wires = self._system.add_to(m, self.bus, [recorder.bus for recorder in recorders.values()])
        values = wires.values
        for channel, recorder in recorders.items():
            self._record(m, wires, channel, recorder)
        input_remains = [self._play(m, wires, channel) for channel in layout.sent]
        m.d.comb += [
            wires.go.eq(self.go),
            *(wires.launch[kernel].eq(self.go) for kernel in self._launched),
            wires.hold.eq(values[layout.keep] & Cat(recorder.half_full for recorder in recorders.values()).any()),
            values[layout.unattended].eq(wires.unattended),
            values[layout.used].eq(self.used),
        ]
        self._drive_lights(m, wires, input_remains)
        return m

    def _record(self, m: Module, wires: SystemWires, channel: int, recorder: Recorder) -> None:
        m.submodules[f"recorder{channel}"] = recorder
        port, recording = self._system.core.ports[channel], self.layout.recordings[channel]
        m.d.comb += [
            port.ready.eq(sink_is_ready(m, wires, channel, self._schedule.channels[channel], port.valid)),
            recorder.i.valid.eq(port.valid & port.ready & wires.enable),
            recorder.i.payload.eq(port.payload),
            recorder.taken.eq(wires.values[recording.taken]),
            wires.values[recording.count].eq(recorder.count),
        ]

    def _play(self, m: Module, wires: SystemWires, channel: int) -> Value:
        """Returns whether any of the input has yet to reach its kernel."""
        plan, port = self._schedule.channels[channel], self._system.core.ports[channel]
        bits = span.stop if (span := arrival_span(plan)) else plan.channel.type.bits
        m.submodules[f"player{channel}"] = player = Player(bits, offered_words(plan))
        dropped = wires.values[self.layout.dropped[channel]] if plan.is_lossy else None
        connect_input(m, paced(m, wires, channel, plan, player.o), port, wires.enable, dropped, holds=0)
        m.d.comb += wires.values[self.layout.sent[channel]].eq(player.count)
        remains = Value.cast(player.o.valid) | wires.values[self.layout.channels[channel]["fill"]].any()
        if dropped is None:
            return remains
        sites = zip(self._schedule.sites, self.layout.sites, strict=True)
        awaited = Cat(wires.values[each["waiting"]] for site, each in sites if site.target == plan.channel.name)
        return remains | dropped.any() & ~awaited.any()

    def _drive_lights(self, m: Module, wires: SystemWires, input_remains: list[Value]) -> None:
        """Sets `finished` or `hung` once the design has stopped, by the same rules as a run's verdict."""
        layout, values = self.layout, wires.values
        status = delayed(m, values[layout.status], 1, name="status")
        running, busy, quiet, fault = (status[flag.bit_length() - 1] for flag in Status)
        has_run = Signal()
        m.d.sync += has_run.eq(has_run | running)
        if layout.kernels:
            unfinished, over = busy, Mux(busy, quiet, has_run)
        else:
            sites = zip(self._schedule.sites, layout.sites, strict=True)
            blocked = [values[counters["waiting"]] for site, counters in sites if site.op == "write"]
            unfinished, over = Cat(*input_remains, *blocked).any(), quiet
        stopped = over & ~running
        m.d.comb += [self.finished.eq(stopped & ~unfinished & ~fault), self.hung.eq(stopped & unfinished | fault)]
