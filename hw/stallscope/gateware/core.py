# amaranth: UnusedElaboratable=no
"""A whole design: its compute units, dispatchers, channels, links, banks and counters."""

from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Module, Signal
from amaranth import Value as Bits
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from stallscope.design.types import GROUP_ID
from stallscope.gateware.bank import Bank
from stallscope.gateware.block import BlockUnit
from stallscope.gateware.channel import Channel
from stallscope.gateware.compute_unit import ComputeUnit, row_bits_of
from stallscope.gateware.counters import ChannelCounters, SiteCounters, UnitCounters
from stallscope.gateware.dispatcher import Dispatcher
from stallscope.gateware.link import Link
from stallscope.gateware.logic import any_of
from stallscope.gateware.memory_port import memory_port
from stallscope.gateware.queue import Queue
from stallscope.gateware.register_map import COUNTER_BITS
from stallscope.schedule.actions import Site, is_blocking
from stallscope.schedule.banks import bank_rules
from stallscope.schedule.plan import KernelPlan, Schedule


@dataclass(frozen=True, eq=False)
class Launcher:
    """The wires that launch one kernel."""

    start: Signal
    """Set it for one cycle while not `busy`. An autorun kernel ignores it."""
    groups: Signal
    """Like the `arguments`, it must hold still while `busy`."""
    arguments: list[Signal]
    busy: Signal
    ending: Signal
    """This is the last cycle for which it is `busy`."""


