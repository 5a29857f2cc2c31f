"""Ties a report to the user's files, which may have moved, and have other line ends, spaces and comments."""

import os
import re
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from pathlib import Path, PureWindowsPath

from stallscope.design.errors import Source, StallscopeError
from stallscope.design.reported import ReportedLoop, VendorReport

_LITERAL_OR_COMMENT = re.compile(r"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL)
_REMEDY = "give the report of this source, or make one with aoc -rtl"


def name_of(path: str) -> str:
    """The report may have been made on Windows."""
    return PureWindowsPath(path).name


def covers(report: VendorReport, path: Path) -> bool:
    """Whether the report has a file of this name or with this code, or the file only joins several that it has."""
    names, code = set(map(name_of, report.sources)), [*_code_of_file(str(path)).values()]
    included = (re.fullmatch(r'#include"(.+)"', line) for line in code)
    if path.name in names or (code and all(each and name_of(each[1]) in names for each in included)):
        return True
    return any(code == [*_code(text).values()] for text in report.sources.values())


def uncovered_error(report: VendorReport, files: Iterable[str]) -> StallscopeError:
    theirs, ours = (", ".join(dict.fromkeys(map(name_of, each))) for each in (report.sources, files))
    remedy = "a report times only OpenCL C and C++, so leave it out"
    if ours:
        remedy = "give the report of this source" if report.top else _REMEDY
    theirs = f"the C++ function '{report.top}'" if report.top else theirs
    return StallscopeError(f"the report in {report.path} is of {theirs}, and not of {ours or 'this design'}: {remedy}")


def loop_places(report: VendorReport, files: Iterable[str]) -> dict[ReportedLoop, Source | None]:
    """Where each loop's line is now. Refuses a file whose code differs from that of its namesake in the report."""
    compiled = {path: _code(text) for path, text in report.sources.items()}
    places: dict[tuple[str, int], Source] = {}
    for file in map(os.path.normpath, files):
        now = _code_of_file(file)
        namesakes = [path for path in compiled if name_of(path) == os.path.basename(file)]
        same = [path for path in (*namesakes, *compiled) if [*compiled[path].values()] == [*now.values()]]
        if same:
            lines = zip(compiled[same[0]], now, strict=True)
            places |= {(name_of(same[0]), then): Source(file, line) for then, line in lines}
        elif namesakes:
            raise _difference(report, namesakes[0], file, now)
    return {loop: places.get((name_of(loop.file), loop.line)) for loop in report.loops}


def with_reported_macros(report: VendorReport, given: Mapping[str, str], where: Source) -> dict[str, str]:
    """The report's macros are added. One of the user's that the sources name must be the report's too."""
    if report.defines is None:
        return dict(given)
    for name, value in given.items():
        theirs = report.defines.get(name)
        is_named = any(re.search(rf"\b{name.partition('(')[0]}\b", text) for text in report.sources.values())
        if is_named and (theirs is None or theirs.split() != value.split()):
            then = f"without -D {name}" if theirs is None else f"with -D {name}={theirs}"
            raise StallscopeError(
                f"the report in {report.path} was compiled {then}, and not with {name}={value}: "
                f"leave that macro out, or {_REMEDY}",
                where,
            )
    return {**report.defines, **given}


def check_kernel(report: VendorReport, name: str, where: Source) -> None:
    if name not in report.kernels:
        raise StallscopeError(
            f"the report in {report.path} has no kernel '{name}', so it was compiled with other macros or headers: "
            f"give the same -D and -I, or {_REMEDY}",
            where,
        )


def _code_of_file(file: str) -> dict[int, str]:
    return _code(Path(file).read_text(encoding="utf-8", errors="replace"))


def _code(text: str) -> dict[int, str]:
    """By number, each line that has any code. Only its visible ASCII counts, as reports garble other characters."""
    text = _LITERAL_OR_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), re.sub(r"\r\n?", "\n", text))
    lines = (re.sub(r"[^!-~]+", "", line) for line in text.split("\n"))
    return {number: line for number, line in enumerate(lines, 1) if line}


def _difference(report: VendorReport, path: str, file: str, now: dict[int, str]) -> StallscopeError:
    pairs = zip_longest(_code(report.sources[path]).items(), now.items(), fillvalue=(0, ""))
    then, line = next((old[0], new[0]) for old, new in pairs if old[1] != new[1])
    text = re.split(r"\r\n?|\n", report.sources[path])[then - 1].strip()
    had = f"has `{text[:100]}`" if then else "has ended"
    return StallscopeError(
        f"the report in {report.path} is of another version of this file, which {had} here: {_REMEDY}",
        Source(file, line or max(now, default=1)),
    )
