"""One copy of a kernel."""

from itertools import accumulate, pairwise
from typing import Any

from amaranth import Cat, Const, EnableInserter, Module, Mux, Signal
from amaranth import Value as Bits
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from stallscope.design.errors import Notice
from stallscope.design.network import Implicit
from stallscope.design.processes import SOURCE, InternalChannel, Receive, Reserve, Role, Send
from stallscope.design.resources import Channel
from stallscope.design.statements import Check, Effect, NextGroup, Read, Write, outputs_of
from stallscope.design.types import GROUP_ID, U32, Int
from stallscope.design.values import Value
from stallscope.gateware.arrays import ArrayPort, Arrays
from stallscope.gateware.atomic import AtomicUpdate
from stallscope.gateware.coalescer import LoadCoalescer, StoreCoalescer
from stallscope.gateware.counters import SITE_PROBE
from stallscope.gateware.datapath import Datapath
from stallscope.gateware.internal_channel import InternalFifo
from stallscope.gateware.logic import any_of, resized
from stallscope.gateware.memory_port import memory_port
from stallscope.gateware.operations import check_supported, check_width
from stallscope.gateware.register_map import AXI_ADDRESS_BITS
from stallscope.gateware.stations import Handshake, Stations
from stallscope.schedule.actions import (
    Flush,
    Get,
    GlobalAccess,
    GlobalAtomic,
    GlobalLoad,
    GlobalStore,
    Set,
    Site,
    only_tests,
)
from stallscope.schedule.pipeline import Pipeline
from stallscope.schedule.plan import Schedule, UnitPlan

_CHECK_PROBE = wiring.Signature({"fails": Out(1), "value": Out(64)})