class Core(wiring.Component):
    """Everything that keeps the design's time, so that one clock enable pauses it all.

    `kernels`, `ports` (a stream for each link with an open end), `memories` (the ports of each bank in use) and the
    lists of counters go by positions in the schedule. An external bank has a port for each site that can reach it.
    `active` is set when something moves or a timer runs: once it is not, only a launch or a port can
    change anything. `failing` is set while a check fails, and `fault` keeps the first that did. `cautions` keeps a
    bit for each of the schedule's that has come true.

    Capacity, latency and rate: as the schedule says.
    Combinational paths: from the ports and `start` to `active`, `ending` and the `memories`. None between the ports.
    """

    active: Signal
    cycle: Signal
    failing: Signal
    cautions: Signal
    fault: Any

    def __init__(self, schedule: Schedule, *, counters: bool = True) -> None:
        self._schedule, memory = schedule, schedule.memory
        self._units: list[Any] = [
            (BlockUnit if unit.kernel.block else ComputeUnit)(schedule, n) for n, unit in enumerate(schedule.units)
        ]
        self.blocks = {n: unit for n, unit in enumerate(self._units) if isinstance(unit, BlockUnit)}
        self._site_counters = [
            SiteCounters(always_transfers=_always_transfers(each.site)) for each in schedule.sites if counters
        ]
        self._channel_counters = [ChannelCounters(plan.slots) for plan in schedule.channels if counters]
        self._unit_counters = [UnitCounters(autorun=unit.kernel.autorun) for unit in schedule.units if counters]
        self.site_counters = [block.readings for block in self._site_counters]
        self.channel_counters = [block.readings for block in self._channel_counters]
        self.unit_counters = [block.readings for block in self._unit_counters]

        fault = {"valid": Out(1), "check": Out(max(1, len(schedule.faults).bit_length())), "value": Out(64)}
        members: dict[str, Any] = {"active": Out(1), "cycle": Out(COUNTER_BITS), "fault": Out(wiring.Signature(fault))}
        members |= {"failing": Out(1), "cautions": Out(max(1, len(schedule.cautions)))}
        for number, kernel in enumerate(schedule.kernels):
            arguments = {f"argument{n}": In(argument.type.bits) for n, argument in enumerate(kernel.arguments)}
            launch = {"start": In(1), "groups": In(GROUP_ID.bits), "busy": Out(1), "ending": Out(1), **arguments}
            members[f"kernel{number}"] = Out(wiring.Signature(launch))
        open_ended = {n: plan for n, plan in enumerate(schedule.channels) if None in (plan.writer, plan.reader)}
        for number, plan in open_ended.items():
            members[f"port{number}"] = (In if plan.writer is None else Out)(stream.Signature(plan.channel.type.bits))
        self._rules = {bank: bank_rules(schedule, bank) for bank, size in enumerate(memory.bank_bytes) if size}
        for bank, rules in self._rules.items():
            is_external = bool(memory.banks[bank].master)
            port = Out(memory_port(row_bits_of(schedule), memory.row_bytes, settles=is_external))
            members[f"memory{bank}"] = port.array(len(rules.ports if is_external else rules.memory_ports))
        super().__init__(members)

        self.ports: dict[int, Any] = {number: getattr(self, f"port{number}") for number in open_ended}
        self.memories: dict[int, list[Any]] = {bank: getattr(self, f"memory{bank}") for bank in self._rules}
        self.array_ports = [port for unit in self._units for port in unit.array_ports.values()]
        """Those to on-chip buffers, whose RAMs the host reaches while the core is paused."""
        self.kernels: list[Launcher] = []
        for number, kernel in enumerate(schedule.kernels):
            wires = getattr(self, f"kernel{number}")
            values = [getattr(wires, f"argument{n}") for n in range(len(kernel.arguments))]
            self.kernels.append(Launcher(wires.start, wires.groups, values, wires.busy, wires.ending))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        activity: list[Bits] = [unit.active for unit in self._units]
        pairs = list(zip(self._schedule.kernels, self.kernels, strict=True))
        starts: list[Bits] = [launcher.start for plan, launcher in pairs if not plan.kernel.autorun]
        for position, unit in enumerate(self._units):
            m.submodules[f"unit{position}"] = unit
            if self._schedule.units[position].sees_launches:
                m.d.comb += unit.forget.eq(any_of(starts))
        m.d.comb += [block.cycle.eq(self.cycle) for block in self.blocks.values()]
        for plan, launcher in pairs:
            if not plan.kernel.autorun:
                activity += self._add_dispatcher(m, plan, launcher)
        for position in range(len(self._schedule.channels)):
            activity += self._add_channel(m, position)
        for bank in self.memories:
            activity += self._add_bank(m, bank)
        m.d.comb += self.active.eq(any_of(activity))
        m.d.sync += self.cycle.eq(self.cycle + 1)
        self._keep_first_fault(m)
        if self._schedule.cautions:
            m.d.sync += self.cautions.eq(self.cautions | Cat(map(any_of, self._cautioning())))
        self._add_counters(m)
        return m

    def _cautioning(self) -> list[list[Bits]]:
        """For each of the schedule's cautions, the signals of the units in which it can come true."""
        signals: list[list[Bits]] = [[] for _ in self._schedule.cautions]
        for notice, signal in (each for unit in self._units for each in unit.cautions.items()):
            signals[self._schedule.cautions[notice]].append(signal)
        return signals

    def _add_counters(self, m: Module) -> None:
        """Those of the sites and the units. The lists of counters are empty in a design without any."""
        for number, (site, site_block) in enumerate(zip(self._schedule.sites, self._site_counters, strict=False)):
            m.submodules[f"site_counters{number}"] = site_block
            wiring.connect(m, self._units[site.unit].site_probes[site.site], site_block.probe)
            m.d.comb += site_block.cycle.eq(self.cycle)
        for number, (unit, unit_block) in enumerate(zip(self._units, self._unit_counters, strict=False)):
            m.submodules[f"unit_counters{number}"] = unit_block
            m.d.comb += unit_block.unit_running.eq(unit.running)
            if number not in self.blocks:
                m.d.comb += unit_block.starting.eq(unit.group.valid & ~unit.running)

    def _add_dispatcher(self, m: Module, plan: KernelPlan, launcher: Launcher) -> list[Bits]:
        """Like `_add_channel` and `_add_bank`, it returns the conditions under which its part is active."""
        units = [self._units[position] for position in plan.units]
        m.submodules[f"dispatcher{plan.units.start}"] = dispatcher = Dispatcher(len(units))
        goes_on = dispatcher.pending | Cat(unit.running & ~unit.finishing for unit in units).any()
        m.d.comb += [
            dispatcher.start.eq(launcher.start),
            dispatcher.groups.eq(launcher.groups),
            launcher.busy.eq(dispatcher.pending | Cat(unit.running for unit in units).any()),
            launcher.ending.eq(Cat(unit.finishing for unit in units).any() & ~goes_on),
        ]
        for unit, groups in zip(units, dispatcher.o, strict=True):
            wiring.connect(m, groups, unit.group)
            m.d.comb += unit.no_more_groups.eq(~dispatcher.pending)
            m.d.comb += [to.eq(value) for to, value in zip(unit.arguments.values(), launcher.arguments, strict=True)]
        return [launcher.start, *(groups.valid for groups in dispatcher.o)]

    def _add_channel(self, m: Module, position: int) -> list[Bits]:
        plan = self._schedule.channels[position]
        bits, activity = plan.channel.type.bits, list[Bits]()
        block: Channel | Link | Queue
        if plan.channel.link:
            # A source that cannot wait sets its own pace, and may well send in bursts.
            block = Link(
                bits,
                rate=plan.rate,
                latency=plan.latency,
                depth=plan.depth,
                registered=plan.is_registered,
                metered=not plan.is_lossy,
            )
            activity += [block.busy, block.i.valid & block.i.ready, block.o.valid & block.o.ready]
        else:
            block = Queue(bits, plan.slots, registered=True) if plan.is_registered else Channel(bits, plan.slots)
        m.submodules[f"channel{position}"] = block
        port: Any = wiring.flipped(self.ports[position]) if position in self.ports else None
        wiring.connect(m, port if plan.writer is None else self._units[plan.writer].outputs[plan.channel], block.i)
        wiring.connect(m, block.o, port if plan.reader is None else self._units[plan.reader].inputs[plan.channel])
        for levels in (self._units[end].levels for end in (plan.writer, plan.reader) if end is not None):
            if plan.channel in levels:
                m.d.comb += levels[plan.channel].eq(block.level)
        if self._channel_counters:
            m.submodules[f"channel_counters{position}"] = self._channel_counters[position]
            m.d.comb += self._channel_counters[position].level.eq(block.level)
        return activity

    def _add_bank(self, m: Module, number: int) -> list[Bits]:
        schedule, memory = self._schedule, self._schedule.memory
        accesses = schedule.accesses_to(number)
        if not accesses:
            return []
        ports, activity, is_external = self.memories[number], list[Bits](), memory.banks[number].master
        if not is_external:
            bank = Bank(self._rules[number], row_bits=row_bits_of(schedule), row_bytes=memory.row_bytes)
            m.submodules[f"bank{number}"] = bank
            for own, outer in zip(bank.memory, ports, strict=True):
                wiring.connect(m, own, wiring.flipped(outer))
            ports, activity = bank.ports, [bank.busy]
        for (position, access), port in zip(accesses, ports, strict=True):
            unit = self._units[position]
            request, response = unit.memories[access].request, unit.memories[access].response
            chosen = 1 if access.bank.is_constant else unit.arguments[access.bank.detail] == number
            m.d.comb += [port.request.valid.eq(request.valid & chosen), port.request.payload.eq(request.payload)]
            with m.If(chosen):
                m.d.comb += request.ready.eq(port.request.ready)
                m.d.comb += [response.valid.eq(port.response.valid), response.payload.eq(port.response.payload)]
                if is_external:
                    m.d.comb += unit.memories[access].unsettled.eq(port.unsettled)
        return activity

    def _keep_first_fault(self, m: Module) -> None:
        probes = [self._units[plan.unit].check_probes[plan.check] for plan in self._schedule.faults]
        m.d.comb += self.failing.eq(any_of(probe.fails for probe in probes))
        with m.If(~self.fault.valid):
            for number, probe in reversed(list(enumerate(probes))):
                with m.If(probe.fails):
                    m.d.sync += [self.fault.valid.eq(1), self.fault.check.eq(number), self.fault.value.eq(probe.value)]


def _always_transfers(site: Site) -> bool:
    return is_blocking(site) and site.predicate.equals(1)
