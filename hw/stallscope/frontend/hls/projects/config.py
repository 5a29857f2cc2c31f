"""Reads an `hls_config.cfg`. Its keys repeat, and stand before any section too, so it is no INI file."""

import os
import re
from dataclasses import replace
from pathlib import Path

from stallscope.design.errors import Source, StallscopeError

from ..project import Project
from .settings import add_directive, add_file, compiler_flags, configure, set_clock, text_of, words_of


def read_config(path: Path) -> Project:
    project = Project(Source(str(path), 1), path.parent)
    flags: dict[tuple[str, Path | None], tuple[str, ...]] = {}
    for number, line in enumerate(text_of(path).splitlines(), 1):
        where, line = Source(str(path), number), re.sub(r"(^|\s)[#;].*", "", line).strip()
        if not line or line.startswith("["):
            continue
        key, equals, value = (each.strip() for each in line.partition("="))
        if not equals:
            raise StallscopeError("this line sets nothing: write KEY=VALUE, such as syn.top=kernel", where)
        key, value = key.lower(), re.sub(r'^"([^"]*)"$', r"\1", value)
        side, _, rest = key.partition(".")
        if rest in ("cflags", "file_cflags") and side in ("syn", "tb"):
            name, _, listed = value.partition(",") if rest == "file_cflags" else ("", "", value)
            file = Path(os.path.abspath(path.parent / name.strip())) if name else None
            flags[side, file] = flags.get((side, file), ()) + compiler_flags(listed, path.parent, where)
        else:
            _set(project, key, value, where)
    for side, files in (("syn", project.sources), ("tb", project.testbench)):
        files[:] = [
            replace(each, flags=flags.get((side, None), ()) + flags.get((side, each.path), ())) for each in files
        ]
    return project


def _set(project: Project, key: str, value: str, where: Source) -> None:
    if key in ("syn.file", "tb.file"):
        add_file(project, value, (), where, is_testbench=key == "tb.file")
    elif key == "syn.top":
        project.top = value
    elif key == "clock":
        set_clock(project, value, where)
    elif key == "freqhz":
        set_clock(project, f"{int(value) / 1e6}MHz" if value.isdecimal() else value, where)
    elif key == "flow_target":
        project.pointers_are_axi = value == "vitis"
    elif key in ("csim.argv", "cosim.argv"):
        project.testbench_arguments = words_of(value, where)
    elif key.startswith("syn.directive."):
        words = words_of(re.sub(r"\s*=\s*", "=", value), where)
        places, options = ([each for each in words if ("=" in each) == kind] for kind in (False, True))
        add_directive(project, key.removeprefix("syn.directive."), places, options, where)
    elif key.startswith("syn."):
        configure(project, key.removeprefix("syn."), value, where)
