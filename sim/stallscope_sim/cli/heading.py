"""The heading of an HTML page: the file and the options that the page is about."""

import argparse
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from stallscope_sim.report.flags import value_text

from .port_options import port_options

if TYPE_CHECKING:
    from stallscope_sim.report.html.document import Heading


def heading(arguments: argparse.Namespace, axes: Mapping[str, Sequence[object]] | None = None) -> "Heading":
    """`axes` are the options that a sweep varies, of which `arguments` holds at most the first value."""
    from stallscope_sim.report.html.document import Heading  # The pages are slow to import.

    swept = {
        tuple(axis.split(" ", 1)): [Path(value_text(each)).name for each in values]
        for axis, values in (axes or {}).items()
    }
    options = [
        words
        for words in _options(arguments)
        if words[0] == "--quirk" or not {words[:1], (words[0], words[-1].partition("=")[0])} & swept.keys()
    ]
    options += [(flag, "=".join([*name, ",".join(values)])) for (flag, *name), values in swept.items()]
    # What follows -- is the host's.
    options.sort(key=lambda words: words[0] == "--")
    return Heading(Path(arguments.file).name, " ".join(map(shlex.join, options)))


def _options(arguments: argparse.Namespace) -> Iterator[tuple[str, ...]]:
    """Those that change a run. Files go by their names alone, since their folders mean nothing on another machine."""
    for flag, paths in (
        ("--source", arguments.sources),
        ("--testbench", arguments.testbench),
        ("-I", arguments.include),
    ):
        yield from ((flag, Path(path).name) for path in paths)
    yield from (("-D", definition) for definition in arguments.settings)
    yield from (("--depth", f"{name}={depth}") for name, depth in arguments.depths)
    yield from (("--quirk", quirk) for quirk in arguments.quirks)
    yield from (("--arg", f"{name}={Path(value).name}") for name, value in arguments.kernel_arguments)
    for each in port_options(arguments):
        value = Path(each.value).name if each.is_file else each.value
        yield each.flag, f"{each.name}={value}".removesuffix("=")
    for flag, sizes in (("--global-size", arguments.global_sizes), ("--local-size", arguments.local_sizes)):
        yield from ((flag, f"{kernel}={','.join(map(str, size))}".removeprefix("=")) for kernel, size in sizes)
    for name, (latency, model) in arguments.functions:
        yield "--function", f"{name}={latency}:{Path(model).name}"
    yield from (("--bank", f"{name}={bank}") for name, bank in arguments.banks)
    if arguments.no_interleaving:
        yield ("--no-interleaving",)
    if arguments.fp_relaxed:
        yield ("--fp-relaxed",)
    if getattr(arguments, "host_time", False):
        yield ("--host-time",)
    single = {
        "--top": arguments.top,
        "--launch": ",".join(arguments.launched) or None,
        "--clock": arguments.clock_mhz,
        "--board": arguments.board,
        "--compiler": arguments.compiler and arguments.compiler.name,
        "--vendor-report": arguments.vendor_report and Path(arguments.vendor_report).absolute().name,
        "--max-cycles": arguments.max_cycles,
        "--seed": getattr(arguments, "seed", None),
    }
    yield from ((flag, str(value)) for flag, value in single.items() if value is not None)
    if command := arguments.host_command:
        yield "--", *(Path(word).name if Path(word).is_absolute() else word for word in command)
