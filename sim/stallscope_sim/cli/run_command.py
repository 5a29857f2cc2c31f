"""`stallscope run`: a profile and a verdict."""

import argparse
from pathlib import Path

from stallscope.builder import finalize
from stallscope.design.errors import StallscopeError
from stallscope_sim.analysed_run import run_and_analyse
from stallscope_sim.engine.activity import Activity
from stallscope_sim.engine.result import Result
from stallscope_sim.simulation import ENGINES, Interrupted, Simulation

from . import outputs
from .design_file import load_design, shipped_examples
from .design_prints import prints_set_apart
from .options import (
    add_design_options,
    add_timing_only_option,
    output_path,
    seed_number,
)
from .progress import showing_progress
from .run_outputs import add_report_options, begin_page, check_outputs, publish


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = "Run a design, and report each access's stalls, each channel's fill and the verdict."
    parser.epilog = (
        f"Examples: {', '.join(shipped_examples())}. "
        "Exit status: 0 finished, 1 hangs, 2 bad input or a missing tool, 3 stopped by --max-cycles or Ctrl-C."
    )
    add_design_options(parser)
    add = parser.add_argument
    add("--engine", default="model", metavar="NAME", help=f"one of {', '.join(ENGINES)}; the model by default")
    add_report_options(parser)
    add_timing_only_option(parser)
    add("--waves", type=output_path, metavar="PATH", help="record waveforms, on an RTL engine")
    add("--seed", type=seed_number, metavar="N", help="replay a jitter that `stallscope check` reported")
    parser.set_defaults(execute=execute)


def execute(arguments: argparse.Namespace) -> int:
    if arguments.save and arguments.timing_only:
        raise StallscopeError("--save needs the values, which --timing-only does not compute; leave out one of them")
    check_outputs(arguments)
    if arguments.waves and not arguments.waves.lower().endswith((".vcd", ".fst")):
        raise StallscopeError(f"--waves cannot tell the format of {arguments.waves}; end the name in .vcd or .fst")
    with prints_set_apart(arguments.json), showing_progress() as activity:
        simulation = simulation_of(arguments, activity, keep_data=bool(arguments.save))
        page = begin_page(simulation, arguments)
        result, interrupted = _simulate_with_waves(simulation, arguments)
    return publish(result, arguments, page, interrupted=interrupted)


def simulation_of(arguments: argparse.Namespace, activity: Activity | None, *, keep_data: bool = False) -> Simulation:
    program = finalize(load_design(arguments))
    return Simulation(
        program,
        depths=dict(arguments.depths),
        quirks=arguments.quirks,
        max_cycles=arguments.max_cycles,
        values=bool(program.hosts or keep_data) and not arguments.timing_only,
        activity=activity,
    )


def _simulate_with_waves(simulation: Simulation, arguments: argparse.Namespace) -> tuple[Result, bool]:
    if not arguments.waves:
        return _simulate(simulation, arguments, None)
    with outputs.staged(arguments.waves) as draft:
        try:
            return _simulate(simulation, arguments, draft)
        except StallscopeError as error:
            if not (error.where and draft.exists()):
                raise
            mistake = error  # The design went wrong, not the simulator: the waves are whole, and show how.
    raise mistake


def _simulate(simulation: Simulation, arguments: argparse.Namespace, waves: Path | None) -> tuple[Result, bool]:
    """The result, and whether Ctrl-C cut it short."""
    try:
        result = run_and_analyse(
            simulation,
            engine=arguments.engine,
            seed=arguments.seed,
            keep_data=bool(arguments.save),
            waves=waves,
            explain=arguments.explain,
            keep_history=bool(arguments.html),
        )
    except Interrupted as interrupt:
        return interrupt.result, True
    return result, False
