"""Refuses a design that is too large for its device, and says which part of it to shrink."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from stallscope.design.errors import Source, StallscopeError
from stallscope.design.resources import Array, Channel
from stallscope.design.statements import Load
from stallscope.gateware.board.top import COMPACT_COUNTER_BITS
from stallscope.schedule.plan import Schedule
from stallscope.toolchain.synthesis.reports import Report
from stallscope.toolchain.synthesis.targets import Target

_PART = re.compile(r"\bsystem\.(?:core\.)?([a-z_]+)(\d+)(?:\.|__)")

# What nextpnr's cell types are called, and how the names of the Yosys cells that go into them begin.
_RESOURCES = {
    "ICESTORM_LC": ("logic cells", ("SB_LUT4", "SB_DFF")),
    "ICESTORM_RAM": ("block RAMs", ("SB_RAM40",)),
    "ICESTORM_DSP": ("multipliers", ("SB_MAC16",)),
    "TRELLIS_COMB": ("LUTs", ("LUT4", "CCU2C", "TRELLIS_DPR")),
    "TRELLIS_FF": ("flip-flops", ("TRELLIS_FF",)),
    "TRELLIS_RAMW": ("slices of LUT RAM", ("TRELLIS_DPR",)),
    "DP16KD": ("block RAMs", ("DP16KD", "PDPW16KD")),
    "MULT18X18D": ("multipliers", ("MULT18X18D",)),
}
# Whatever a site does, synthesis keeps its `transfers`, `first_cycle` and `last_cycle`.
_LEAST_SITE_FLIP_FLOPS = 3 * COMPACT_COUNTER_BITS


@dataclass(frozen=True, slots=True)
class Part:
    """A kernel, buffer, channel or other part of the user's design that takes room on the device."""

    kind: str
    name: str
    where: Source
    change: str = "smaller"
    """What the user should make it."""

    def __str__(self) -> str:
        return f"{self.kind} '{self.name}'"

    @property
    def remedy(self) -> str:
        return f"make it {self.change}, or choose a larger target"


def check_before_synthesis(schedule: Schedule, target: Target) -> None:
    """Uses lower bounds on the area, so that a design that is far too large is refused at once."""
    die, stored = target.die, Counter[Part]()
    for part, bits in _stored_bits(schedule):
        stored[part] += bits
    block_bits = die.block_rams * die.family.block_bits
    # Where there is LUT RAM, it holds less than 16 bits for every flip-flop.
    if stored.total() > block_bits + die.flip_flops * (16 if die.family.has_lut_ram else 1):
        part, bits = stored.most_common(1)[0]
        raise StallscopeError(
            f"{part} takes {bits // 8:,} of the {stored.total() // 8:,} bytes that the design keeps on chip, but "
            f"{target.name} has {block_bits // 8:,} bytes of block RAM; {part.remedy}",
            part.where,
        )
    shared = {each: each.count * each.type.bits for each in schedule.network.buffers if each.is_on_chip}
    if sum(shared.values()) > die.flip_flops // 4:
        largest = max(shared, key=shared.__getitem__)
        raise StallscopeError(
            f"array '{largest.name}' is a port or lies between processes. No block RAM has the ports for that, and "
            f"{target.name} has too little logic for the {sum(shared.values()) // 8:,} bytes of such arrays; make it "
            "a stream or an m_axi port",
            largest.where,
        )
    if len(schedule.sites) * _LEAST_SITE_FLIP_FLOPS > die.flip_flops:
        part, sites = Counter(_kernel(schedule, site.unit) for site in schedule.sites).most_common(1)[0]
        raise StallscopeError(
            f"the counters of the design's {len(schedule.sites):,} accesses need more than the {die.flip_flops:,} "
            f"flip-flops of {target.name}, and {part} has the most, {sites:,}; use fewer, or choose a larger target",
            part.where,
        )


def check_after_packing(schedule: Schedule, target: Target, report: Report, netlist: Path) -> None:
    over = {kind: use for kind, use in report.cells.items() if use.used > use.available}
    if not over:
        return
    kind, use = max(over.items(), key=lambda pair: pair[1].used / max(pair[1].available, 1))
    title, prefixes = _RESOURCES.get(kind, (f"cells of type {kind}", ()))
    cells = json.loads(netlist.read_text(encoding="utf-8"))["modules"]["top"]["cells"]
    shares = Counter(part_of(schedule, name) for name, cell in cells.items() if cell["type"].startswith(prefixes))
    problem = f"the design needs {use.used:,} {title}, but {target.name} has {use.available:,}"
    largest = [(part, count) for part, count in shares.most_common() if part]
    if not largest:
        raise StallscopeError(f"{problem}; choose a larger target")
    part, count = largest[0]
    raise StallscopeError(
        f"{problem}; {part} takes the most, about {count / shares.total():.0%}: {part.remedy}", part.where
    )


def part_of(schedule: Schedule, cell: str) -> Part | None:
    """Goes by the cell's name. Yosys takes that from an adjacent wire, which may be a neighbouring part's."""
    if not (found := _PART.search(cell)):
        return None
    block, number = found[1], int(found[2])
    if block in ("unit", "unit_counters", "dispatcher"):
        return _kernel(schedule, number)
    if block == "site_counters":
        return _kernel(schedule, schedule.sites[number].unit)
    if block in ("ram", "bank"):
        placed = [each for each in schedule.memory.placements.values() if each.bank == number]
        buffer = max(placed, key=lambda each: each.buffer.count * each.stride).buffer
        return Part("buffer", buffer.name, buffer.where)
    if block in ("channel", "channel_counters"):
        return _channel(schedule.channels[number].channel)
    if block == "player":
        return _link_data(schedule.channels[number].channel)
    if block == "recorder":
        link = schedule.channels[number].channel
        return Part("output port", link.name, link.where, "narrower")
    return None


def _channel(channel: Channel) -> Part:
    return Part("channel", channel.name, channel.where, "shallower")


def _link_data(link: Channel) -> Part:
    return Part("the data of link", link.name, link.where)


def _kernel(schedule: Schedule, unit: int) -> Part:
    kernel = schedule.units[unit].kernel
    return Part("kernel", kernel.name, kernel.where, "simpler")


def _stored_bits(schedule: Schedule) -> Iterator[tuple[Part, int]]:
    for buffer, placed in schedule.memory.placements.items():
        yield Part("buffer", buffer.name, buffer.where), 8 * buffer.count * placed.stride
    for plan in schedule.channels:
        channel = plan.channel
        yield _channel(channel), plan.slots * channel.type.bits
        if plan.writer is None and channel.data is not None:
            yield _link_data(channel), len(channel.data) * channel.type.bits
    for unit in schedule.units:
        nodes = (node for pipeline in unit.pipelines for node in pipeline.times)
        for array in {node.memory for node in nodes if isinstance(node, Load) and isinstance(node.memory, Array)}:
            yield Part("array", array.name, array.where), array.count * array.type.bits
