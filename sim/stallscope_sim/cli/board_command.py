"""`stallscope board`: the report of `run`, from a bitstream on a board."""

import argparse
from contextlib import closing
from typing import Any

from stallscope.builder import Program, finalize
from stallscope_sim.analysed_run import run_and_analyse
from stallscope_sim.board import BoardEngine, SerialLine
from stallscope_sim.engine.activity import Activity
from stallscope_sim.engine.result import Result
from stallscope_sim.simulation import Interrupted, Simulation

from .design_file import load_design
from .design_prints import prints_set_apart
from .options import add_design_options
from .progress import showing_progress
from .run_outputs import add_report_options, begin_page, check_outputs, publish

# Each reads all counters over the UART.
_MOST_SAMPLES = 48


class _BoardSimulation(Simulation):
    """Only the user's own run is on the board. The trials that find a hang's fix or a bottleneck are on the model."""

    def __init__(self, program: Program, arguments: argparse.Namespace, activity: Activity | None) -> None:
        super().__init__(
            program,
            depths=dict(arguments.depths),
            quirks=arguments.quirks,
            max_cycles=arguments.max_cycles,
            values=bool(program.hosts or arguments.save),
            activity=activity,
        )
        self._port = arguments.port

    def run(self, *, keep_data: bool = False, keep_history: bool = False, **_: Any) -> Result:
        with closing(SerialLine(self._port)) as line:
            engine = BoardEngine(
                line, self.schedule, has_host=bool(self.program.hosts), max_cycles=self.max_cycles, keep_data=keep_data
            )
            self._notices += engine.notices
            # Of a run that is over, only the final counters are left.
            samples = _MOST_SAMPLES if keep_history and not engine.is_retelling else 0
            return self._execute(self.schedule, lambda: engine, "board", engine.max_cycles, keep_data, samples)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Report on the bitstream from `stallscope synth` that a board holds, as `run` does on the model. "
        "Give the same FILE, -D and --depth as it was built with."
    )
    parser.epilog = "Exit status: 0 finished, 1 hangs, 2 bad input or no answer, 3 stopped by --max-cycles or Ctrl-C."
    add_design_options(parser)
    parser.add_argument("--port", required=True, metavar="DEVICE", help="the board's serial port, such as /dev/ttyUSB1")
    add_report_options(parser)
    parser.set_defaults(execute=execute)


def execute(arguments: argparse.Namespace) -> int:
    check_outputs(arguments)
    with prints_set_apart(arguments.json), showing_progress() as activity:
        simulation = _BoardSimulation(finalize(load_design(arguments)), arguments, activity)
        page, interrupted = begin_page(simulation, arguments), False
        try:
            result = run_and_analyse(
                simulation, keep_data=bool(arguments.save), explain=arguments.explain, keep_history=bool(arguments.html)
            )
        except Interrupted as interrupt:
            result, interrupted = interrupt.result, True
    return publish(result, arguments, page, interrupted=interrupted)
