"""Compiles a test bench and links it, with the compiler and the C++ library of the `ziglang` wheel."""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path

from stallscope.design.errors import Source, StallscopeError
from stallscope.design.types import byte_size
from stallscope.frontend.c.clang.driver import zig_folder
from stallscope.frontend.hls.ports import BY_POINTER, RESULT, Port
from stallscope.frontend.hls.project import Project, SourceFile
from stallscope.frontend.hls.source.compiling import TARGET, clang_for, preprocessed
from stallscope.frontend.hls.source.rewriter import Parameter, with_top_replaced
from stallscope_sim.engine.cache import cache_folder, cached
from stallscope_sim.engine.machine import usable_cores

NATIVE_CXX = (str(zig_folder() / "zig"), "c++", "-target", TARGET)
_PROGRAM = "testbench"
_NATIVE = ("-O0", "-fPIE", "-ffp-contract=off", "-fno-strict-aliasing", "-ffunction-sections", "-fdata-sections", "-c")
_LINKER_ERROR = re.compile(r"error: (?:ld.lld: )?((?:undefined|duplicate) symbol: .*)")


def built_testbench(project: Project, ports: Sequence[Port], where: Source) -> Path:
    """The design's own files are part of it, since a test bench may use their other functions."""
    assert project.top
    files = [
        *project.testbench,
        *(each for each in project.sources if each.path not in {own.path for own in project.testbench}),
    ]
    body = partial(_calling_body, project.top, ports)
    with ThreadPoolExecutor(usable_cores()) as pool:
        plain = list(pool.map(partial(preprocessed, project, is_design=False), files))
    texts = [with_top_replaced(text, project.top, where, body) for text in plain]
    inputs = [str(zig_folder()), *texts, *(flag for file in files for flag in file.flags)]
    return cached("testbench", inputs, partial(_build, project, list(zip(files, texts, strict=True)))) / _PROGRAM


def _calling_body(top: str, ports: Sequence[Port], parameters: Sequence[Parameter]) -> str:
    """It sends the streams first, and then the other ports, each in their order."""
    has_result = ports and ports[-1].name == RESULT
    lines = [f"decltype({top}({', '.join(each.name for each in parameters)})) __result{{}};"] if has_result else []
    memories, positions = ["{nullptr, 0, false}"], count()
    for port in ports:
        name = "__result" if port.name == RESULT else port.name
        start = name if port.passing == BY_POINTER or port.is_array else f"__builtin_addressof({name})"
        if port.channels:
            whole = f"(*{name})" if port.passing == BY_POINTER else name
            lines += [f"::__stallscope::bind({whole}{path}, {next(positions)});" for path in port.paths]
        else:
            memories.append(f"{{{start}, {bytes_of(port)}, {str(port.is_written).lower()}}}")
    lines.append(f"const ::__stallscope::memory __ports[] = {{{', '.join(memories)}}};")
    return " ".join([*lines, "::__stallscope::call(__ports);", "return __result;" if has_result else ""])


def bytes_of(port: Port) -> int:
    """What a call sends for it. Memory that the design never touches need not exist."""
    is_used = port.parameter or port.is_read or port.is_written
    return byte_size(port.storage.element) * (port.count or 1) if is_used else 0


def zig_environment() -> dict[str, str]:
    """The first link builds libc++ in this cache."""
    return os.environ | dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), str(cache_folder("zig")))


def _build(project: Project, sources: list[tuple[SourceFile, str]], folder: Path) -> None:
    def compiled(number: int) -> Path:
        (file, text), target = sources[number], folder / f"{number}.o"
        clang_for(project, file).run(*_NATIVE, "-o", str(target), "-", given=text.encode("latin-1"))
        return target

    with ThreadPoolExecutor(usable_cores()) as pool:
        objects = list(pool.map(compiled, range(len(sources))))
    if not any(cache_folder("zig").glob("o/*/libc++.a")):
        print("Building the C++ library for test benches, once. That takes a minute or two.", file=sys.stderr)
    command: list[str | Path] = [*NATIVE_CXX, "-s", *objects, "-o", folder / _PROGRAM]
    linked = subprocess.run(
        command, env=zig_environment(), capture_output=True, text=True, errors="replace", cwd=folder
    )
    if linked.returncode:
        problem = found[1] if (found := _LINKER_ERROR.search(linked.stderr)) else linked.stderr.strip()[-300:]
        message = f"the test bench does not link ({problem}): give each file that it needs once, and one with main"
        raise StallscopeError(message, project.where)
    for each in objects:
        each.unlink()
