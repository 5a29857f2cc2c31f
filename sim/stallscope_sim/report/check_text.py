"""Prints what a check found, for people. The verdict comes last."""

from typing import TextIO

from stallscope_sim.analysis.checking import CheckResult
from stallscope_sim.engine.wording import short_place
from stallscope_sim.simulation import SEEDS

from .hang_text import print_hang
from .printer import Printer

_VERDICTS = {
    "safe": (
        "Safe: it finishes in strict order, and so with any latencies and pipeline storage, for these inputs.",
        "bold green",
    ),
    "timing-dependent": (
        f"Timing-dependent: non-blocking accesses steer it. It finished in strict order and under {len(SEEDS)} "
        "seeded jitters, which is evidence and no proof.",
        "bold yellow",
    ),
    "fragile": (
        "Fragile: it finishes with these pipelines, but hangs in strict order, as above. "
        "Another compiler's pipelines may store less.",
        "bold red",
    ),
    "deadlock": ("Deadlock: it hangs", "bold red"),
    "livelock": ("Livelock: it runs for ever", "bold red"),
    "limit": (
        "Undecided: --max-cycles or Ctrl-C stopped one of the runs. Strict order and jitter take more cycles than "
        "a plain run.",
        "bold yellow",
    ),
}


def print_check(result: CheckResult, stream: TextIO, *, everything: bool = False) -> None:
    printer = Printer(stream, everything)
    printer.warnings(result.warnings)
    words, style = _VERDICTS[result.verdict]
    if result.hang:
        print_hang(printer, result.hang)
        if result.hang.seed is not None:
            words += f" under jitter, though a plain run finishes. Replay it: stallscope run --seed {result.hang.seed}"
        elif result.verdict != "fragile":
            words += " in a plain run."
    if result.verdict == "safe" and result._stalls_whole:
        words = (
            "Safe: it finishes with these pipelines and in strict order, under any delays, for these inputs. They "
            "stall as a whole, so longer ones can need deeper channels."
        )
    if result.verdict == "safe" and any(notice.code.startswith("reorder") for notice in result.warnings):
        words += " That takes the accesses in the order written: see the reorder warnings."
    if result._has_lossy_inputs and result.verdict in ("safe", "timing-dependent"):
        words += " That holds while no word is lost: a slower pipeline can lose words that this one does not."
    printer.say(words, style)
    if result.quirk_hangs:
        printer.say(
            "It is safe here, but it hangs on" if result.verdict == "safe" else "It also hangs on", "bold yellow"
        )
    for notice in result.quirk_hangs:
        place = short_place(notice.where) if notice.where else ""
        printer.say(f"{notice.message} ({place}). See it with --quirk {notice.code}.", lead="- ")
