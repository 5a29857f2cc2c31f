"""`stallscope verilog`: a design as files for other tools."""

import argparse
import sys

from stallscope.builder import finalize
from stallscope.builder.runtime import quirks_named
from stallscope.design.errors import Notice
from stallscope.design.lost_sidebands import lost_in_export
from stallscope.design.network import Network, Parameter
from stallscope.schedule.exporting import MEMORIES, export_schedule
from stallscope.toolchain.export import Export, export, file_names, looks_exported
from stallscope_sim.report.json_text import FORMAT, object_text

from . import outputs
from .design_file import load_design
from .design_prints import prints_set_apart
from .export_folder import ExportFolder
from .option_values import output_folder
from .options import add_design_options
from .output_checks import check_files_in, check_outputs
from .status import SUCCESS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE -o DIR [options]"
    parser.description = (
        "Write a design as one Verilog file with AXI4-Stream and AXI4-Lite ports, "
        "with registers.json for its driver and a FuseSoC core file."
    )
    parser.epilog = "Try: stallscope verilog link -D n=256 -o rtl\n\nExit status: 0 written, 2 bad input, 3 Ctrl-C."
    add_design_options(parser)
    add = parser.add_argument
    add("-o", dest="folder", type=output_folder, required=True, metavar="DIR", help="the folder to write to")
    add("--no-counters", dest="counters", action="store_false", help="leave the profile counters out")
    add(
        "--memory",
        choices=MEMORIES,
        help="buffers are on-chip RAM, or lie behind an AXI4 master for each bank (default: ram, but axi for C++)",
    )
    parser.set_defaults(execute=execute, builds_gateware=True, names_module=True)


def execute(arguments: argparse.Namespace) -> int:
    check_outputs(arguments, arguments.folder)
    folder = ExportFolder(arguments.folder, lambda folder, name: looks_exported(folder.content(name)))
    folder.check(file_names(_module(arguments)))
    with prints_set_apart(arguments.json):
        exported, warnings = _export(arguments)
    check_files_in(arguments.folder, exported.files, "-o", arguments)
    doubtful = folder.check(exported.files)
    folder.keep_copies([name for name in doubtful if folder.content(name) != exported.files[name].encode()])
    outputs.write_files(arguments.folder, exported.files)
    folder.record(exported.files)
    if arguments.json:
        members = {"format": FORMAT, "top": _module(arguments), "files": tuple(exported.files), "warnings": warnings}
        outputs.write_text(arguments.json, object_text(members))
    if arguments.json != "-":
        from stallscope_sim.report.export_text import print_export  # Rich is slow to import, and scripts do without.

        print_export(exported, arguments.folder, warnings, sys.stdout)
    return SUCCESS


def _export(arguments: argparse.Namespace) -> tuple[Export, tuple[Notice, ...]]:
    program = finalize(load_design(arguments, launches=False))
    schedule = export_schedule(program.network, arguments.memory, dict(arguments.depths))
    # What a run would offer at an input port is not exported, so having nothing to offer is no mistake here.
    warnings = [notice for notice in schedule.notices if notice.code != "unfed-port"]
    warnings += lost_in_export(program.network)
    if quirks_named(arguments.quirks):
        warnings.append(Notice("unused-quirk", "quirks belong to the driver, and change nothing in the Verilog"))
    if options := _launch_options(arguments, program.network):
        message = f"{', '.join(options)}: not built in, since each launch sets this in registers; see registers.json"
        warnings.append(Notice("unused-argument", message))
    return export(schedule, module=_module(arguments), counters=arguments.counters), tuple(warnings)


def _launch_options(arguments: argparse.Namespace, network: Network) -> list[str]:
    """The options given for a .cl file that describe a launch, and not the hardware."""
    values = {
        key
        for kernel in network.kernels
        for parameter in kernel.parameters
        if isinstance(parameter, Parameter)
        for key in (parameter.name, f"{kernel.name}.{parameter.name}")
    }
    sizes = {"--global-size": arguments.global_sizes, "--local-size": arguments.local_sizes}
    given = [f"--arg {key}" for key in dict(arguments.kernel_arguments) if key in values]
    return given + [option for option, stated in sizes.items() if stated]


def _module(arguments: argparse.Namespace) -> str:
    return "top" if arguments.top is None else str(arguments.top)
