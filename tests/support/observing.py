"""Runs a schedule until nothing can move, on the model or on the gateware in Amaranth's simulator.

Every kernel that is not autorun is launched in cycle 0. The two observations must be equal.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from amaranth import Cat, Const, Fragment, Module, Mux, Signal, Value
from amaranth.lib import stream
from amaranth.sim import Simulator

from stallscope.builder import finalize
from stallscope.design.types import byte_size
from stallscope.gateware.axi_memory.external import ExternalMemory
from stallscope.gateware.bank_ram import initial_image
from stallscope.gateware.core import Core
from stallscope.gateware.inlet import connect_input
from stallscope.gateware.ports import master_prefixes, offered_words, stream_ports
from stallscope.gateware.traffic import paced, sink_is_ready
from stallscope.schedule import build_schedule, launch_arguments
from stallscope.schedule.layout import group_bits
from stallscope_sim.engine.protocol import ChannelCounters, Counters, Fault, SiteCounters, UnitCounters
from stallscope_sim.model import Model, ModelCode
from tests.support.axi_memory import AxiMemory
from tests.support.interpreter import numbers_of

_MOST_CYCLES = 20_000


@dataclass(frozen=True)
class Launch:
    values: tuple = ()
    groups: tuple = (1, 1, 1)
    local_size: tuple = (1, 1, 1)


@dataclass(frozen=True)
class Observation:
    cycles: int
    quiet: bool
    ends: dict
    """The cycle count at which each launch had ended, by kernel name."""
    fault: Fault | None
    counters: Counters
    buffers: dict
    outputs: dict

    @property
    def timing(self):
        return replace(self, buffers={}, outputs={name: len(words) for name, words in self.outputs.items()})


def schedule_of(design, *, banks=None, depths=None, strict=False, **options):
    program = finalize(design)
    network = replace(program.network, banks=banks or program.network.banks)
    return build_schedule(network, depths=depths, strict=strict, **options)


def _launches(schedule, launches):
    for number, plan in enumerate(schedule.kernels):
        if not plan.kernel.autorun:
            launch = (launches or {}).get(plan.kernel.name, Launch())
            yield (
                number,
                launch_arguments(schedule, number, launch.values, launch.local_size, launch.groups),
                launch.groups,
            )


def _buffers(schedule, read):
    found = {}
    for buffer, place in schedule.memory.placements.items():
        data = np.frombuffer(read(place.bank, place.address, buffer.count * place.stride), np.uint8)
        found[buffer.name] = numbers_of(data.reshape(-1, place.stride)[:, : byte_size(buffer.type)])
    return found


def _output_ports(schedule):
    return {number: plan.channel.name for number, plan in enumerate(schedule.channels) if plan.reader is None}


def on_model(schedule, launches=None, *, most_cycles=_MOST_CYCLES, seed=None, **options):
    model = Model(schedule, code=ModelCode(schedule, jitters=seed is not None, **options), seed=seed)
    return on_engine(model, schedule, launches, most_cycles=most_cycles)


def on_engine(engine, schedule, launches=None, *, most_cycles=_MOST_CYCLES):
    ends = {}
    for launch in _launches(schedule, launches):
        engine.start(*launch)
    while True:
        stop = engine.advance(most_cycles, stop_when_quiet=True)
        ends |= {schedule.kernels[number].kernel.name: stop.cycle for number in stop.ended}
        if stop.quiet or stop.fault or stop.cycle == most_cycles:
            break
    outputs = {name: numbers_of(engine.recorded(number)) for number, name in _output_ports(schedule).items()}
    seen = Observation(
        stop.cycle, stop.quiet, ends, stop.fault, engine.counters(), _buffers(schedule, engine.read_memory), outputs
    )
    engine.close()
    return seen


def _replicated(value, count, plain=Value.replicate):
    """The simulator widens a write port's enable so, and thousands of terms are too deep for Python's compiler."""
    return Mux(value, Const((1 << count) - 1, count), 0) if len(value) == 1 and count > 1 else plain(value, count)


def on_gateware(schedule, launches=None, *, most_cycles=_MOST_CYCLES, dice=None, latency=None):
    """`dice` and `latency` are for external memory: see `AxiMemory`."""
    m = Module()
    m.submodules.core = core = Core(schedule)
    memory, external = schedule.memory, ExternalMemory(schedule)
    is_waiting, fault_wires = external.add_to(m, core, Const(1), defaultdict(int))
    rams = {bank: _Ram(memory, bank, ports) for bank, ports in core.memories.items()}
    for bank, prefix in master_prefixes(schedule).items():
        image = initial_image(memory, bank)
        rams[bank] = AxiMemory(external.masters[prefix], image, latency=latency or 3 * memory.latency + 5, dice=dice)
    outside = _Outside(m, core, schedule, is_waiting)
    inputs = {n: numbers_of(offered_words(plan)) for n, plan in enumerate(schedule.channels) if plan.writer is None}
    outputs = {number: [] for number in _output_ports(schedule)}
    seen = []

    async def bench(ctx):
        running, ends, cycles, active = {}, {}, 0, True
        for number, arguments, groups in _launches(schedule, launches):
            kernel = running[schedule.kernels[number].kernel.name] = core.kernels[number]
            for signal, bits in zip(
                [kernel.start, kernel.groups, *kernel.arguments], [1, group_bits(groups), *arguments], strict=True
            ):
                ctx.set(signal, bits)
        while active and cycles < most_cycles and not ctx.get(fault_wires.valid):
            active = await _run_cycle(ctx, outside, inputs, outputs, rams.values())
            cycles += 1
            for name, kernel in list(running.items()):
                ctx.set(kernel.start, 0)
                if not ctx.get(kernel.busy):
                    ends[name] = cycles
                    del running[name]

        def read(bank, address, size):
            return bytes(rams[bank].image[address : address + size])

        fault = Fault(ctx.get(fault_wires.check), ctx.get(fault_wires.value)) if ctx.get(fault_wires.valid) else None
        named = {name: outputs[number] for number, name in _output_ports(schedule).items()}
        seen.append(
            Observation(
                cycles,
                not active,
                ends,
                fault,
                _counters(ctx, core, inputs, outside.dropped),
                _buffers(schedule, read),
                named,
            )
        )

    fragment = Fragment.get(m, None)
    with patch.object(Value, "replicate", _replicated):
        simulator = Simulator(fragment)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    return seen[0]


class _Outside:
    """The ends of the core's ports, with the traffic of a run."""

    def __init__(self, m, core, schedule, is_waiting):
        self.ports, self.active = dict(core.ports), Signal()
        self.dropped = {n: Signal(64) for n, plan in enumerate(schedule.channels) if plan.is_lossy}
        wires = SimpleNamespace(enable=Const(1), cycle=core.cycle, awaits_traffic={n: Signal() for n in core.ports})
        m.d.comb += self.active.eq(Cat(core.active, is_waiting, *wires.awaits_traffic.values()).any())
        for port in stream_ports(schedule, traffic=True):
            n, plan, inner = port.channel, schedule.channels[port.channel], core.ports[port.channel]
            if port.is_input:
                self.ports[n] = stream.Signature(port.bits).create()
                connect_input(m, paced(m, wires, n, plan, self.ports[n]), inner, 1, self.dropped.get(n), holds=0)
            else:
                m.d.comb += inner.ready.eq(sink_is_ready(m, wires, n, plan, inner.valid))


