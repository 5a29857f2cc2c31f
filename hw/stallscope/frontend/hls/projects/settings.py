"""The settings that a configuration file and a script have in common."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from stallscope.design import limits
from stallscope.design.errors import Notice, Source, StallscopeError
from stallscope.design.inputs import note_read

from ..project import SOURCE_SUFFIXES, Directive, Project, SourceFile

_CLOCK = re.compile(r"(\d+\.?\d*|\.\d+)\s*(ns|mhz|)", re.IGNORECASE)
_ON_A_VARIABLE = (
    "stream",
    "array_partition",
    "array_reshape",
    "bind_storage",
    "bind_op",
    "reset",
    "aggregate",
    "stable",
)
_ONLY_FOR_VITIS = (
    "rtl.",
    "export.",
    "debug.",
    "compile.name_max_length",
    "compile.ignore_long",
    "compile.design_size",
    "dataflow.strict_mode",
)
"""Settings that change no cycle."""


def text_of(path: Path, where: Source | None = None) -> str:
    try:
        note_read(str(path))
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise StallscopeError(f"cannot read {path} ({error.strerror}): check the path", where) from None


def words_of(text: str, where: Source) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        raise StallscopeError("a quotation mark is not closed here: close it", where) from None


def compiler_flags(text: str, folder: Path, where: Source) -> tuple[str, ...]:
    """Those that decide what the code means. The others are for Vitis's own compilers."""
    flags, words = [], iter(words_of(text, where))
    for word in words:
        if word.startswith(("-D", "-U", "-I")):
            value = word[2:] or next(words, "")
            flags.append(word[:2] + (os.path.abspath(folder / value) if word.startswith("-I") else value))
        elif word.startswith("-std="):
            flags.append(word)
    return tuple(flags)


def add_file(project: Project, name: str, flags: tuple[str, ...], where: Source, *, is_testbench: bool) -> None:
    """Headers and data need no listing, as the test bench runs in the project's folder."""
    if not name.lower().endswith(SOURCE_SUFFIXES):
        return
    path, files = Path(os.path.abspath(project.folder / name)), project.testbench if is_testbench else project.sources
    if not path.is_file():
        raise StallscopeError(f"there is no file {path}: check the path, which is relative to the project", where)
    files[:] = [*(each for each in files if each.path != path), SourceFile(path, flags)]


def set_clock(project: Project, text: str, where: Source) -> None:
    found = _CLOCK.fullmatch(text.strip())
    if not found or not float(found[1]):
        raise StallscopeError(f"the clock is {text!r}: give a period such as 4ns, or a frequency such as 250MHz", where)
    mhz = float(found[1]) if found[2].lower() == "mhz" else 1000 / float(found[1])
    project.clock_mhz = limits.checked_quantity(mhz, "the clock in MHz", where)


def add_directive(project: Project, name: str, places: Sequence[str], options: Sequence[str], where: Source) -> None:
    """`places` are its location and perhaps a variable. `options` are as in a pragma."""
    if not places:
        raise StallscopeError(f"directive '{name}' names no function: add one, as in function/loop", where)
    function, _, label = places[0].partition("/")
    if name == "top":
        project.top = function
        return
    key = "port" if name == "interface" else "variable" if name in _ON_A_VARIABLE else None
    rest = (
        [f"{key}={places[1]}", *places[2:]] if key and places[1:] else [*places[1:], *["port=return"] * (key == "port")]
    )
    project.directives.append(
        Directive(function.rpartition("::")[2], label or None, " ".join([name, *options, *rest]), where)
    )


def configure(project: Project, key: str, value: str, where: Source) -> None:
    """`key` is as in a configuration file, without `syn.`."""
    is_on = value.lower() not in ("0", "false")
    match key:
        case "compile.unsafe_math_optimizations":
            project.fp_relaxed = is_on
        case "compile.pipeline_style":
            project.flushes = value != "stp"
        case "compile.pipeline_loops" if value.isdecimal() and int(value):
            project.most_trips_inside_pipeline = int(value)
        case "dataflow.default_channel":
            project.arrays_are_fifos = value == "fifo"
        case "dataflow.fifo_depth" if value.isdecimal():
            project.fifo_depth = limits.checked_count(int(value), "fifo_depth", 1, limits.DEPTH, where)
        case "dataflow.override_user_fifo_depth" if value.isdecimal():
            project.all_depths = limits.checked_count(int(value), "override_user_fifo_depth", 0, limits.DEPTH, where)
        case _ if not key.startswith(_ONLY_FOR_VITIS):
            project.notices.append(
                Notice("not-modelled", f"the setting {key}={value} is not modelled, and has no effect here", where)
            )
