"""Schedules a whole design."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from numbers import Integral

from stallscope.design import limits
from stallscope.design.compiler import at_clock
from stallscope.design.errors import Notice, StallscopeError
from stallscope.design.network import Kernel, Network
from stallscope.design.spelling import no_such
from stallscope.design.statements import Caution, Check, Effect, Read, Write
from stallscope.design.types import Int

from .actions import GlobalLoad, GlobalStore
from .approximations import approximations, unmet_figures
from .caches import with_caches
from .deepening import deepened, deepening_notices
from .definitions import Definitions
from .interleaving import schedule_interleaving
from .layout import arguments_of, plan_memory
from .plan import ChannelPlan, FaultPlan, KernelPlan, ProfiledSite, Schedule, UnitPlan
from .rates import check_keeps_up, link_latency, link_rate, words_in_flight
from .units import ScheduledBody

UNBOUNDED = 1 << 40
"""A depth that no run fills, for sizing. The model's channels take memory only as they fill."""


def build_schedule(
    network: Network, *, depths: Mapping[str, int] | None = None, strict: bool = False, external_memory: bool = False
) -> Schedule:
    """`depths` overrides the design's, by the name of a channel or a channel array.

    In a `strict` schedule each kernel makes one access at a time, in program order, and stores nothing between them.
    Nor is any channel deepened in it. With `external_memory`, which is for exports alone, the banks lie behind AXI4.
    """
    memory = plan_memory(network, external=external_memory)
    definitions = Definitions(partial(schedule_interleaving, memory=memory, strict=strict))
    kernels, units, sites, faults = [], list[UnitPlan](), list[ProfiledSite](), list[FaultPlan]()
    cautions, notices = dict[Notice, int](), dict[Notice, None]()
    for kernel in network.kernels:
        bodies = {
            # The body of a block only lists its streams and checks, and is a definition of its own.
            body: (-1 - len(units), ScheduledBody((), (), tuple(each for each in body if isinstance(each, Effect))))
            if kernel.block
            else definitions.instance(
                with_caches(body, kernel), kernel.where, at_clock(kernel.compiler, network.clock_mhz)
            )
            for body in dict.fromkeys(kernel.units)
        }
        first_unit = len(units)
        for number, body in enumerate(kernel.units):
            definition, scheduled = bodies[body]
            sites += _profiled_sites(kernel, number, len(units), scheduled)
            for check in scheduled.in_program_order:
                if isinstance(check, Caution):
                    cautions.setdefault(check.notice, len(cautions))
                elif isinstance(check, Check):
                    faults.append(_fault(len(units), check))
            units.append(UnitPlan(kernel, number, scheduled.processes, scheduled.variables, definition))
        actions = [action for _, scheduled in bodies.values() for action in scheduled.in_program_order]
        plan = KernelPlan(
            kernel,
            arguments_of(kernel, memory),
            range(first_unit, len(units)),
            written=frozenset(action.memory for action in actions if isinstance(action, GlobalStore)),
            read=frozenset(action.memory for action in actions if isinstance(action, GlobalLoad)),
        )
        kernels.append(plan)
        pipelines = [] if strict else [each for _, body in bodies.values() for each in chain(*body.processes)]
        notices |= dict.fromkeys([*approximations(kernel, pipelines), *unmet_figures(kernel, pipelines)])

    channels = _plan_channels(network, sites, strict=strict)
    schedule = Schedule(
        network,
        tuple(channels) if strict else deepened(channels, units),
        memory,
        tuple(kernels),
        tuple(units),
        tuple(sites),
        tuple(faults),
        cautions,
        (*network.notices, *notices),
    )
    schedule = with_depths(schedule, depths or {})
    _check_possible(network, depths or {})
    return replace(schedule, notices=(*schedule.notices, *deepening_notices(schedule.channels)))


def _check_possible(network: Network, depths: Mapping[str, int]) -> None:
    for channel in network.channels:
        depth = depths.get(channel.name, depths.get(channel.array or channel.name))
        if channel.is_fixed and depth not in (None, channel.depth):
            problem = f"'{channel.name}' counts the copies of an array: state its depth in the source"
            raise StallscopeError(problem, channel.where)
        if depth == 0 and channel.least_depth:
            problem = f"under {channel.compiler.name}, channel '{channel.name}' cannot have depth 0: give it 1 or more"
            raise StallscopeError(problem, channel.where)


def with_depths(schedule: Schedule, depths: Mapping[str, int]) -> Schedule:
    """The same schedule with other depths, which change nothing inside a kernel. None falls below its least."""
    names = {name for plan in schedule.channels for name in (plan.channel.name, plan.channel.array) if name}
    for name, depth in depths.items():
        if name not in names:
            raise StallscopeError(no_such("channel", str(name), sorted(names)))
        if not isinstance(depth, Integral) or depth != UNBOUNDED:
            limits.checked_count(depth, f"the depth of channel '{name}'", 0, limits.DEPTH, None)

    def overridden(plan: ChannelPlan) -> ChannelPlan:
        depth = depths.get(plan.channel.name, depths.get(plan.channel.array or plan.channel.name))
        if depth is None or plan.channel.is_fixed or depth == plan.depth == plan.stated_depth:
            return plan
        depth = max(int(depth), plan.channel.least_depth)
        return replace(plan, depth=depth, stated_depth=depth, capacity=plan.capacity - plan.depth + depth)

    return replace(schedule, channels=tuple(map(overridden, schedule.channels)))


def _plan_channels(network: Network, sites: list[ProfiledSite], *, strict: bool) -> list[ChannelPlan]:
    ends = {(site.site.channel, site.op): site.unit for site in sites if isinstance(site.site, Read | Write)}
    channels = []
    for channel in network.channels:
        check_keeps_up(channel, network.clock_mhz)
        compiler = channel.compiler
        depth = channel.depth or (compiler.least_unstated_depth if compiler.registers_channels else 0)
        rate, latency = link_rate(channel, network.clock_mhz), link_latency(channel, network.clock_mhz)
        writer, reader = ends.get((channel, "write")), ends.get((channel, "read"))
        capacity = depth + words_in_flight(rate, latency)
        is_lossy = bool(channel.link and channel.link.lossy) and not strict
        channels.append(ChannelPlan(channel, depth, depth, rate, latency, capacity, writer, reader, is_lossy))
    return channels


def _profiled_sites(kernel: Kernel, number: int, unit: int, body: ScheduledBody) -> Iterator[ProfiledSite]:
    seen: Counter[str] = Counter()
    for action in body.in_program_order:
        if isinstance(action, Read | Write):
            op = "read" if isinstance(action, Read) else "write"
            target, bits = action.channel.name, action.channel.type.bits
        elif isinstance(action, GlobalLoad | GlobalStore):
            op = "load" if isinstance(action, GlobalLoad) else "store"
            target, bits = action.memory.name, action.bits
        else:
            continue
        stem = f"{kernel.name}.{number}.{op}.{target}"
        yield ProfiledSite(f"{stem}.{seen[stem]}", unit, op, target, bits, action.where, action)
        seen[stem] += 1


def _fault(unit: int, check: Check) -> FaultPlan:
    signed = check.value is not None and isinstance(check.value.type, Int) and check.value.type.signed
    return FaultPlan(unit, check.where, check.message, signed, check)
