"""Prints a hang for people: the wait chain, the cause, what the re-runs showed, and the fix."""

import linecache
import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence

from stallscope.design.errors import Source
from stallscope_sim.engine.result import ChannelProfile, Fix, Hang
from stallscope_sim.engine.wording import counted, listed_briefly, short_place

from .flags import by_array, depth_flags
from .listing import family, name_range
from .printer import Printer

_CAUSES = {
    "host": "a queue, an event or a blocking call of the host is part of the wait.",
    "not-launched": "a kernel waits on a channel whose other end was never launched.",
    "count": "a kernel waits on a channel whose other end has finished, so the two disagree on the number of values.",
    "depth": "kernels wait for each other, and one of them for room in a channel.",
    "cycle": "kernels wait for each other, whatever the depths.",
}
_ENDLESS = "a kernel never leaves its loop."
FIX_FOUND = "With these depths it finished, pipelined and in strict order. None can be less:"
_FLAGS_WIDTH, _MOST_FLAGS, _MOST_FULL_RATE_FLAGS = 74, 12, 6
_SHORT_CHAIN, _MOST_WAITS = 12, 16


def print_hang(printer: Printer, hang: Hang, channels: Sequence[ChannelProfile] = ()) -> None:
    """With the run's `channels`, one flag can stand for a whole array."""
    _print_chain(printer, hang)
    printer.say(f"Cause ({hang.cause}): {cause_text(hang)}")
    for note in hang.notes:
        if printer.everything or note not in hang._probes:
            printer.say(note)
    if hang.fix:
        printer.say(FIX_FOUND, "bold")
        _print_flags(printer, by_array(hang.fix.depths, channels), _MOST_FLAGS)
        if slower := full_rate_text(hang.fix):
            printer.say(slower, "bold")
            _print_flags(printer, by_array(hang.fix.full_rate_depths, channels), _MOST_FULL_RATE_FLAGS)
    printer.say()


def full_rate_text(fix: Fix) -> str | None:
    if fix.full_rate_depths == fix.depths:
        return None
    return f"It then takes {counted(fix.cycles, 'cycle')}. These keep the full speed, with {fix.full_rate_cycles:,}:"


def cause_text(hang: Hang) -> str:
    endless = hang.cause == "cycle" and all(wait.who == wait.waits_for for wait in hang.chain if wait.at_fault)
    if endless and any(wait.at_fault and wait.reason.startswith("block ") for wait in hang.chain):
        return "a block has stopped, although none of its channels holds it up."
    return _ENDLESS if endless else _CAUSES[hang.cause]


def _print_chain(printer: Printer, hang: Hang) -> None:
    printer.say("Who waits for what (* marks the cause):", "bold")
    at_fault = [wait.at_fault for wait in hang.chain]
    most = _SHORT_CHAIN if len(at_fault) <= _SHORT_CHAIN or not any(at_fault) else min(sum(at_fault), _MOST_WAITS)
    waits = [hang.chain[at] for at in printer.kept_rows(at_fault, most)]
    places = [short_place(wait.where) for wait in waits]
    width = max(map(len, places), default=0)
    quoted: set[Source] = set()
    for wait, place in zip(waits, places, strict=True):
        printer.say(wait.reason, "" if wait.at_fault else "dim", f"{'*' if wait.at_fault else ' '} {place:{width}}  ")
        # A channel's declaration says nothing that the wait has not.
        if wait.who.kind not in ("channel", "link") and wait.where not in quoted:
            quoted.add(wait.where)
            if line := linecache.getline(wait.where.file, wait.where.line).strip():
                printer.say(line, "cyan" if wait.at_fault else "dim", "    | ")
    printer.mention_rest(len(hang.chain) - len(waits), "waits")
    printer.say()


def _print_flags(printer: Printer, depths: Mapping[str, int], most: int) -> None:
    """As continued lines that can be pasted into a shell. More than `most` are only summed up."""
    if len(depths) > most and not printer.everything:
        printer.say(f"{_summary(depths)}; --all lists the {len(depths):,} flags.", lead="  ")
        return
    # A NUL stands in for the space between an option and its value, so that no line ends there.
    flags = " ".join(flag.replace(" ", "\0") for flag in depth_flags(depths))
    lines = textwrap.wrap(flags, _FLAGS_WIDTH, break_long_words=False, break_on_hyphens=False)
    for number, line in enumerate(lines, 1):
        printer.say(line.replace("\0", " ") + (" \\" if number < len(lines) else ""), lead="  ")


def _summary(depths: Mapping[str, int]) -> str:
    """As in "7 to 115 for around0-23", with the deepest channels first."""
    families = defaultdict(list)
    for name in sorted(depths, key=lambda name: -depths[name]):
        families[family(name)].append(name)
    parts = []
    for names in families.values():
        extremes = dict.fromkeys(f"{depths[name]:,}" for name in (names[-1], names[0]))
        parts.append(f"{' to '.join(extremes)} for {name_range(names)}")
    return listed_briefly(parts)
