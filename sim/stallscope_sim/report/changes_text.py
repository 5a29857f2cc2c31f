"""Prints a comparison for people. The answer comes last."""

from typing import TextIO

from stallscope_sim.profile.changes import Comparison

from .changes import change_listing, outcome, remarks, run_text
from .printer import Printer

_MOST_ROWS = 24
_STYLES = {True: "bold green", False: "bold red", None: "bold"}


def print_comparison(comparison: Comparison, stream: TextIO, *, everything: bool) -> None:
    printer = Printer(stream, everything)
    printer.table(change_listing(comparison), _MOST_ROWS)
    for remark in remarks(comparison):
        printer.say(remark)
    printer.say(f"{run_text(comparison.before)}.", lead="Before: ")
    printer.say(f"{run_text(comparison.after)}.", lead="After:  ")
    words, is_good = outcome(comparison)
    printer.say(f"{words}.", _STYLES[is_good])
