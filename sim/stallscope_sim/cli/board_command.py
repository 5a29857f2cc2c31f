"""`stallscope board`: the report of `run`, from a bitstream on a board."""

import argparse
from contextlib import closing
from functools import partial
from typing import Any

from stallscope_sim.board import BoardEngine, SerialLine
from stallscope_sim.engine.result import Result
from stallscope_sim.simulation import Simulation

from .design_file import load_simulation
from .design_prints import prints_set_apart
from .options import add_design_options
from .output_checks import check_outputs
from .progress import showing_progress
from .run_report import add_report_options, publish, run_for_report


class _BoardSimulation(Simulation):
    """Only the user's own run is on the board. The trials that find a hang's fix or a bottleneck are on the model."""

    def __init__(self, *arguments: Any, port: str, **options: Any) -> None:
        super().__init__(*arguments, keeps_blocks=True, **options)
        self._port = port

    def run(self, *, keep_data: bool = False, keep_history: bool = False, **_: Any) -> Result:
        with closing(SerialLine(self._port)) as line:
            engine = BoardEngine(
                line, self.schedule, has_host=bool(self.program.hosts), max_cycles=self.max_cycles, keep_data=keep_data
            )
            return self.run_on(
                engine,
                "board",
                notices=engine.notices,
                max_cycles=engine.max_cycles,
                keep_data=keep_data,
                # Of a run that is already over, the board holds only the final counters.
                keep_history=keep_history and not engine.reads_power_up_run,
            )


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE --port DEVICE [options]"
    parser.description = (
        "Report on the bitstream from `stallscope synth` that a board holds, as `run` does on the model. "
        "Give the same FILE, -D and --depth as it was built with."
    )
    parser.epilog = "Exit status: 0 finished, 1 hangs, 2 bad input or no answer, 3 stopped by --max-cycles or Ctrl-C."
    add_design_options(parser)
    parser.add_argument("--port", required=True, metavar="DEVICE", help="the board's serial port, such as /dev/ttyUSB1")
    add_report_options(parser)
    parser.set_defaults(execute=execute, builds_gateware=True)


def execute(arguments: argparse.Namespace) -> int:
    check_outputs(arguments, arguments.save)
    with prints_set_apart(arguments.json), showing_progress() as activity:
        simulation = load_simulation(arguments, activity, partial(_BoardSimulation, port=arguments.port))
        outcome = run_for_report(simulation, arguments)
    return publish(outcome, arguments)
