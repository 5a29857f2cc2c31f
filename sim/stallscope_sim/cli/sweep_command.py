"""`stallscope sweep`: a table over parameters."""

import argparse
import sys
from functools import partial

from stallscope.builder.runtime import quirks_named
from stallscope_sim.analysis.sweeps import Sweep
from stallscope_sim.analysis.sweeps.grid import combinations, run_sweep
from stallscope_sim.analysis.sweeps.job import Job
from stallscope_sim.analysis.sweeps.points import SweepInterrupted
from stallscope_sim.report.sweep_files import sweep_csv, sweep_json
from stallscope_sim.report.sweep_text import print_sweep, progress_bar

from . import outputs
from .design_file import design_source
from .design_prints import prints_to_stderr
from .heading import heading
from .option_values import file_or_stdout, output_file, positive_count
from .options import (
    add_design_options,
    add_host_program_options,
    add_max_cycles_option,
    add_timing_only_option,
    compiler_options,
    listed_settings_of,
)
from .output_checks import check_against_inputs, check_outputs
from .status import BAD_INPUT, STATUS_OF_VERDICT, STOPPED
from .swept_options import take_axes


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE -D NAME=A,B,... [options]"
    parser.description = (
        "Run every combination of the values listed with -D, --depth, --clock, --arg, --compiler and --quirk, "
        "and mark the one with the most MB/s."
    )
    parser.epilog = (
        "Try: stallscope sweep link -D lanes=4,8,16 --html sweep.html\n\n"
        "Exit status: 0 some point finished; else 1 some point hangs, 2 bad input, 3 stopped by --max-cycles. "
        "After Ctrl-C it is 3, and the outputs hold the points that were done."
    )
    add_design_options(parser, lists=True)
    add = parser.add_argument
    add("--csv", type=file_or_stdout, metavar="PATH", help="write the table as CSV; - prints the CSV alone")
    add("--html", type=output_file, metavar="PATH", help="write the table and plots of it as one page")
    add("--jobs", type=positive_count, metavar="N", help="run at most this many points at once; by default one a core")
    add("--cluster", metavar="ADDRESS", help="run the points on the workers of this Dask scheduler")
    add_max_cycles_option(parser, "each point")
    add_timing_only_option(parser)
    add_host_program_options(parser)
    parser.set_defaults(execute=execute)


def execute(arguments: argparse.Namespace) -> int:
    check_outputs(arguments)
    listed, axes = listed_settings_of(arguments), take_axes(arguments)
    settings = listed | axes
    names, points = list(settings), combinations(settings)
    load, quirks = design_source(arguments), quirks_named(arguments.quirks)
    check_inputs = partial(check_against_inputs, arguments)
    job = Job(
        load,
        dict(arguments.depths),
        quirks,
        arguments.max_cycles,
        arguments.timing_only,
        compiler_options(arguments),
        check_inputs,
    )
    try:
        with progress_bar(len(points), sys.stderr) as count_point, prints_to_stderr():
            sweep = run_sweep(job, points, jobs=arguments.jobs, cluster=arguments.cluster, on_point=count_point)
    except SweepInterrupted as interrupt:
        sweep = interrupt.result

    def write_page(path: str) -> None:
        from stallscope_sim.report.html import sweep_html

        outputs.write_text(path, [sweep_html(sweep, names, len(points), heading(arguments, axes))])

    writers = {
        arguments.csv: lambda path: outputs.write_text(path, sweep_csv(sweep, names)),
        arguments.html: write_page,
        arguments.json: lambda path: outputs.write_text(path, sweep_json(sweep)),
    }
    is_whole = outputs.write_each(writers) and len(sweep.points) == len(points)
    if "-" not in (arguments.json, arguments.csv):
        print_sweep(sweep, names, len(points), sys.stdout)
    return _status(sweep) if is_whole else STOPPED


def _status(sweep: Sweep) -> int:
    """That of the point which did best."""
    return min((STATUS_OF_VERDICT[point.result.verdict] for point in sweep.points if point.result), default=BAD_INPUT)
