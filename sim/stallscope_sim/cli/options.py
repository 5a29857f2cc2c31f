"""The options that several commands share."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from stallscope.builder import CompilerOptions
from stallscope.builder.runtime import Quirk
from stallscope.design.compiler import COMPILER_NAMES, Compiler, compiler_named
from stallscope.design.errors import StallscopeError
from stallscope.frontend.reports import read_report
from stallscope_sim.design_function.settings import Written

from .kernel_options import add_kernel_options, takes_macros
from .option_values import Setting, channel_depth, file_or_stdout, macro_setting, positive_count
from .swept_options import Parse, listing, split_list


def add_design_options(parser: argparse.ArgumentParser, *, lists: bool = False) -> None:
    """With `lists`, each -D holds several values, and so may the options of `swept_options.py`."""

    def parsed(flag: str, parse: Parse) -> Parse:
        return listing(flag, parse) if lists else parse

    parser.usage = parser.usage or "%(prog)s FILE [options]"
    parser.add_argument(
        "file",
        metavar="FILE",
        help="a design file, a .cl or .cpp file, a Vitis or hls4ml project, or an example's name",
    )
    parser.add_argument(
        "-D",
        dest="settings",
        action="append",
        default=[],
        metavar="NAME=A,B,..." if lists else "NAME=VALUE",
        help=f"{'values for' if lists else 'set'} a parameter of design(), read by its annotation or default. "
        "For C and C++, a macro",
    )
    parser.add_argument(
        "--depth",
        dest="depths",
        type=parsed("--depth", channel_depth),
        action="append",
        default=[],
        metavar="CHANNEL=N",
        help="override the depth of a channel, or of all channels of an array",
    )
    parser.add_argument(
        "--quirk",
        dest="quirks",
        type=parsed("--quirk", str),
        action="append",
        default=[],
        metavar="NAME",
        help=f"give the driver a quirk: {', '.join(Quirk)}",
    )
    parser.add_argument(
        "--compiler",
        type=parsed("--compiler", _compiler),
        metavar="NAME",
        help=f"whose timing to use, in place of the design's own choice: {', '.join(COMPILER_NAMES)}",
    )
    parser.add_argument(
        "--fp-relaxed", action="store_true", help="regroup float sums and products in OpenCL C, as aoc -fp-relaxed does"
    )
    parser.add_argument(
        "--vendor-report",
        metavar="PATH",
        help="take IIs, latencies, depths and the clock from aoc's `reports` folder or a Vitis solution",
    )
    add_json_option(parser)
    add_kernel_options(parser, parsed)


def add_host_program_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = f"{parser.usage} [-- HOST ARGUMENTS]"
    group = parser.add_argument_group("with -- HOST, an OpenCL host program that drives the kernels of a .cl file")
    group.add_argument("--host-time", action="store_true", help="charge its processor time as simulated time")


def _compiler(name: str) -> Compiler:
    try:
        return compiler_named(name)
    except StallscopeError as error:
        raise argparse.ArgumentTypeError(error.message) from None


def compiler_options(arguments: argparse.Namespace) -> CompilerOptions:
    report = None if arguments.vendor_report is None else read_report(Path(arguments.vendor_report))
    return CompilerOptions(
        arguments.compiler, arguments.fp_relaxed, getattr(arguments, "builds_gateware", False), report
    )


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", type=file_or_stdout, metavar="PATH", help="write JSON; - prints the JSON alone")


def add_max_cycles_option(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument("--max-cycles", type=positive_count, metavar="N", help=f"stop {what} after this many cycles")


def add_timing_only_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--timing-only", action="store_true", help="compute only the values that steer control")


def add_all_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="print every row of a long report")


def add_rerun_options(parser: argparse.ArgumentParser) -> None:
    """For the commands that reach one answer by many runs."""
    add_max_cycles_option(parser, "each run")
    add_timing_only_option(parser)
    add_all_option(parser)
    add_host_program_options(parser)


def settings_of(arguments: argparse.Namespace) -> dict[str, Setting]:
    """The -D options. Their meaning depends on FILE, which may follow them, and on the parameters of its `design()`."""
    read = macro_setting if takes_macros(arguments.file) else Written
    return {name: read(text) for name, text in _definitions(arguments, "NAME=VALUE, such as n=1000")}


def listed_settings_of(arguments: argparse.Namespace) -> dict[str, list[Setting]]:
    """The -D options of a sweep, each of which lists values."""
    read = macro_setting if takes_macros(arguments.file) else Written
    settings: dict[str, list[Setting]] = {}
    for name, listed in _definitions(arguments, "NAME=A,B,..., such as lanes=4,8,16"):
        if name in settings:
            raise StallscopeError(f"-D {name} is given twice; list its values in one, as -D {name}=A,B")
        texts = split_list(listed)
        if len(texts) > 1 and not all(texts):
            raise StallscopeError(f"-D {name}={listed} lists an empty value; remove a comma, or write \\, to keep one")
        settings[name] = [read(text) for text in texts]
    return settings


def _definitions(arguments: argparse.Namespace, form: str) -> Iterator[tuple[str, str]]:
    """The name and the text of each -D. As in C, a macro without a value is 1."""
    for definition in arguments.settings:
        name, equals, text = definition.partition("=")
        if not name or not (equals or takes_macros(arguments.file)):
            raise StallscopeError(f"-D needs {form}, not {definition!r}")
        yield name, text if equals else "1"