def row_bits_of(schedule: Schedule) -> int:
    """The width of a row's number in any bank. In an external one, a launch may put a pointer's buffer anywhere."""
    memory, reach = schedule.memory, max(schedule.memory.bank_bytes)
    for site in (each.site for each in schedule.sites if memory.is_external):
        if isinstance(site, GlobalAccess) and not site.bank.is_constant:
            reach = max(reach, min(site.stride << site.index.type.bits, 1 << AXI_ADDRESS_BITS))
    return max(1, (reach // memory.row_bytes - 1).bit_length())


class ComputeUnit(wiring.Component):
    """The pipelines of `schedule.units[position]`, with a stream for each channel end and each global-memory site.

    An autorun unit runs from reset. Any other starts in the cycle after it takes a work-group from `group`, and takes
    more until `no_more_groups`; its `arguments` must hold still while it is `running`. `forget` makes its
    loads drop the words that they hold. `finishing` is set in the last cycle for which it is `running`, which
    waits until its stores have settled.

    Capacity, latency and rate: as the schedule says.
    Combinational paths: none into a channel stream's `valid`, `ready` or `payload`, which is what lets shallow
    channels form a ring. The probes, `finishing` and `active` (something moves, or a timer runs) may depend on any
    input.

    The streams are `iN` and `oN` for the Nth channel that the unit reads and writes, and `memoryN` is the port of its
    Nth global-memory site. So the instances of a definition are the same circuit. The dictionaries, such as
    `inputs` and `memories`, hold the same ports by their part in the schedule.
    """

    group: Any
    no_more_groups: Signal
    forget: Signal
    running: Signal
    finishing: Signal
    active: Signal

    def __init__(self, schedule: Schedule, position: int) -> None:
        self._plan = plan = schedule.units[position]
        self._geometry = {"row_bits": row_bits_of(schedule), "row_bytes": schedule.memory.row_bytes}
        for node in (node for pipeline in plan.pipelines for node in pipeline.times):
            check_supported(node)
            for value in (node,) if isinstance(node, Value) else outputs_of(node):
                check_width(f"a value in kernel '{plan.kernel.name}'", value.type, value.where or plan.kernel.where)
        arguments = next(kernel.arguments for kernel in schedule.kernels if position in kernel.units)
        sites = [site.site for site in schedule.sites if site.unit == position]
        read = dict.fromkeys(site.channel for site in sites if isinstance(site, Read))
        written = dict.fromkeys(site.channel for site in sites if isinstance(site, Write))
        inputs = {f"i{number}": channel for number, channel in enumerate(read)}
        outputs = {f"o{number}": channel for number, channel in enumerate(written)}
        sized = list(dict.fromkeys(site.channel for site in sites if isinstance(site, Read | Write) and site.level))
        accesses = [site for site in sites if isinstance(site, GlobalAccess)]
        checks = [fault.check for fault in schedule.faults if fault.unit == position]
        stations = (station for pipeline in plan.pipelines for station in pipeline.stations)
        notices = list(dict.fromkeys(caution.notice for station in stations for caution in station.cautions))

        members = {"group": In(stream.Signature(GROUP_ID.bits)), "no_more_groups": In(1), "forget": In(1)}
        members |= {"running": Out(1, init=plan.kernel.autorun), "finishing": Out(1), "active": Out(1)}
        members |= {f"argument{number}": In(argument.type.bits) for number, argument in enumerate(arguments)}
        members |= {name: In(stream.Signature(channel.type.bits)) for name, channel in inputs.items()}
        members |= {name: Out(stream.Signature(channel.type.bits)) for name, channel in outputs.items()}
        members |= {f"level{number}": In(U32.bits) for number in range(len(sized))}
        port = memory_port(**self._geometry, settles=schedule.memory.is_external)
        members |= {f"memory{number}": Out(port) for number in range(len(accesses))}
        members |= {f"site{number}": Out(SITE_PROBE) for number in range(len(sites))}
        members |= {f"check{number}": Out(_CHECK_PROBE) for number in range(len(checks))}
        members |= {f"caution{number}": Out(1) for number in range(len(notices))}
        super().__init__(members)

        def named(stem: str, keys: list[Any]) -> dict[Any, Any]:
            return {key: getattr(self, f"{stem}{number}") for number, key in enumerate(keys)}

        self.arguments: dict[Any, Signal] = named("argument", [argument.key for argument in arguments])
        self.inputs: dict[Channel, Any] = {channel: getattr(self, name) for name, channel in inputs.items()}
        self.outputs: dict[Channel, Any] = {channel: getattr(self, name) for name, channel in outputs.items()}
        self.levels: dict[Channel, Signal] = named("level", sized)
        self.memories: dict[GlobalAccess, Any] = named("memory", accesses)
        self.site_probes: dict[Site, Any] = named("site", sites)
        self.check_probes: dict[Check, Any] = named("check", checks)
        self.cautions: dict[Notice, Signal] = named("caution", notices)
        self.array_ports: dict[Effect, ArrayPort] = {access: ArrayPort(access) for access in plan.shared_accesses}

    def elaborate(self, platform: Any) -> Module:
        return _Builder(self, self._plan, self._geometry).build()


class _Builder:
    """Builds the logic behind a `ComputeUnit`'s ports."""

    def __init__(self, unit: ComputeUnit, plan: UnitPlan, geometry: dict[str, int]) -> None:
        self._m, self._unit, self._plan, self._geometry = Module(), unit, plan, geometry
        self._variables = {each: Signal(each.type.bits, init=each.initial, name="variable") for each in plan.variables}
        self._arrays = Arrays(self._m, unit.array_ports)
        # Keyed by id, since a signal has no hash.
        self._conditions: dict[int, tuple[Signal, list[Bits]]] = {}
        self._first_group = Signal(GROUP_ID.bits, name="first_group")
        self._fifos = {channel: self._fifo(channel) for channel in plan.internal_channels}
        credits = {load: count for pipeline in plan.pipelines for load, count in pipeline.credits.items()}
        self._coalescers = {access: self._coalescer(access, credits.get(access, 0)) for access in unit.memories}
        stores = (port for access, port in unit.memories.items() if isinstance(access, GlobalStore))
        unsettled = [port.unsettled for port in stores if "unsettled" in port.signature.members]
        self._settled = ~any_of(unsettled) if unsettled else None

    def build(self) -> Module:
        m, unit, autorun = self._m, self._unit, self._plan.kernel.autorun
        if not autorun:
            self._set_when(unit.group.ready, ~unit.running)
        with m.If(~unit.running & unit.group.valid):
            m.d.sync += self._first_group.eq(unit.group.payload)
        firsts = accumulate(map(len, self._plan.processes), initial=0)
        over = [self._add_process(process, first) for process, first in zip(self._plan.processes, firsts, strict=False)]
        if not autorun:
            if self._settled is not None:
                over.append(self._settled)
                self._set_when(unit.active, unit.finishing)
            m.d.comb += unit.finishing.eq(unit.running & Cat(over).all())
        # As gates: Yosys would make a choice into the flip-flop's reset, and then leave this long path unoptimized.
        m.d.sync += unit.running.eq(unit.running & ~unit.finishing | ~unit.running & unit.group.valid)
        m.d.comb += [signal.eq(any_of(conditions)) for signal, conditions in self._conditions.values()]
        return m

    def _add_process(self, pipelines: tuple[Pipeline, ...], first: int) -> Bits:
        """Gives whether it has ended, or does in this cycle. `first` is its first pipeline's number in the unit."""
        m, end = self._m, len(pipelines)
        current = Signal(range(end + 1), name="current")
        over = [current == end]
        with m.If(~self._unit.running):
            m.d.sync += current.eq(0)
        for number, pipeline in enumerate(pipelines):
            drains, successor = self._add_pipeline(pipeline, current == number, f"p{first + number}")
            with m.If(drains):
                m.d.sync += current.eq(successor)
            over.append(drains & (successor == end))
        return any_of(over)

    def _add_pipeline(self, pipeline: Pipeline, is_current: Bits, name: str) -> tuple[Bits, Bits]:
        """Gives whether it ends in this cycle, and its successor."""
        m, unit, going = self._m, self._unit, self._variables[pipeline.going]
        own = Module() if pipeline.stalls_whole else m
        data = Datapath(own, pipeline, {**unit.arguments, Implicit.FIRST_GROUP: self._first_group}, name)
        stations = Stations(own, pipeline, data, unit.running & is_current & going, name, self._settled)
        self._connect_stations(pipeline, data, stations)
        self._arrays.connect(pipeline, data)
        drains = data.passes(pipeline.latency) & data.value(pipeline.last, pipeline.latency)
        successor = data.value(pipeline.successor, pipeline.latency)
        data.finish()
        if pipeline.stalls_whole:
            m.submodules[name] = EnableInserter(~data.frozen)(own)
        with m.If(drains):
            m.d.sync += going.eq(1)
        self._forget(pipeline.loads, drains)
        self._set_when(unit.active, data.unless_frozen(any_of(stations.activity)))
        return drains, successor

    def _fifo(self, channel: InternalChannel) -> InternalFifo:
        bits, reorders = sum(type.bits for type in channel.types), channel.role is Role.REORDER
        fifo = InternalFifo(bits, channel.depth, ticket_bits=channel.ticket.bits, reorders=reorders)
        self._m.submodules += fifo
        return fifo

    def _set_when(self, signal: Signal, condition: Bits) -> None:
        """The signal is true whenever any condition given for it is."""
        self._conditions.setdefault(id(signal), (signal, []))[1].append(condition)

    def _forget(self, loads: tuple[GlobalLoad, ...], condition: Bits) -> None:
        for load in loads:
            if load.words == 1:
                self._set_when(self._coalescers[load].forget, condition)

    def _coalescer(self, access: GlobalAccess, credits: int) -> Any:
        m, unit = self._m, self._unit
        shape = {"stride": access.stride * access.lanes, **self._geometry}
        parts = access.mask.type.bits if isinstance(access, GlobalStore) else access.lanes
        bits = 8 * shape["stride"] if parts > 1 else access.memory.type.bits
        coalescer: AtomicUpdate | LoadCoalescer | StoreCoalescer
        if isinstance(access, GlobalAtomic):
            coalescer = AtomicUpdate(access.update, **shape, credits=credits)
        elif isinstance(access, GlobalLoad):
            coalescer = LoadCoalescer(bits, **shape, words=access.words, credits=credits)
        else:
            assert isinstance(access, GlobalStore)
            coalescer = StoreCoalescer(bits, **shape, linger=access.linger, lanes=parts)
        m.submodules += coalescer
        for lane in coalescer.port.signature.members:
            wiring.connect(m, getattr(coalescer.port, lane), getattr(wiring.flipped(unit.memories[access]), lane))
        if not isinstance(coalescer, LoadCoalescer):
            self._set_when(unit.active, coalescer.dirty)
        return coalescer

    def _connect_stations(self, pipeline: Pipeline, data: Datapath, stations: Stations) -> None:
        for station, offered in zip(pipeline.stations, stations.offered, strict=True):
            for site in station.sites:
                wires = stations.handshakes[site]
                self._connect_site(site, wires, data, station.offset)
                if isinstance(site, GlobalLoad):
                    afresh = data.unless_frozen(offered) & ~wires.done & data.value(site.afresh, station.offset)
                    self._m.d.comb += self._coalescers[site].afresh.eq(afresh | self._unit.forget)
            for load in station.awaits:
                elements = self._coalescers[load].o
                has_asked = data.value(load.predicate, station.offset) & _is_needed(load, data, station.offset)
                self._m.d.comb += stations.answered[load].eq(elements.valid | ~has_asked)
                self._m.d.comb += elements.ready.eq(data.passes(station.offset) & has_asked)
            for check in station.checks:
                probe = self._unit.check_probes[check]
                self._m.d.comb += probe.fails.eq(stations.failures[check])
                if check.value and isinstance(check.value.type, Int):
                    value = data.value(check.value, station.offset)
                    self._m.d.comb += probe.value.eq(resized(value, 64, signed=check.value.type.signed))
            for caution in station.cautions:
                happens = data.passes(station.offset) & data.value(caution.predicate, station.offset)
                self._set_when(self._unit.cautions[caution.notice], happens)
            for fence in station.fences:
                self._forget(pipeline.loads, data.passes(station.offset) & data.value(fence.predicate, station.offset))
            for action in station.actions:
                self._connect_variable(action, data, pipeline.times[action])

    def _connect_site(self, site: Site, wires: Handshake, data: Datapath, time: int) -> None:
        m, unit = self._m, self._unit
        transfers, results = wires.attempts & wires.ready, list[Bits]()
        if isinstance(site, Read):
            source = unit.inputs[site.channel]
            if not site.only_tests:
                self._set_when(source.ready, wires.attempts)
            m.d.comb += wires.ready.eq(source.valid)
            succeeds = data.value(site.predicate, time) & source.valid
            results = [Mux(succeeds, source.payload, 0), succeeds] if site.ok else [source.payload]
        elif isinstance(site, Write):
            sink, value = unit.outputs[site.channel], data.value(site.value, time)
            if not site.only_tests:
                # The first site to write a channel drives its payload by default, which saves a multiplexer.
                with m.If(wires.attempts if id(sink.valid) in self._conditions else 1):
                    m.d.comb += sink.payload.eq(value)
                self._set_when(sink.valid, wires.attempts)
            m.d.comb += wires.ready.eq(sink.ready)
            results = [data.value(site.predicate, time) & sink.ready] if site.ok else []
        elif isinstance(site, NextGroup):
            self._set_when(unit.group.ready, wires.attempts)
            m.d.comb += wires.ready.eq(unit.group.valid | unit.no_more_groups)
            results = [unit.group.payload, wires.attempts & unit.group.valid]
        elif isinstance(site, Receive):
            results = self._connect_receive(site, wires, data, time)
        elif isinstance(site, Send | Reserve):
            results = self._connect_send(site, wires, data, time)
        elif isinstance(site, Flush):
            self._set_when(self._coalescers[site.store].flush, wires.attempts)
            m.d.comb += wires.ready.eq(self._coalescers[site.store].flushed)
            self._forget(site.stale, transfers)
        else:
            self._connect_coalescer(site, wires, data, time)

        if isinstance(site, Read | Write) and site.level:
            results.append(Mux(data.value(site.predicate, time), unit.levels[site.channel], 0))
        if not isinstance(site, GlobalAccess):
            for output, result in zip(outputs_of(site), results, strict=True):
                m.d.comb += data.source(output).eq(self._held(result, wires.done))
        if site in unit.site_probes:
            probe = unit.site_probes[site]
            m.d.comb += [probe.occupied.eq(wires.passes), probe.transfers.eq(0 if only_tests(site) else transfers)]
            m.d.comb += probe.stalled.eq(wires.stalls)

    def _connect_send(self, site: Send | Reserve, wires: Handshake, data: Datapath, time: int) -> list[Bits]:
        m, fifo = self._m, self._fifos[site.channel]
        if isinstance(site, Send) and site.ticket:
            m.d.comb += [fifo.fill.eq(wires.attempts), fifo.filled.eq(data.value(site.ticket, time)), wires.ready.eq(1)]
        else:
            m.d.comb += [fifo.i.valid.eq(wires.attempts), wires.ready.eq(fifo.i.ready)]
        if isinstance(site, Reserve):
            return [Mux(wires.attempts, fifo.ticket, 0)]
        m.d.comb += fifo.i.payload.eq(Cat(data.value(value, time) for value in site.values))
        return []

    def _connect_receive(self, site: Receive, wires: Handshake, data: Datapath, time: int) -> list[Bits]:
        m, sources = self._m, [self._fifos[channel].o for channel in site.channels]
        entry, position = Signal(max(len(source.payload) for source in sources)), Signal(SOURCE.bits)
        has_entry = any_of(source.valid for source in sources)
        m.d.comb += wires.ready.eq(has_entry | ~data.value(site.waits, time) if site.waits else has_entry)
        for number, source in enumerate(sources):
            m.d.comb += source.ready.eq(wires.attempts & ~any_of(earlier.valid for earlier in sources[:number]))
            with m.If(source.ready & source.valid):
                m.d.comb += [entry.eq(source.payload), position.eq(number)]
        bounds = pairwise(accumulate((result.type.bits for result in site.results), initial=0))
        flags = [position] * bool(site.data) + [wires.attempts & has_entry] * bool(site.ok)
        return [*flags, *(entry[start:end] for start, end in bounds)]

    def _connect_coalescer(self, site: GlobalLoad | GlobalStore, wires: Handshake, data: Datapath, time: int) -> None:
        coalescer, index = self._coalescers[site], data.value(site.index, time)[exact_log2(site.lanes) :]
        is_needed = _is_needed(site, data, time)
        self._m.d.comb += [
            coalescer.i.valid.eq(wires.attempts & is_needed),
            wires.ready.eq(coalescer.i.ready | ~is_needed),
        ]
        self._m.d.comb += [data.source(loaded).eq(coalescer.o.payload) for loaded in outputs_of(site)]
        if isinstance(site, GlobalLoad):
            self._m.d.comb += coalescer.i.payload.eq(index)
        else:
            payload = coalescer.i.payload
            self._m.d.comb += [payload.index.eq(index), payload.element.eq(data.value(site.value, time))]
            if site.mask.type.bits > 1:
                self._m.d.comb += payload.mask.eq(data.value(site.mask, time))

    def _held(self, result: Bits, done: Bits) -> Bits:
        """A site's result, kept while the step waits for the station's other sites."""
        if not isinstance(done, Signal):
            return result
        kept = Signal(len(result), reset_less=True)
        self._m.d.sync += kept.eq(Mux(done, kept, result))
        return Mux(done, kept, result)

    def _connect_variable(self, action: Effect, data: Datapath, time: int) -> None:
        m = self._m
        if isinstance(action, Get):
            m.d.comb += data.source(action.data).eq(self._variables[action.variable])
        elif isinstance(action, Set):
            with m.If(data.passes(time) & data.value(action.predicate, time)):
                m.d.sync += self._variables[action.variable].eq(data.value(action.value, time))


def _is_needed(site: GlobalAccess, data: Datapath, time: int) -> Bits:
    return data.value(site.is_needed, time) if isinstance(site, GlobalLoad) and site.is_needed else Const(1)
