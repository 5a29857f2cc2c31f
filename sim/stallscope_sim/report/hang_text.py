"""Prints a hang for people."""

from pathlib import Path

from stallscope_sim.engine.hang import Hang

from .page import MOST_ROWS, Page

_CAUSES = {
    "host": "a queue, an event or a blocking call of the host is part of the wait.",
    "not-launched": "a kernel waits on a channel whose other end was never launched.",
    "count": "a kernel waits on a channel whose other end has finished, so the two disagree on the number of values.",
    "depth": "kernels wait for each other, and one of them for room in a channel.",
    "cycle": "kernels wait to read from each other, which no depth cures.",
}


def print_hang(page: Page, hang: Hang) -> None:
    page.say("Who waits for what (* marks the cause):", "bold")
    waits = [hang.chain[at] for at in page.highest([wait.at_fault for wait in hang.chain], MOST_ROWS)]
    places = [f"{Path(wait.where.file).name}:{wait.where.line}" for wait in waits]
    width = max(map(len, places), default=0)
    for wait, place in zip(waits, places, strict=True):
        page.say(wait.reason, "" if wait.at_fault else "dim", f"{'*' if wait.at_fault else ' '} {place:{width}}  ")
    page.mention_rest(len(hang.chain) - len(waits), "waits")
    page.say()
    page.say(f"Cause ({hang.cause}): {_CAUSES[hang.cause]}")
