"""The data that a run leaves in its buffers and output ports, and whether the buffers fit in this machine's memory."""

import math
from collections import Counter
from typing import Any

from numpy.typing import NDArray

from stallscope.design.errors import StallscopeError
from stallscope.design.packing import unpack
from stallscope.schedule.banks import bank_rules
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.machine import memory_bytes
from stallscope_sim.engine.protocol import Counters, Engine

from .device import Device


def read_contents(
    schedule: Schedule, device: Device, engine: Engine, counters: Counters, *, drain: bool
) -> dict[str, NDArray[Any]]:
    """With `drain` the engine runs on, until what was on its way to a bank or an output port has arrived."""
    end = device.cycle
    if drain:
        device.catch_up(_cycle_when_stores_arrive(schedule, counters))
    contents = {
        buffer.name: unpack(buffer.type, device.read(buffer, 0, buffer.count))
        for buffer in schedule.network.buffers
        if not buffer.is_pool
    }
    written: Counter[str] = Counter()
    for site, counted in zip(schedule.sites, counters.sites, strict=True):
        if site.op == "write":
            written[site.target] += counted.transfers
    ports = {position: plan for position, plan in enumerate(schedule.channels) if plan.reader is None}
    for position, plan in ports.items() if drain else ():
        landed = end + (plan.latency or plan.is_registered)
        device.catch_up(plan.cycle_when_taken(counters.channels[position].fill, landed) if plan.ready else landed)
    for position, plan in ports.items():
        # Autorun kernels may have written more in the meantime, which is no part of the run.
        with engine.records.blamed_for_memory():
            words = engine.recorded(position)[: written[plan.channel.name]]
            contents[plan.channel.name] = unpack(plan.channel.type, words)
    return contents


def _cycle_when_stores_arrive(schedule: Schedule, counters: Counters) -> int:
    """A launch ends only once its stores are in their banks, but a running kernel's may still be in a coalescer."""
    last_stores = [
        counted.last_cycle
        for site, counted in zip(schedule.sites, counters.sites, strict=True)
        if site.op == "store" and counted.transfers and counters.units[site.unit].running
    ]
    if not last_stores:
        return 0
    banks = (bank_rules(schedule, bank) for bank in range(len(schedule.memory.banks)))
    round_robin = max(sum(port.far for port in rules.ports) / rules.earned for rules in banks)
    # The word is offered to its bank after the linger. At worst, the bank is then in debt and serves all others first.
    linger = max(kernel.compiler.store_linger for kernel in schedule.network.kernels)
    return max(last_stores) + linger + 2 + math.ceil(2 * round_robin)


def check_buffers_fit(schedule: Schedule) -> None:
    """The system allocates pages only on use, so without this a run would be killed part-way rather than refused."""
    if sum(schedule.memory.bank_bytes) > memory_bytes():
        raise out_of_memory(schedule)


def out_of_memory(schedule: Schedule) -> StallscopeError:
    sizes = {buffer: buffer.count * place.stride for buffer, place in schedule.memory.placements.items()}
    if not sizes:
        return StallscopeError("this machine ran out of memory; use smaller depths or a shorter run")
    largest = max(sizes, key=sizes.__getitem__)
    return StallscopeError(
        f"the run does not fit in this machine's memory, and its largest buffer, {largest.name!r}, takes "
        f"{sizes[largest] / 1e9:,.1f} GB; make it smaller, or run with --timing-only and without --save",
        largest.where,
    )
