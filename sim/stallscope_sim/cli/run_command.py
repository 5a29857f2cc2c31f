"""`stallscope run`: a profile and a verdict."""

import argparse
import os
from functools import partial

from stallscope.design.errors import StallscopeError
from stallscope_sim.simulation import ENGINES, Simulation, runs_on_rtl, simulation_of

from . import outputs
from .design_file import load_simulation
from .design_prints import prints_set_apart
from .example_files import shipped_examples
from .option_values import output_file, seed_number
from .options import add_design_options, add_host_program_options, add_timing_only_option
from .output_checks import check_outputs
from .progress import showing_progress
from .run_report import Outcome, add_report_options, publish, run_for_report


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = "Run a design, and report each access's stalls, each channel's fill and the verdict."
    parser.epilog = (
        "Try: stallscope run link -D lanes=4 --html report.html\n"
        f"Examples: {', '.join(shipped_examples())}.\n\n"
        "Exit status: 0 finished, 1 hangs, 2 bad input or a missing tool, 3 stopped by --max-cycles or Ctrl-C."
    )
    add_design_options(parser)
    add = parser.add_argument
    engines = f"one of {', '.join(ENGINES)}; by default the model, or verilator for a design with RTL blocks"
    add("--engine", metavar="NAME", help=engines)
    add_report_options(parser)
    add_timing_only_option(parser)
    add("--waves", type=output_file, metavar="PATH", help="record a .vcd or .fst file, on an RTL engine")
    add("--seed", type=seed_number, metavar="N", help="replay a jitter that `stallscope check` reported")
    add_host_program_options(parser)
    parser.set_defaults(execute=execute)


def execute(arguments: argparse.Namespace) -> int:
    if arguments.save and arguments.timing_only:
        raise StallscopeError("--save needs the values, which --timing-only does not compute; leave out one of them")
    check_outputs(arguments, arguments.save)
    if arguments.waves and not arguments.waves.lower().endswith((".vcd", ".fst")):
        raise StallscopeError(f"--waves cannot tell the format of {arguments.waves}; end the name in .vcd or .fst")
    with prints_set_apart(arguments.json), showing_progress() as activity:
        make = partial(simulation_of, keeps_blocks=runs_on_rtl(arguments.engine, arguments.seed))
        outcome = _run(load_simulation(arguments, activity, make), arguments)
    return publish(outcome, arguments)


def _run(simulation: Simulation, arguments: argparse.Namespace) -> Outcome:
    run = partial(run_for_report, simulation, arguments, engine=arguments.engine, seed=arguments.seed)
    if not arguments.waves:
        return run()
    if os.path.dirname(arguments.waves) == arguments.save:
        os.makedirs(arguments.save, exist_ok=True)
    with outputs.staged(arguments.waves) as draft:
        try:
            return run(waves=draft)
        except StallscopeError as error:
            if not (error.where and draft.exists()):
                raise
            # The fault is the design's and not the simulator's, so the waves are whole, and worth keeping.
            fault = error
    raise fault
