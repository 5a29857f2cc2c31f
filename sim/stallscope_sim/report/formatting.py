"""How names, positions and figures are written, in the terminal and in HTML alike."""

import os
import re
from contextlib import suppress
from pathlib import Path

from stallscope.design.errors import Source
from stallscope_sim.engine.result import Calls, Result, Spread, Thing
from stallscope_sim.engine.wording import counted, indexed

# Control characters other than tab and newline, the marks that reverse the direction of text, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_TIME_UNITS = (("s", 1e6), ("ms", 1e3), ("us", 1.0))


def printable(text: str) -> str:
    """Replaces the characters with which a user's text could control a terminal, or read as something else."""
    return _UNPRINTABLE.sub("\ufffd", text)


def short_path(path: str | os.PathLike[str]) -> str:
    """Relative to the current folder, if the path lies within it."""
    with suppress(ValueError, OSError):  # The current folder may have been deleted.
        return str(Path(path).relative_to(Path.cwd()))
    return str(path)


def position_text(where: Source) -> str:
    return str(Source(short_path(where.file), where.line))


def thing_text(thing: Thing) -> str:
    if thing.kind == "dma":
        return f"DMA engine {thing.name.removeprefix('dma')}".strip()
    return f"{thing.kind} {thing.name}"


def unit_names(result: Result) -> dict[tuple[str, int], str]:
    """The name of each compute unit, by its kernel and number. Only a replicated kernel's has an index."""
    return {(each.name, each.unit): indexed(each.name, each.index) for each in result.kernels}


def run_length(result: Result) -> str:
    """As in "260 cycles: 2.60 us at 100 MHz (model)"."""
    time = f"{duration(result.seconds * 1e6)} at {result.clock_mhz:g} MHz"
    return f"{counted(result.cycles, 'cycle')}: {time} ({result.engine})"


def calls_text(calls: Calls) -> str:
    """As in "3 calls: latency 40 to 44 cycles (mean 41), interval 32 cycles."."""

    def cycles(spread: Spread) -> str:
        most = counted(spread.max, "cycle")
        return most if spread.min == spread.max else f"{spread.min:,} to {most} (mean {spread.mean:,})"

    interval = f", interval {cycles(calls.interval)}" if calls.interval else ""
    return f"{counted(calls.count, 'call')}: latency {cycles(calls.latency)}{interval}."


def time_unit(us: float) -> tuple[str, float]:
    """The unit that suits this time, and its size in microseconds."""
    return next(((unit, size) for unit, size in _TIME_UNITS if us >= size), ("ns", 1e-3))


def duration(us: float) -> str:
    unit, size = time_unit(us)
    return f"{us / size:,.{0 if unit == 'ns' else 2}f} {unit}"


def bandwidth(mb_per_s: float) -> str:
    """In whole MB/s, but a small figure keeps two significant digits, so that only no traffic reads as 0."""
    if mb_per_s >= 10 or not mb_per_s:
        return f"{mb_per_s:,.0f}"
    return f"{mb_per_s:.2f}" if mb_per_s >= 0.1 else f"{mb_per_s:.2g}"


def abridged(number: float) -> str:
    """To three digits, as in 12.5 M."""
    number = float(f"{number:.3g}")
    for prefix, size in (("P", 1e15), ("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if abs(number) >= size:
            return f"{number / size:g} {prefix}"
    return f"{number:g}"
