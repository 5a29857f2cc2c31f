"""Prints a result for people. The verdict comes last, where it is still on the screen after a long report."""

from typing import TextIO

from stallscope_sim.engine.result import Result

from .bottleneck_text import print_bottleneck
from .hang_text import print_hang
from .page import Page
from .tables import channel_listing, duration, kernel_listing, site_listing, usage_listing

_VERDICTS = {
    "finished": ("Finished in", "bold green"),
    "deadlock": ("Deadlock after", "bold red"),
    "livelock": ("Livelock after", "bold red"),
    "limit": ("Stopped unfinished after", "bold yellow"),
}


def print_report(result: Result, stream: TextIO, *, everything: bool = False) -> None:
    """Unless `everything` is asked for, long lists are cut to their most telling entries."""
    page = Page(stream, everything)
    for listing in (site_listing, channel_listing, kernel_listing, usage_listing):
        page.table(listing(result))
    page.warnings(result.warnings)
    if result.hang:
        print_hang(page, result.hang)
    print_bottleneck(page, result)
    words, style = _VERDICTS[result.verdict]
    time = f"{duration(result.seconds * 1e6)} at {result.clock_mhz:g} MHz"
    page.say(f"{words} {result.cycles:,} cycles: {time} ({result.engine}).", style)
