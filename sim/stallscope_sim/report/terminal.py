"""Prints a result for people. The verdict comes last, where it is still on the screen after a long report."""

from typing import TextIO

from stallscope_sim.engine.result import Result

from .bottleneck_text import print_bottleneck
from .formatting import calls_text, run_length
from .hang_text import print_hang
from .printer import Printer
from .tables import channel_listing, kernel_listing, site_listing, usage_listing

_VERDICTS = {
    "finished": ("Finished in", "bold green"),
    "deadlock": ("Deadlock after", "bold red"),
    "livelock": ("Livelock after", "bold red"),
    "limit": ("Stopped unfinished after", "bold yellow"),
}


def print_report(result: Result, stream: TextIO, *, everything: bool = False) -> None:
    """Unless `everything` is asked for, long lists are cut to their most important entries."""
    printer = Printer(stream, everything)
    for listing in (site_listing, channel_listing, kernel_listing, usage_listing):
        printer.table(listing(result))
    printer.warnings(result.warnings)
    if result.hang:
        print_hang(printer, result.hang)
    print_bottleneck(printer, result)
    if result.calls:
        printer.say(calls_text(result.calls))
    words, style = ("Stopped by an error after", "bold red") if result._error else _VERDICTS[result.verdict]
    printer.say(f"{words} {run_length(result)}.", style)
