"""Checks what comes with an OpenCL C file (macros, folders, library functions), and has the front end read it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from stallscope.design import limits
from stallscope.design.compiler import Compiler
from stallscope.design.errors import Source, StallscopeError
from stallscope.design.reported import VendorReport
from stallscope.frontend.reports.sources import with_reported_macros

from .boards import Board

if TYPE_CHECKING:
    from stallscope.frontend.opencl import OpenclFile
    from stallscope.frontend.opencl.library import LibraryFunction

_MACRO = re.compile(r"[A-Za-z_]\w*(\([\w\s,.]*\))?", re.ASCII)
_BOARD_PREFIXES = ("AOCL_BOARD_", "ACL_BOARD_")
"""Intel's compiler defines both. A user who defines one means another variant of the board."""


def read_kernel_file(
    path: object,
    defines: object,
    include: object,
    functions: object,
    board: Board | None,
    compiler: Compiler,
    where: Source | None,
    report: VendorReport | None = None,
) -> "OpenclFile":
    """Paths are relative to the file of `where`, or else to the working directory."""
    base = base_folder(where)
    if not isinstance(defines, Mapping):
        raise StallscopeError(f'defines is {defines!r}: give a dictionary, such as {{"LANES": 8}}')
    if not isinstance(include, list | tuple):
        raise StallscopeError(f'include is {include!r}: give a list of folders, such as ["common"]')
    if not isinstance(functions, Mapping):
        raise StallscopeError(f'functions is {functions!r}: give a dictionary, such as {{"mac": (3, "mac.cl")}}')
    file = existing(path, base, "file")
    macros = {name: macro_text(name, value) for name, value in defines.items()}
    if report:
        macros = with_reported_macros(report, macros, Source(str(file), 1))
    if board and not any(name.startswith(_BOARD_PREFIXES) for name in macros):
        macros |= {prefix + board.variant: "1" for prefix in _BOARD_PREFIXES}
    folders = [existing(folder, base, "folder") for folder in include]
    library = {name: _library_function(name, given, base, where) for name, given in functions.items()}
    from stallscope.frontend.opencl import read_opencl  # Slow to import, and a Python design does not need it.

    return read_opencl(file, compiler, defines=macros, include=folders, functions=library, report=report)


def base_folder(where: Source | None) -> Path:
    return Path(where.file).parent if where and os.path.isfile(where.file) else Path()


def kernel_file_path(path: object, where: Source | None) -> Path:
    return existing(path, base_folder(where), "file")


def existing(path: object, base: Path, kind: str) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise StallscopeError(f"{path!r} is not the path of a {kind}: give a string or a pathlib.Path")
    found = os.path.abspath(base / path)
    if not (os.path.isdir if kind == "folder" else os.path.isfile)(found):
        relative = "" if base == Path() or os.path.isabs(path) else ", which is relative to the design file"
        raise StallscopeError(f"there is no {kind} {found}: check the path{relative}")
    return Path(found)


def macro_text(name: object, value: object) -> str:
    if not isinstance(name, str) or not _MACRO.fullmatch(name):
        raise StallscopeError(f"{name!r} cannot name a macro: use letters, digits and underscores")
    text = "1" if value is None else str(int(value) if isinstance(value, bool | np.bool_) else value)
    if re.search(r"[\n\r\0]", text):
        raise StallscopeError(f"the value of macro {name} has several lines: write it on one")
    return text


def _library_function(name: object, given: object, base: Path, where: Source | None) -> "LibraryFunction":
    from stallscope.frontend.opencl.library import LibraryFunction

    of = f"of function '{limits.checked_name(name, 'a function', where)}'"
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise StallscopeError(f'the entry {of} is {given!r}: give its latency and C model, such as (3, "model.cl")')
    latency = limits.checked_count(given[0], f"the latency {of}", 0, limits.LOOP_HINT, where)
    return LibraryFunction(latency, existing(given[1], base, "file"), where)
