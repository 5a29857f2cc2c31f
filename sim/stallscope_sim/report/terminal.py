"""Prints a result for people. The verdict comes last, where it is still on the screen after a long report."""

from collections.abc import Sequence
from typing import TextIO

from stallscope_sim.engine.result import Result

from .bottleneck_text import print_bottleneck
from .drops import drop_warnings, loss_text, other_warnings
from .formatting import calls_text, run_length
from .hang_text import print_hang
from .listing import Listing, condensed
from .printer import Printer
from .tables import channel_listing, kernel_listing, site_listing, usage_listing

_VERDICTS = {
    "finished": ("Finished in", "bold green"),
    "deadlock": ("Deadlock after", "bold red"),
    "livelock": ("Livelock after", "bold red"),
    "limit": ("Stopped unfinished after", "bold yellow"),
}
# The rows of all tables together, so that the report fits a screen of 45 lines. A hang needs room for its chain.
_ROWS, _ROWS_OF_A_HANG, _LEAST_ROWS = 24, 18, 3
_LINES_AROUND_A_TABLE = 4


def print_report(result: Result, stream: TextIO, *, everything: bool = False) -> None:
    """Unless `everything` is asked for, long lists are cut to their most important entries."""
    printer = Printer(stream, everything)
    printer.warnings(drop_warnings(result))
    listings = [listing(result) for listing in (site_listing, channel_listing, kernel_listing, usage_listing)]
    for listing, most in zip(listings, _shares(listings, _ROWS_OF_A_HANG if result.hang else _ROWS), strict=True):
        printer.table(listing, most)
    printer.warnings(other_warnings(result))
    if result.hang:
        print_hang(printer, result.hang, result.channels)
    print_bottleneck(printer, result)
    if result.calls:
        printer.say(calls_text(result.calls))
    words, style = ("Stopped by an error after", "bold red") if result._error else _VERDICTS[result.verdict]
    loss = loss_text(result)
    printer.say(f"{words} {run_length(result)}.{f' It {loss}.' if loss else ''}", "bold red" if loss else style)


def _shares(listings: Sequence[Listing], room: int) -> list[int]:
    """How many rows each table may print. They take turns, and the first, of the accesses, takes two at a time."""
    heights = [
        [max(cell.count("\n") for cell in row.cells) + 1 for row in condensed(listing).rows] for listing in listings
    ]
    # One row more takes no more room than the note that it is missing.
    shares = [len(each) if len(each) <= _LEAST_ROWS + 1 else _LEAST_ROWS for each in heights]
    room -= sum(sum(each[:share]) for each, share in zip(heights, shares, strict=True))
    room -= _LINES_AROUND_A_TABLE * bool(heights[-1])
    for at in [0, *range(len(listings))] * max(room, 0):
        if shares[at] < len(heights[at]) and heights[at][shares[at]] <= room:
            room -= heights[at][shares[at]]
            shares[at] += 1
    return [share + (heights[at][share:] == [1]) for at, share in enumerate(shares)]