async def _run_cycle(ctx, outside, inputs, outputs, rams):
    for ram in rams:
        ram.drive(ctx)
    for number, words in inputs.items():
        ctx.set(outside.ports[number].valid, bool(words))
        ctx.set(outside.ports[number].payload, words[0] if words else 0)
    active = ctx.get(outside.active)
    for number, words in inputs.items():
        if words and ctx.get(outside.ports[number].ready):
            del words[0]
    for number, words in outputs.items():
        if ctx.get(outside.ports[number].valid) and ctx.get(outside.ports[number].ready):
            words.append(ctx.get(outside.ports[number].payload))
    for ram in rams:
        ram.accept(ctx)
    await ctx.tick()
    return active


class _Ram:
    """The far end of a bank's memory ports."""

    def __init__(self, memory, bank, ports):
        self.image, self._size = bytearray(initial_image(memory, bank)), memory.row_bytes
        self._ports = [(port, []) for port in ports]

    def drive(self, ctx):
        for port, responses in self._ports:
            ctx.set(port.request.ready, 1)
            ctx.set(port.response.valid, bool(responses))
            ctx.set(port.response.payload, responses.pop() if responses else 0)

    def accept(self, ctx):
        asked = [(ctx.get(port.request.payload), own) for port, own in self._ports if ctx.get(port.request.valid)]
        for request, responses in sorted(asked, key=lambda each: bool(each[0].mask)):
            start = request.row * self._size
            if not request.mask:
                responses.append(int.from_bytes(self.image[start : start + self._size], "little"))
            for offset, byte in enumerate(request.data.to_bytes(self._size, "little")):
                if request.mask >> offset & 1:
                    self.image[start + offset] = byte


def _counters(ctx, core, inputs, dropped):
    def read(counters):
        return [{name: ctx.get(signal) for name, signal in each.items()} for each in counters]

    channels = read(core.channel_counters)
    return Counters(
        tuple(SiteCounters(**each) for each in read(core.site_counters)),
        tuple(
            ChannelCounters(**each, unsent=len(inputs.get(number, ())), dropped=ctx.get(dropped.get(number, 0)))
            for number, each in enumerate(channels)
        ),
        tuple(UnitCounters(**each) for each in read(core.unit_counters)),
        ctx.get(core.cautions),
    )


def on_both(schedule, launches=None, **limits):
    """What the model shows, once the gateware has shown the same."""
    seen = on_model(schedule, launches, **limits)
    assert on_gateware(schedule, launches, **limits) == seen
    return seen


def counted(schedule, seen, op, target):
    """The counters of each site of that kind, in program order."""
    pairs = zip(schedule.sites, seen.counters.sites, strict=True)
    return [counters for site, counters in pairs if (site.op, site.target) == (op, target)]
