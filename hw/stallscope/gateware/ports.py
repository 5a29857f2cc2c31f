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
    ports = []
    taken = set(_RESERVED)
    for position, plan in enumerate(schedule.channels):
        if plan.writer is None or plan.reader is None:
            name = _identifier(plan.channel.name)
            while name in taken:
                name += f"_{position}"
            taken.add(name)
            type = plan.channel.type
            ports.append(StreamPort(position, name, plan.writer is None, type.bits, byte_size(type)))
    return tuple(ports)


def _identifier(name: str) -> str:
    """Never has two underscores in a row, because Verilator renames such a port."""
    parts = re.findall(r"[A-Za-z0-9]+", name)
    return "_".join(parts if parts and parts[0][0].isalpha() else ["link", *parts])
