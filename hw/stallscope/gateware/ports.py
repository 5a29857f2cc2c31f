"""The open ends of a design's links, and what they are called in Amaranth and in Verilog."""

import re
from dataclasses import dataclass

import numpy as np

from stallscope.design.resources import Words
from stallscope.design.sidebands import StreamSignal, stream_signals
from stallscope.design.types import Int, byte_size
from stallscope.schedule.plan import ChannelPlan, Schedule

# A stream is an attribute of the top level, so it cannot take the name of another.
_RESERVED = frozenset({"axil", "elaborate", "metadata", "signature", "src_loc"})


@dataclass(frozen=True, slots=True)
class StreamPort:
    channel: int
    """A position in `Schedule.channels`."""
    name: str
    """The link's name, made into an identifier."""
    is_input: bool
    bits: int
    signals: tuple[StreamSignal, ...]
    """Those that carry a word."""

    @property
    def size(self) -> int:
        """The bytes of a word."""
        return -(-self.bits // 8)

    @property
    def prefix(self) -> str:
        """What `_tdata`, `_tvalid` and the other signals' names follow in Verilog."""
        return f"{'s' if self.is_input else 'm'}_axis_{self.name}"


def stream_ports(schedule: Schedule, *, traffic: bool = False) -> tuple[StreamPort, ...]:
    """With the `traffic` of a run, a word that has an arrival time carries that too, as in `offered_words`."""
    plans = {n: plan for n, plan in enumerate(schedule.channels) if None in (plan.writer, plan.reader)}
    # A link whose name will do as it is keeps it, whatever the links before it are called.
    reserved = {*_RESERVED, *master_prefixes(schedule).values()}
    usable = {name for plan in plans.values() if (name := plan.channel.name) == _identifier(name)} - reserved
    taken = usable | reserved
    ports = []
    for position, plan in plans.items():
        name, type, link = plan.channel.name, plan.channel.type, plan.channel.link
        if name not in usable:
            name = _identifier(name)
            while name in taken:
                name += f"_{position}"
            taken.add(name)
        bits, signals = type.bits, stream_signals(type, link.sideband if link else ())
        if traffic and (span := arrival_span(plan)):
            bits, signals = span.stop, (*signals, StreamSignal("arrival", Int(len(span), signed=False), (span,)))
        ports.append(StreamPort(position, name, plan.writer is None, bits, signals))
    return tuple(ports)


def offered_words(plan: ChannelPlan) -> Words:
    """An input's data. Any arrival time follows the bytes of its word."""
    data, arrivals = plan.channel.data, plan.arrivals
    if data is None:
        return np.zeros((0, byte_size(plan.channel.type)), np.uint8)
    if arrivals is None:
        return data
    return np.hstack([data, arrivals.view(np.uint8).reshape(-1, 8)[:, : len(arrival_span(plan)) // 8]])


def arrival_span(plan: ChannelPlan) -> range:
    """The bits of an offered word that hold its arrival time."""
    first, arrivals = byte_size(plan.channel.type), plan.arrivals
    size = 0 if arrivals is None else int(arrivals[-1]).bit_length() // 8 + 1
    return range(8 * first, 8 * (first + size))


def master_prefixes(schedule: Schedule) -> dict[int, str]:
    """For each external bank, what `_araddr` and the like follow in Verilog. It is also the name in Amaranth."""
    prefixes: dict[int, str] = {}
    for number, bank in enumerate(schedule.memory.banks):
        if bank.master:
            prefix = _identifier(f"m_axi_{bank.master}")
            while prefix in prefixes.values():
                prefix += f"_{number}"
            prefixes[number] = prefix
    return prefixes


def _identifier(name: str) -> str:
    """Never has two underscores in a row, because Verilator renames such a port."""
    parts = re.findall(r"[A-Za-z0-9]+", name)
    return "_".join(parts if parts and parts[0][0].isalpha() else ["link", *parts])
