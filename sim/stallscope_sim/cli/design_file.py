"""Finds a design file, runs it, and calls its `design()`."""

import argparse
import os
import sys
import types
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from stallscope.builder import Design, compiling_with, finalize
from stallscope.design.errors import Source, StallscopeError
from stallscope.design.spelling import no_such
from stallscope_sim.design_function import call_design
from stallscope_sim.engine.activity import Activity
from stallscope_sim.host.user_code import blame
from stallscope_sim.simulation import Simulation, simulation_of

from .example_files import shipped_examples
from .kernel_options import HLS_OPTIONS, given_options, is_hls_file, is_kernel_file
from .options import compiler_options, settings_of
from .output_checks import check_against_inputs, check_files_in
from .outputs import array_file

_MODULE = "__design__"
_SUFFIXES = (".py", ".cl", ".cpp")
_KEYWORDS = {
    "--clock": "ss.Design(clock_mhz=...)",
    "--lossy": "d.link(..., lossy=True)",
    "--rate": "d.link(..., gbit_per_s=100)",
    "--arrivals": "d.link(..., arrivals=[0, 1, 10, 11])",
    "--ready": "d.link(..., ready=[1, 0])",
    "--sideband": 'd.link(..., sideband={"tlast": "FIELD"})',
}


@dataclass(frozen=True)
class DesignFile:
    """A design file as it was when read. It can be sent to a machine that does not have the file."""

    path: Path
    source: bytes = field(repr=False)

    @classmethod
    def named(cls, file: str) -> "DesignFile":
        path = _find(file)
        try:
            return cls(path, path.read_bytes())
        except OSError as error:
            raise StallscopeError(f"cannot read {path}: {error.strerror}; check its permissions") from error

    def function(self) -> Callable[..., object]:
        """Runs the file, and gives its `design`."""
        module = sys.modules[_MODULE] = types.ModuleType(_MODULE)
        module.__file__, top = str(self.path), Source(str(self.path), 1)
        if str(self.path.parent) not in sys.path:
            # Last, so that a neighbour named like a library does not replace it in the imports that are still to come.
            sys.path.append(str(self.path.parent))
        try:
            exec(compile(self.source, self.path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            fault: BaseException = error
            if type(error) is ValueError and "source code string cannot contain null" in str(error):
                fault = SyntaxError(*error.args).with_traceback(error.__traceback__)  # As from Python 3.11.4 on.
            if isinstance(fault, SyntaxError) and self._is_foreign(fault):
                raise StallscopeError(
                    f"{self.path.name} is not Python; give a design file, OpenCL C whose name ends in .cl, or C++ in "
                    ".cpp. A design in an HDL has to be described in a design file"
                ) from error
            raise blame(fault, "the design file", top) from error
        function: object = getattr(module, "design", None)
        if not callable(function):
            raise StallscopeError("this file has no function design(); define one that returns an ss.Design", top)
        return function

    def _is_foreign(self, error: SyntaxError) -> bool:
        """Whether the file is of another language altogether, so that no line of it is to blame."""
        return self.path.suffix not in ("", ".py") and error.filename in (None, str(self.path))


def design_source(arguments: argparse.Namespace, *, launches: bool = True) -> Callable[[], Callable[..., object]]:
    """A function that loads FILE and returns its `design` function. It can be pickled, for a sweep's workers.

    `launches` is false for a command that starts no kernel. A bare .cl file then needs only its buffers' arguments.
    """
    for flag in given_options(arguments) if is_kernel_file(arguments.file) else ():
        if flag in HLS_OPTIONS:
            raise StallscopeError(f"{flag} is for C++, and this file is OpenCL C; leave it out")
    if arguments.host_command is not None:
        from .hosted_file import HostedFile

        return HostedFile.from_options(_find(arguments.file), arguments).function
    if getattr(arguments, "host_time", False):
        raise StallscopeError("--host-time is for a host program; name one after --, or leave the option out")
    if is_kernel_file(arguments.file):
        from .kernel_file import KernelFile

        return KernelFile.from_options(_find(arguments.file), arguments, launches=launches).function
    if is_hls_file(arguments.file):
        from .hls_file import HlsFile

        path = Path(os.path.abspath(arguments.file)) if os.path.isdir(arguments.file) else _find(arguments.file)
        return HlsFile.from_options(path, arguments, launches=launches).function
    if given := given_options(arguments):
        keyword = _KEYWORDS.get(given[0])
        remedy = (
            f"in a design file, write {keyword}" if keyword else "a design file settles that itself, so leave it out"
        )
        raise StallscopeError(f"{given[0]} is for a bare .cl or .cpp file; {remedy}")
    return DesignFile.named(arguments.file).function


def load_design(arguments: argparse.Namespace, *, launches: bool = True, estimates_only: bool = False) -> Design:
    settings = settings_of(arguments)
    with compiling_with(replace(compiler_options(arguments), estimates_only=estimates_only)):
        design = call_design(design_source(arguments, launches=launches)(), settings)
    check_against_inputs(arguments)
    return design


def load_simulation(
    arguments: argparse.Namespace, activity: Activity | None, make: Callable[..., Simulation] = simulation_of
) -> Simulation:
    """Values are computed only if a host function or --save can see them."""
    program = finalize(load_design(arguments))
    needs_values = program.has_users_host or bool(getattr(arguments, "save", None))
    simulation = make(
        program,
        depths=dict(arguments.depths),
        quirks=arguments.quirks,
        max_cycles=arguments.max_cycles,
        values=needs_values and not getattr(arguments, "timing_only", False),
        activity=activity,
    )
    if folder := getattr(arguments, "save", None):
        saved = [buffer.name for buffer in program.network.buffers]
        saved += [plan.channel.name for plan in simulation.schedule.channels if plan.reader is None]
        check_files_in(folder, map(array_file, saved), "--save", arguments)
    return simulation


def _find(file: str) -> Path:
    if os.path.isfile(file):
        return Path(os.path.abspath(file))
    examples = shipped_examples()
    if file in examples:
        return examples[file]
    if os.path.isdir(file):
        raise StallscopeError(f"{file} is a folder; give the design file in it")
    for suffix in _SUFFIXES:
        if os.path.isfile(file + suffix):
            raise StallscopeError(f"there is no file {file}; did you mean {file + suffix!r}?")
    if os.sep in file or file.endswith(_SUFFIXES):
        hint = f", or leave just {Path(file).stem} for that example" if Path(file).stem in examples else ""
        raise StallscopeError(f"there is no file {file}; check the path{hint}")
    raise StallscopeError(no_such("file or example", file, examples))
