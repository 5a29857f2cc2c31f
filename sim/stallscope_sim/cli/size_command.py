"""`stallscope size`: the least channel depths."""

import argparse
import dataclasses
import sys

from stallscope.design.errors import StallscopeError
from stallscope.schedule import Schedule
from stallscope_sim.analysis.sizing.result import Sizing, SizingInterrupted
from stallscope_sim.analysis.sizing.sizer import Sizer
from stallscope_sim.report.json_text import FORMAT, object_text
from stallscope_sim.report.patch import patch_for

from . import outputs
from .design_file import load_design
from .design_prints import prints_set_apart
from .option_values import output_file
from .options import add_design_options, add_rerun_options
from .output_checks import check_outputs
from .progress import showing_progress
from .status import STATUS_OF_VERDICT


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Find the least channel depths, by re-running the design. "
        "The depths that the design declares are set aside; --depth pins a channel."
    )
    parser.epilog = (
        "Try: stallscope size skip_connection --goal rate\n\n"
        "Exit status: 0 sized or verified, 1 no depth helps or --verify fails, "
        "2 bad input, 3 stopped by --max-cycles or Ctrl-C."
    )
    add_design_options(parser)
    add = parser.add_argument
    add(
        "--goal",
        choices=("safe", "rate"),
        default="safe",
        help="safe (the default): finish under any timing; rate: also nearly match unbounded channels' speed",
    )
    add("--slack", type=float, metavar="PERCENT", help="how many more cycles --goal rate may take; 1 by default")
    add("--verify", action="store_true", help="test the declared depths against the goal, and name those too short")
    add("--patch", type=output_file, metavar="PATH", help="write a diff that states the depths in the source")
    add("--engine", metavar="NAME", help="try the depths of a design with RTL blocks on this one (default: verilator)")
    add_rerun_options(parser)
    parser.set_defaults(execute=execute)


def execute(arguments: argparse.Namespace) -> int:
    if arguments.slack is not None and arguments.goal != "rate":
        raise StallscopeError("--slack is a share of the cycles, which --goal safe ignores; add --goal rate")
    check_outputs(arguments)
    with prints_set_apart(arguments.json), showing_progress() as activity:
        sizer = Sizer(
            load_design(arguments),
            goal=arguments.goal,
            slack=1 if arguments.slack is None else arguments.slack,
            pins=dict(arguments.depths),
            quirks=arguments.quirks,
            max_cycles=arguments.max_cycles,
            timing_only=arguments.timing_only,
            activity=activity,
            verifies=arguments.verify,
            engine=arguments.engine,
        )
        try:
            sizing = sizer.size()
        except SizingInterrupted as interrupt:
            sizing = interrupt.result

    schedule, notes = sizer.simulation.schedule, list[str]()
    too_short = _too_short(sizing, schedule) if arguments.verify else None
    is_missed = too_short and sizing.verdict == "finished"
    if arguments.patch and sizing.verdict == "finished" and sizing.depths is not None:
        diff, notes = patch_for([plan.channel for plan in schedule.channels], sizing.depths)
        with outputs.explained(arguments.patch), outputs.staged(arguments.patch) as draft:
            draft.write_bytes(diff)
    if arguments.json:
        members = dataclasses.asdict(sizing) | {"compiler": schedule.network.compiler_names}
        members |= {"too_short": too_short, "patch_notes": notes}
        if is_missed and (hang := sizer.hang_as_declared()):
            members["verdict"] = hang
        elif is_missed:
            del members["verdict"]  # A script takes `finished` for status 0.
        outputs.write_text(arguments.json, object_text({"format": FORMAT, **members}))
    if arguments.json != "-":
        from stallscope_sim.report.sizing_text import print_sizing  # Rich is slow to import, and scripts do without.

        print_sizing(sizing, schedule, sys.stdout, everything=arguments.all, too_short=too_short, notes=notes)
    return STATUS_OF_VERDICT["deadlock" if is_missed else sizing.verdict]


def _too_short(sizing: Sizing, schedule: Schedule) -> list[str]:
    least = {plan.channel.name: plan.channel.least_depth for plan in schedule.channels}
    return [name for name, depth in (sizing.depths or {}).items() if depth > max(sizing.declared[name], least[name])]
