"""Runs clang on C++, with our headers in place of AMD's and with the libraries of the `ziglang` wheel."""

import re
from pathlib import Path
from typing import NamedTuple

from stallscope.design.errors import Notice, Source, StallscopeError
from stallscope.design.spelling import no_such
from stallscope.frontend.c.clang.driver import FOR_LOWERING, Clang, Inliner, zig_folder
from stallscope.frontend.c.llvm.mangling import plain_name

from ..project import Project, SourceFile
from .pragmas import Pragma
from .rewriter import ENTRY, DesignRewriter

TARGET = "x86_64-linux-gnu"
INCLUDE = Path(__file__).resolve().parents[1] / "include"
PRINTING = r".*(?:basic_ostream|8ios_base|3__1\d+set(?:w|precision|fill|base)).*|v?f?printf|f?puts|putchar|fflush"
"""The symbols of the functions that print."""

_SYSTEM_FOLDERS = (
    *("libcxx/include", "libcxxabi/include", "include"),
    *(f"libc/include/{each}" for each in ("x86-linux-gnu", "generic-glibc", "x86-linux-any", "any-linux-any")),
)
_LIBRARY_SETTINGS = (
    *("ABI_VERSION=1", "ABI_NAMESPACE=__1", "DISABLE_VISIBILITY_ANNOTATIONS", "PSTL_BACKEND_SERIAL"),
    *("HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE", "ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE"),
    *(f"HAS_{each}" for each in ("THREADS", "MONOTONIC_CLOCK", "TERMINAL", "FILESYSTEM", "RANDOM_DEVICE")),
    *(f"HAS_{each}" for each in ("LOCALIZATION", "UNICODE", "WIDE_CHARACTERS", "TIME_ZONE_DATABASE")),
    *("HAS_MUSL_LIBC=0", "HAS_VENDOR_AVAILABILITY_ANNOTATIONS=0"),
)
"""Those with which `zig c++` builds its libc++. Its plain clang has to be told."""
_LANGUAGE = (
    "-x",
    "c++",
    "-target",
    TARGET,
    "-nostdinc",
    "-fexcess-precision=16",
    "-Wno-register",
    "-Wno-c++11-narrowing",
    "-fconstexpr-steps=100000000",
)
_FOR_DESIGN = ("-fstandalone-debug", "-fno-threadsafe-statics", "-fno-math-errno", "-Xclang", "-fignore-exceptions")


class Compiled(NamedTuple):
    text: str
    """Of a module in which `ENTRY` calls the top function, with everything inlined."""
    pragmas: list[Pragma]
    parameters: list[str]
    labels: dict[Source, str]
    notices: list[Notice]
    where: Source
    """Of the top function."""


def clang_for(project: Project, file: SourceFile) -> Clang:
    """For preprocessed text. Nothing is older than C++14, which the headers need."""
    newer = [flag for flag in file.flags if flag.startswith("-std=") and flag[-2:] in ("17", "1z", "20", "2a")]
    return Clang((*_LANGUAGE, "-std=gnu++14", *newer), project.where, _explained)


def preprocessed(project: Project, file: SourceFile, *, is_design: bool) -> str:
    system = [word for folder in _SYSTEM_FOLDERS for word in ("-isystem", str(zig_folder() / "lib" / folder))]
    macros = ["__GLIBC_MINOR__=31", "__VITIS_HLS__", *(f"_LIBCPP_{each}" for each in _LIBRARY_SETTINGS)]
    macros += ["__SYNTHESIS__", "NDEBUG"] if is_design else []
    prelude = INCLUDE / "stallscope" / ("markers.h" if is_design else "bench.h")
    own = [flag for flag in file.flags if not flag.startswith("-std=")]
    flags = ["-I", str(INCLUDE), *system, *(f"-D{each}" for each in macros), "-include", str(prelude), *own]
    return clang_for(project, file).preprocessed(file.path, *flags, *["-dD"] * is_design)


def compile_design(project: Project) -> Compiled:
    assert project.top
    rewriter = DesignRewriter(project.top, project.directives, str(INCLUDE))
    with Inliner(project.where) as inliner:
        texts = [rewriter.rewritten(preprocessed(project, file, is_design=True)) for file in project.sources]
        modules = [
            clang_for(project, file).bitcode(text.encode("latin-1"), *FOR_LOWERING, *_FOR_DESIGN)
            for file, text in zip(project.sources, texts, strict=True)
        ]
        if rewriter.parameters is None:
            raise StallscopeError(
                f"the top function: {no_such('function', project.top, rewriter.users)}", project.where
            )
        try:
            text = inliner.printed_program(modules, ENTRY, PRINTING)
        except StallscopeError as error:
            if not (twice := re.search(r"named '(.*)': symbol multiply defined", error.message)):
                raise
            message = f"two of the design's files define '{plain_name(twice[1])}': leave one out, or make it static"
            raise StallscopeError(message, project.where) from None
    for directive in project.directives:
        if directive not in rewriter.applied:
            place = f"loop '{directive.label}' in a " if directive.label else ""
            message = f"the sources have no {place}function '{directive.function}', so this directive has no effect"
            rewriter.notices.append(Notice("not-modelled", message, directive.where))
    return Compiled(
        text,
        rewriter.pragmas,
        [each.name for each in rewriter.parameters],
        rewriter.labels,
        rewriter.notices,
        rewriter.where or project.where,
    )


def _explained(message: str) -> str | None:
    if message.endswith("file not found") and message[1:].startswith(("hls_", "ap_")):
        return f"{message}: if it comes with Vitis, Stallscope lacks it, so write out what the design uses of it"
    return None
