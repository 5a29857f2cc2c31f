# amaranth: UnusedElaboratable=no
"""A block of the user's own RTL in the place of a compute unit."""

from typing import Any

from amaranth import Cat, Const, DomainRenamer, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from stallscope.design.blocks import AmaranthComponent, Bits, Breach
from stallscope.design.errors import Notice
from stallscope.design.resources import Channel
from stallscope.design.statements import Caution, Check, Read, Write
from stallscope.gateware.counters import SITE_PROBE
from stallscope.gateware.logic import any_of
from stallscope.gateware.register_map import COUNTER_BITS
from stallscope.gateware.verilog_block import VerilogBlock, add_tap
from stallscope.schedule.plan import Schedule


class BlockUnit(wiring.Component):
    """The block of `schedule.units[position]`, with the probes of a `ComputeUnit` and checks on its handshakes.

    Capacity, latency, rate and combinational paths: those of the block, since this adds only wires.

    A read is stalled while the block is ready and gets no word, and a write while its word is not taken. `active` is
    set by a handshake and by a new offer. A failed check gives the `cycle`. Whoever pauses the unit must call
    `add_outside`, for the parts that no clock enable reaches.
    """

    cycle: Signal
    running: Signal
    active: Signal

    def __init__(self, schedule: Schedule, position: int) -> None:
        kernel = schedule.units[position].kernel
        assert kernel.block
        self._block, self._is_tapped = kernel.block, kernel.stand_in is not None
        sites = {n: each.site for n, each in enumerate(schedule.sites) if each.unit == position}
        self._sites = {n: site for n, site in sites.items() if isinstance(site, Read | Write)}
        members = {"cycle": In(COUNTER_BITS), "running": Out(1, init=1), "active": Out(1)}
        for n, site in enumerate(self._sites.values()):
            members[f"stream{n}"] = (In if isinstance(site, Read) else Out)(stream.Signature(site.channel.type.bits))
        super().__init__(members)

        self._ends = [getattr(self, f"stream{n}") for n in range(len(self._sites))]
        ends = list(zip(self._sites.values(), self._ends, strict=True))
        unbuffered = {plan.channel for plan in schedule.channels if plan.reader == position and not plan.slots}
        self._unbuffered = [
            n for n, (site, _) in enumerate(ends) if isinstance(site, Read) and site.channel in unbuffered
        ]
        checks = [each for each in kernel.units[0] if isinstance(each, Check)]
        self.inputs: dict[Channel, Any] = {site.channel: end for site, end in ends if isinstance(site, Read)}
        self.outputs: dict[Channel, Any] = {site.channel: end for site, end in ends if isinstance(site, Write)}
        self.site_probes: dict[Any, Any] = {site: SITE_PROBE.create(path=("site",)) for site, _ in ends}
        self.check_probes: dict[Check, Any] = {
            each: wiring.Signature({"fails": Out(1), "value": Out(64)}).create(path=("check",))
            for each in checks
            if not isinstance(each, Caution)
        }
        self._cautions = [(each.notice, Signal(name="caution")) for each in checks if isinstance(each, Caution)]
        self.cautions: dict[Notice, Signal] = dict(self._cautions)
        self.levels: dict[Channel, Signal] = {}
        self.array_ports: dict[Any, Any] = {}
        circuit = self._block.circuit
        self._verilog = (
            None if isinstance(circuit, AmaranthComponent) else VerilogBlock(circuit, self._block.streams, self._ends)
        )

    def add_outside(self, m: Module, name: str, enable: Value, started: Value) -> None:
        if self._verilog:
            m.submodules[name] = self._verilog
            m.d.comb += [self._verilog.enable.eq(enable), self._verilog.started.eq(started)]
        for position, end in zip(self._sites, self._ends, strict=True) if self._is_tapped else ():
            add_tap(m, position, enable & end.valid & end.ready, self.cycle, end.payload)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        if isinstance(circuit := self._block.circuit, AmaranthComponent):
            self._add_component(m, circuit)
        checks, cautions = iter(self.check_probes.values()), iter(self._cautions)
        activity: list[Value] = []
        # A channel with no room passes on an offer that lasts one cycle, and so may the block.
        is_excused = any_of(any_of(_unsteady(m, self._ends[number])[1].values()) for number in self._unbuffered)
        for each, end, probe in zip(self._block.streams, self._ends, self.site_probes.values(), strict=True):
            waits = end.ready & ~end.valid if each.is_input else end.valid & ~end.ready
            transfers = end.valid & end.ready
            m.d.comb += [probe.stalled.eq(waits), probe.transfers.eq(transfers), probe.occupied.eq(transfers)]
            activity.append(transfers)
            broken = dict(self._verilog.unknown[each]) if self._verilog else {}
            if not each.is_input:
                waited, changes = _unsteady(m, end)
                broken |= {breach: happens & ~is_excused for breach, happens in changes.items()}
                activity.append(end.valid & ~waited)
            if self._verilog and not each.is_input:
                for (bits, absent), (_, caution) in zip(each.spare, cautions, strict=False):
                    original = dict(each.copies).get(bits)
                    expected = self._verilog.known(original) if original else absent
                    m.d.comb += caution.eq(transfers & (self._verilog.known(bits) != expected))
            for breach, check in zip(self._block.breaches(each), checks, strict=False):
                m.d.comb += [check.fails.eq(broken[breach]), check.value.eq(self.cycle)]
        m.d.comb += self.active.eq(any_of(activity))
        return m

    def _add_component(self, m: Module, circuit: AmaranthComponent) -> None:
        # The renamer only copies the fragment, which may be built several times.
        m.submodules.block = DomainRenamer({})(circuit.elaborated.fragment)
        values = circuit.elaborated.values

        def of(bits: Bits) -> Any:
            return values[bits.port][bits.start : bits.start + bits.width]

        for each, end in zip(self._block.streams, self._ends, strict=True):
            word = Cat(map(of, each.word))
            if each.is_input:
                m.d.comb += [word.eq(end.payload), of(each.valid).eq(end.valid), end.ready.eq(of(each.ready))]
                continue
            m.d.comb += [end.payload.eq(word), end.valid.eq(of(each.valid))]
            if not isinstance(values[each.ready.port], Const):
                m.d.comb += of(each.ready).eq(end.ready)


def _unsteady(m: Module, end: Any) -> tuple[Value, dict[Breach, Value]]:
    """Whether a word waited in the cycle before, and how its offer has changed since."""
    waited, before = Signal(name="waited"), Signal(len(end.payload), name="before", reset_less=True)
    m.d.sync += [waited.eq(end.valid & ~end.ready), before.eq(end.payload)]
    return waited, {Breach.WITHDRAWN: waited & ~end.valid, Breach.CHANGED: waited & end.valid & (end.payload != before)}


def or_lately(m: Module, active: Value, cycles: int, enable: Value) -> Value:
    """`active`, in this cycle or in one of so many before it. A reset counts, as blocks may start by themselves."""
    if not cycles:
        return active
    # The registered copy keeps the counter off the design's longest paths.
    was_active, left = Signal(init=1), Signal(cycles.bit_length(), name="quiet_cycles_left")
    with m.If(enable):
        m.d.sync += was_active.eq(active)
        with m.If(was_active):
            m.d.sync += left.eq(cycles - 1)
        with m.Elif(left.any()):
            m.d.sync += left.eq(left - 1)
    return active | was_active | left.any()
