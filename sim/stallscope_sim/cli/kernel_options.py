"""The options that stand in for a design file, when FILE is OpenCL C or C++."""

import argparse
import os
import re
from collections.abc import Callable
from typing import TypeAlias

from stallscope.design.errors import StallscopeError

from .c_numbers import typed_number
from .example_files import shipped_examples
from .option_values import megahertz
from .swept_options import Parse

Size: TypeAlias = tuple[int, ...]

KERNEL_OPTIONS = {
    "-I": "include",
    "--clock": "clock_mhz",
    "--board": "board",
    "--arg": "kernel_arguments",
    "--lossy": "lossy",
    "--rate": "rate",
    "--arrivals": "arrivals",
    "--ready": "ready",
    "--sideband": "sideband",
    "--bank": "banks",
    "--no-interleaving": "no_interleaving",
    "--global-size": "global_sizes",
    "--local-size": "local_sizes",
    "--launch": "launched",
    "--function": "functions",
    "--top": "top",
    "--source": "sources",
    "--testbench": "testbench",
}
"""The attribute of the parsed arguments that holds each option."""
HLS_OPTIONS = ("--top", "--source", "--testbench")
_HLS_SUFFIXES = (".cpp", ".cc", ".cxx", ".c", ".cfg", ".ini", ".tcl")


def is_kernel_file(file: str) -> bool:
    return file.lower().endswith(".cl")


def is_hls_file(file: str) -> bool:
    """C++, a project's file, an example that is one, or a folder that hls4ml wrote."""
    file = file if os.path.exists(file) else str(shipped_examples().get(file, file))
    return file.lower().endswith(_HLS_SUFFIXES) or os.path.isfile(os.path.join(file, "project.tcl"))


def given_options(arguments: argparse.Namespace) -> list[str]:
    """Those of `KERNEL_OPTIONS`. Where `--top` names a module, it suits any design."""
    given = [flag for flag, attribute in KERNEL_OPTIONS.items() if getattr(arguments, attribute)]
    return [flag for flag in given if flag != "--top" or not getattr(arguments, "names_module", False)]


def takes_macros(file: str) -> bool:
    return is_kernel_file(file) or is_hls_file(file)


def add_kernel_options(parser: argparse.ArgumentParser, parsed: Callable[[str, Parse], Parse]) -> None:
    group = parser.add_argument_group("in place of a design file, when FILE is OpenCL C, C++ or a Vitis project")

    def add(flag: str, metavar: str, type: Callable[[str], object], help: str, action: str = "append") -> None:
        default: list[object] | None = None if action == "store" else []
        group.add_argument(
            flag,
            dest=KERNEL_OPTIONS[flag],
            metavar=metavar,
            type=parsed(flag, type),
            help=help,
            action=action,
            default=default,
        )

    add("-I", "DIR", os.path.abspath, "look for #include files here too")
    add("--clock", "MHZ", megahertz, "the kernels' clock; 300 by default", "store")
    add("--board", "NAME", str, "a board's global memory and its macro, such as bittware-385a", "store")
    add(
        "--arg",
        "[KERNEL.]NAME=VALUE",
        _argument,
        "a number, or several with commas; for a pointer or an input port, an element count or a .npy file; "
        "for a local pointer, its bytes",
    )
    add("--lossy", "PORT,...", _names, "these inputs cannot wait, so a word that finds no room is lost", "extend")
    add("--rate", "PORT=GBIT", _of_port, "a port's rate in Gbit/s; by default a word in every cycle")
    add("--arrivals", "PORT=CYCLES", _of_port, "when an input's words come: WORDS/CYCLES, a list or a .npy file")
    add("--ready", "PORT=PATTERN", _of_port, "the repeating pattern by which an output is ready, such as 1,0,0,0")
    add("--sideband", "PORT=SIGNAL:FIELD,...", _of_port, "export a struct's fields as tlast, tkeep and the like")
    add("--bank", "[KERNEL.]NAME=N", _bank, "the bank of a pointer's buffer, from 0; implies --no-interleaving")
    group.add_argument(
        "--no-interleaving", action="store_true", help="keep each buffer in one bank, as aoc -no-interleaving does"
    )
    add("--global-size", "[KERNEL=]N", _size, "work-items of NDRange kernels: N, X,Y or X,Y,Z")
    add("--local-size", "[KERNEL=]N", _size, "work-items of a work-group, written alike")
    add("--launch", "KERNEL,...", _names, "launch only these kernels; by default all", "extend")
    add("--function", "NAME=LATENCY:FILE", _function, "an HDL library function's latency in cycles, and its C model")
    add("--top", "NAME", str, "in C++, the top function; for `verilog`, also the module's name (default: top)", "store")
    add("--source", "FILE", os.path.abspath, "a further C++ file of the design")
    add("--testbench", "FILE", os.path.abspath, "a C++ file of the test bench that calls the top function")


def _argument(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise argparse.ArgumentTypeError(f"needs NAME=VALUE or KERNEL.NAME=VALUE, such as n=1024, not {text!r}")
    return name, value


def _of_port(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise argparse.ArgumentTypeError(f"needs a port's name, then = and a value, not {text!r}")
    return name, value


def _bank(text: str) -> tuple[str, int]:
    if not (found := re.fullmatch(r"([^=]+)=([0-9]{1,9})", text)):
        raise argparse.ArgumentTypeError(f"needs a pointer's name and a bank's number, such as out=1, not {text!r}")
    return found[1], int(found[2])


def _size(text: str) -> tuple[str, Size]:
    """The kernel's name is empty for a size that holds for all."""
    kernel, _, listed = text.rpartition("=")
    try:
        extents = [number if isinstance(number, int) else 0 for number in map(typed_number, listed.split(","))]
    except StallscopeError as error:
        raise argparse.ArgumentTypeError(error.message) from None
    if len(extents) > 3 or min(extents) < 1:
        raise argparse.ArgumentTypeError(
            f"needs up to three whole numbers from 1 up, such as 1024 or blur=64,64, not {text!r}"
        )
    return kernel, tuple(extents)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _function(text: str) -> tuple[str, tuple[int, str]]:
    if not (found := re.fullmatch(r"(\w+)=([0-9]{1,9}):(.+)", text)):
        raise argparse.ArgumentTypeError(f"needs NAME=LATENCY:FILE, such as mac=3:model.cl, not {text!r}")
    return found[1], (int(found[2]), os.path.abspath(found[3]))
