"""The open ends of a design's links, and what they are called in Amaranth and in Verilog."""

import re
from dataclasses import dataclass

from stallscope.design.types import byte_size
from stallscope.schedule.plan import Schedule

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
    size: int
    """The bytes of `tdata`."""

    @property
    def prefix(self) -> str:
        """What `_tdata`, `_tvalid` and `_tready` follow in Verilog."""
        return f"{'s' if self.is_input else 'm'}_axis_{self.name}"


def stream_ports(schedule: Schedule) -> tuple[StreamPort, ...]:
    plans = {n: plan for n, plan in enumerate(schedule.channels) if None in (plan.writer, plan.reader)}
    # A link whose name will do as it is keeps it, whatever the links before it are called.
    usable = {name for plan in plans.values() if (name := plan.channel.name) == _identifier(name)} - _RESERVED
    taken = {*usable, *_RESERVED}
    ports = []
    for position, plan in plans.items():
        name, type = plan.channel.name, plan.channel.type
        if name not in usable:
            name = _identifier(name)
            while name in taken:
                name += f"_{position}"
            taken.add(name)
        ports.append(StreamPort(position, name, plan.writer is None, type.bits, byte_size(type)))
    return tuple(ports)


def _identifier(name: str) -> str:
    """Never has two underscores in a row, because Verilator renames such a port."""
    parts = re.findall(r"[A-Za-z0-9]+", name)
    return "_".join(parts if parts and parts[0][0].isalpha() else ["link", *parts])
