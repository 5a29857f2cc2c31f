"""Reads a project as Vitis or hls4ml has left it."""

from pathlib import Path

from stallscope.design.errors import StallscopeError

from ..project import Project
from .config import read_config
from .hls4ml import read_hls4ml
from .tcl import read_script

_READERS = {".cfg": read_config, ".ini": read_config, ".tcl": read_script}


def read_project(path: Path) -> Project:
    project = read_hls4ml(path) if path.is_dir() else _READERS[path.suffix.lower()](path)
    if not project.sources:
        raise StallscopeError("this project has no source of a design: add syn.file=, or add_files", project.where)
    return project
