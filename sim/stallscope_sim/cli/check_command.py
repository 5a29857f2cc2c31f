"""`stallscope check`: whether a design finishes under any timing."""

import argparse
import sys

from stallscope_sim.analysis.checking.result import CheckInterrupted, CheckResult
from stallscope_sim.analysis.checking.verdict import check_simulation
from stallscope_sim.report.json_text import FORMAT, object_text

from . import outputs
from .design_file import load_simulation
from .design_prints import prints_set_apart
from .options import add_design_options, add_rerun_options
from .output_checks import check_outputs
from .progress import showing_progress
from .status import STATUS_OF_VERDICT


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Tell whether a design finishes under any timing. It is run pipelined, then in strict order (one access at a "
        "time, with nothing stored between) and, if it has non-blocking accesses, under jitter (random delays)."
    )
    parser.epilog = (
        "Try: stallscope check skip_connection -D bypass=62\n\n"
        "Exit status: 0 safe or timing-dependent, 1 fragile or hangs, 2 bad input, 3 stopped by --max-cycles or Ctrl-C."
    )
    add_design_options(parser)
    add_rerun_options(parser)
    parser.set_defaults(execute=execute)


def execute(arguments: argparse.Namespace) -> int:
    check_outputs(arguments)
    with prints_set_apart(arguments.json):
        result = _check(arguments)
    if arguments.json:
        members = {"format": FORMAT, "verdict": result.verdict, "hang": result.hang, "warnings": result.warnings}
        quirks = {"hangs_under": result.hangs_under, "quirk_hangs": result.quirk_hangs}
        outputs.write_text(arguments.json, object_text(members | {"compiler": result.compiler} | quirks))
    if arguments.json != "-":
        from stallscope_sim.report.check_text import print_check  # Rich is slow to import, and scripts do without.

        print_check(result, sys.stdout, everything=arguments.all)
    return STATUS_OF_VERDICT[result.verdict]


def _check(arguments: argparse.Namespace) -> CheckResult:
    with showing_progress() as activity:
        try:
            return check_simulation(load_simulation(arguments, activity))
        except CheckInterrupted as interrupt:
            return interrupt.result
