"""`stallscope loops`: what the schedule makes of each loop."""

import argparse
import io
import sys
from contextlib import redirect_stdout

from stallscope.builder import finalize
from stallscope.builder.runtime import quirks_named
from stallscope.design.errors import StallscopeError
from stallscope.design.text import ir_text
from stallscope.schedule import build_schedule
from stallscope.schedule.plan import Schedule
from stallscope_sim.profile.comparison import LoopComparison, compared_loops
from stallscope_sim.profile.figures import kernel_profile
from stallscope_sim.profile.source_loops import source_loops
from stallscope_sim.report.json_text import FORMAT, object_text

from . import outputs
from .design_file import load_design
from .design_prints import prints_set_apart
from .options import add_all_option, add_design_options
from .output_checks import check_outputs
from .status import SUCCESS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Show each loop's initiation interval (II), its latency, and what keeps its II above 1. "
        "Nothing is run, so a .cl file needs no arguments. With --vendor-report, its figures stand beside ours."
    )
    parser.epilog = "Try: stallscope loops stencil\n\nExit status: 0 shown, 2 bad input, 3 Ctrl-C."
    add_design_options(parser)
    add_all_option(parser)
    parser.add_argument("--ir", action="store_true", help="print the design and its schedule in place of the table")
    parser.set_defaults(execute=execute, builds=False)


def execute(arguments: argparse.Namespace) -> int:
    if arguments.ir and arguments.json == "-":
        raise StallscopeError("--ir and --json - both go to standard output; give --json a file")
    check_outputs(arguments)
    quirks_named(arguments.quirks)
    with prints_set_apart("-" if arguments.ir else arguments.json):
        program = finalize(load_design(arguments, launches=False))
    schedule = build_schedule(program.network, depths=dict(arguments.depths))
    kernels = [kernel_profile(unit) for unit in schedule.units]
    warnings = tuple(notice for notice in schedule.notices if notice.code != "unfed-port")
    comparison = _comparison(arguments, schedule) if program.has_report and not arguments.ir else None
    if arguments.json:
        units = ({"name": each.name, "unit": each.unit, "pipelines": each.pipelines} for each in kernels)
        members = {
            "format": FORMAT,
            "compiler": schedule.network.compiler_names,
            "kernels": units,
            "warnings": warnings,
        }
        outputs.write_text(
            arguments.json, object_text(members if comparison is None else members | {"comparison": comparison})
        )
    if arguments.ir:
        outputs.write_text("-", [ir_text(schedule.network, schedule)])
    elif arguments.json != "-":
        from stallscope_sim.report.printer import Printer  # Rich is slow to import, and scripts do without.
        from stallscope_sim.report.tables import comparison_listing, loop_listing

        printer = Printer(sys.stdout, arguments.all)
        loops = [(kernel, source_loops(unit)) for kernel, unit in zip(kernels, schedule.units, strict=True)]
        if comparison or any(own for _, own in loops):
            printer.table(comparison_listing(comparison) if comparison else loop_listing(loops))
        else:
            printer.say("There are no loops, or all are unrolled.")
        printer.warnings(warnings)
    return SUCCESS


def _comparison(arguments: argparse.Namespace, reported: Schedule) -> list[LoopComparison]:
    """A report decides what is unrolled, so the estimates need the sources compiled again."""
    with redirect_stdout(io.StringIO()):
        network = finalize(load_design(arguments, launches=False, estimates_only=True)).network
    return compared_loops(build_schedule(network), reported)
