"""Prints what sizing found. The flags come last, on one line, to be pasted."""

from collections.abc import Mapping, Sequence
from typing import TextIO

from stallscope.design.resources import Channel
from stallscope.schedule import Schedule
from stallscope_sim.analysis.sizing import Sizing
from stallscope_sim.analysis.sizing.memories import Memories, memories_of
from stallscope_sim.analysis.sizing.result import STAND_INS
from stallscope_sim.engine.wording import counted

from .flags import depth_flags
from .listing import Figure, Listing, Row, family
from .printer import Printer

_GOALS = {"safe": "Safe in strict order", "rate": "Safe in strict order and fast enough"}
_MOST_ROWS, _MOST_REASONS, _MOST_FLAGS = 16, 6, 12
_STYLES = {
    "finished": "bold green",
    "deadlock": "bold red",
    "livelock": "bold red",
    "loss": "bold red",
    "limit": "bold yellow",
}


def print_sizing(
    sizing: Sizing,
    schedule: Schedule,
    stream: TextIO,
    *,
    everything: bool,
    too_short: Sequence[str] | None,
    notes: Sequence[str],
) -> None:
    """`too_short` is given for `--verify`, and `notes` are those of the patch."""
    printer = Printer(stream, everything)
    if sizing.depths is None:
        printer.say(sizing.note, _STYLES[sizing.verdict])
        return
    for note in notes:
        printer.say(note, "yellow")
    if too_short is not None and sizing.verdict == "finished":
        if any(kernel.stands_in for kernel in schedule.network.kernels):
            printer.say(sizing.note[sizing.note.index(STAND_INS) :])
        _mention_copies(printer, schedule)
        return _print_verdict(printer, sizing, sizing.depths, too_short)
    printer.table(_listing(sizing.depths, schedule), _MOST_ROWS)
    _print_reasons(printer, sizing, sizing.depths, schedule)
    declared = sum(channel.depth * channel.word_bits for channel in _sized(schedule))
    bits = f"{counted(sizing.total_bits or 0, 'bit')}, where the design declares {declared:,}"
    lossless = ", and no word lost," if any(plan.is_lossy for plan in schedule.channels) else ""
    printer.say(f"{_GOALS[sizing.goal]}{lossless} with {bits}.", _STYLES[sizing.verdict])
    if sizing.memories:
        printer.say(f"That is {_rams(sizing.memories)}, against {_rams(memories_of(schedule, sizing.declared))}.")
    if sizing.cycles is not None:
        unbounded = sizing.unbounded_cycles
        against = f", against {unbounded:,} with unbounded channels" if unbounded is not None else ""
        printer.say(f"The run takes {counted(sizing.cycles, 'cycle')}{against}.")
    for point in sizing.trade_offs:
        printer.say(f"With {point.total_bits:,} bits ({_rams(point.memories)}), it takes {point.cycles:,}.", lead="- ")
    printer.say(sizing.note)
    _mention_copies(printer, schedule)
    flags = depth_flags(_by_array(sizing.depths, schedule))
    # A script takes the last line, however long. On a terminal it would push the answer off the screen.
    if len(flags) > _MOST_FLAGS and stream.isatty() and not everything:
        printer.say(f"--patch writes these depths as a diff of the source, and --all lists the {len(flags):,} flags.")
    elif flags:
        print(f"\n{' '.join(flags)}", file=stream)


def _sized(schedule: Schedule) -> list[Channel]:
    return [plan.channel for plan in schedule.channels if not plan.channel.is_fixed]


def _mention_copies(printer: Printer, schedule: Schedule) -> None:
    if any(plan.channel.is_fixed for plan in schedule.channels):
        printer.say(
            "The copies of arrays, as in ping-pong buffers, are not sized: they stay as the source states them."
        )


def _rams(memories: Memories) -> str:
    return f"{memories.block_rams:,} block and {counted(memories.lut_rams, 'LUT RAM')}"


def _print_verdict(printer: Printer, sizing: Sizing, depths: Mapping[str, int], too_short: Sequence[str]) -> None:
    if not too_short:
        return printer.say(f"The declared depths meet the goal '{sizing.goal}'.", "bold green")
    kept = printer.kept_rows([depths[name] - sizing.declared[name] for name in too_short])
    for name in (too_short[position] for position in kept):
        printer.say(
            f"{name} has {sizing.declared[name]:,} and needs {depths[name]:,}: {sizing.reasons[name]}.", lead="- "
        )
    printer.mention_rest(len(too_short) - len(kept), "channels")
    printer.say(f"The declared depths miss the goal '{sizing.goal}'.", "bold red")


def _by_array(depths: Mapping[str, int], schedule: Schedule) -> dict[str, int]:
    """An array whose channels are all alike takes one flag."""
    groups: dict[str, dict[str, int]] = {}
    for channel in _sized(schedule):
        groups.setdefault(channel.array or channel.name, {})[channel.name] = depths[channel.name]
    settings: dict[str, int] = {}
    for group, members in groups.items():
        settings |= {group: max(members.values())} if len(set(members.values())) == 1 else members
    return settings


def _print_reasons(printer: Printer, sizing: Sizing, depths: Mapping[str, int], schedule: Schedule) -> None:
    """Why each depth cannot be less. A depth of 0 needs no reason."""
    if sizing.verdict != "finished":
        return
    deep = [channel for channel in _sized(schedule) if depths[channel.name]]
    kept = printer.kept_rows([depths[channel.name] * channel.word_bits for channel in deep], _MOST_REASONS)
    for name in (deep[position].name for position in kept):
        printer.say(f"{name}: {sizing.reasons[name]}.", lead="- ")
    printer.mention_rest(len(deep) - len(kept), "reasons")
    if kept:
        printer.say()


def _listing(depths: Mapping[str, int], schedule: Schedule) -> Listing:
    rows = []
    for channel in _sized(schedule):
        depth = depths[channel.name]
        bits = depth * channel.word_bits
        name = f"{channel.name} (link)" if channel.link else channel.name
        cells = (name, Figure(channel.depth), Figure(depth), Figure(bits))
        like = family(name), channel.where, depth > channel.depth
        rows.append(Row(cells, bits, notable=depth > channel.depth, like=like))
    return Listing(("Channel", "Declared", "Depth", "Bits"), (0,), rows, "with the most bits")
