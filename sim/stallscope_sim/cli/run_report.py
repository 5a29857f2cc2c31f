"""What `run` and `board` share: running a design once, and the outputs that can be asked of its result."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from stallscope_sim.analysis.run import run_and_analyse
from stallscope_sim.engine.result import KernelFault, Result
from stallscope_sim.report.json_text import result_json
from stallscope_sim.report.trace import trace_json
from stallscope_sim.simulation import Interrupted, Simulation

from . import outputs
from .heading import heading
from .option_values import output_file, output_folder
from .options import add_all_option, add_max_cycles_option
from .status import STATUS_OF_VERDICT, STOPPED

if TYPE_CHECKING:
    from stallscope_sim.report.html import RunReport


class Outcome(NamedTuple):
    result: Result
    is_interrupted: bool
    page: "RunReport | None"
    fault: KernelFault | None = None


def add_report_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_max_cycles_option(parser, "the run")
    add("--save", type=output_folder, metavar="DIR", help="write buffers and output ports as NAME.npy")
    add("--html", type=output_file, metavar="PATH", help="write the report as one page, with a graph and the source")
    add("--trace", type=output_file, metavar="PATH", help="write the host's timeline, for Perfetto")
    add("--explain", action="store_true", help="run again, to measure what relieving the bottleneck gains")
    add_all_option(parser)


def run_for_report(
    simulation: Simulation,
    arguments: argparse.Namespace,
    *,
    engine: str | None = None,
    seed: int | None = None,
    waves: Path | None = None,
) -> Outcome:
    """After Ctrl-C or a kernel's fault, the outcome holds the run so far."""

    def page() -> "RunReport | None":
        if not arguments.html:
            return None
        from stallscope_sim.report.html import RunReport  # The pages are slow to import.

        return RunReport(simulation.schedule, heading(arguments))

    # A page reads its sources at once, since they may be edited during a long run. A host program has yet to name them.
    early = None if simulation.program.has_host_program else page()
    try:
        result = run_and_analyse(
            simulation,
            engine=engine,
            seed=seed,
            keep_data=bool(arguments.save),
            waves=waves,
            explain=arguments.explain,
            keep_history=bool(arguments.html),
        )
    except Interrupted as interrupt:
        return Outcome(interrupt.result, True, early or page())
    except KernelFault as fault:
        if fault.result is None:
            raise
        return Outcome(fault.result, False, early or page(), fault)
    return Outcome(result, False, early or page())


def publish(outcome: Outcome, arguments: argparse.Namespace) -> int:
    """Writes and prints all that was asked for, and returns the exit status."""
    result, page = outcome.result, outcome.page
    writers = {
        arguments.save: lambda path: outputs.save_arrays(path, result.data),
        arguments.trace: lambda path: outputs.write_text(path, trace_json(result)),
    }
    if page:
        writers[arguments.html] = lambda path: outputs.write_text(path, [page.text(result)])
    # The JSON comes last, so that it can hold the error if another output fails.
    writers[arguments.json] = lambda path: outputs.write_text(path, result_json(result))
    if outcome.fault:  # The buffers are half done, and the JSON is written with the error.
        writers = {path: write for path, write in writers.items() if path not in (arguments.save, arguments.json)}
    is_whole = outputs.write_each(writers) and not outcome.is_interrupted
    if arguments.json != "-":
        from stallscope_sim.report.terminal import print_report  # Rich is slow to import, and scripts do without.

        print_report(result, sys.stdout, everything=arguments.all)
    if outcome.fault:
        raise outcome.fault
    return STATUS_OF_VERDICT[result.verdict] if is_whole else STOPPED
