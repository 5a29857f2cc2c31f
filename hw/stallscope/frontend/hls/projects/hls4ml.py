"""Reads the folder that hls4ml writes."""

from pathlib import Path

from stallscope.design.errors import Source, StallscopeError

from ..project import Project
from .settings import add_file, set_clock
from .tcl import Script


def read_hls4ml(folder: Path) -> Project:
    settings = folder / "project.tcl"
    if not settings.is_file():
        raise StallscopeError(f"{folder} is a folder, but not one that hls4ml wrote; give the design file in it")
    where = Source(str(settings), 1)
    script = Script(project := Project(where, folder))
    script.read(settings, None)
    name, backend = (script.variables.get(key, "") for key in ("project_name", "backend"))
    if backend.lower() not in ("vitis", "vivado"):
        raise StallscopeError(f"this project is for the backend {backend!r}: write it with backend='Vitis'", where)
    project.top = name
    set_clock(project, script.variables.get("clock_period", ""), where)
    weights = ('-DWEIGHTS_DIR="firmware/weights"',)
    add_file(project, f"firmware/{name}.cpp", weights, where, is_testbench=False)
    # With RTL_SIM it writes the results of co-simulation, and so leaves those of C simulation alone.
    add_file(project, f"{name}_test.cpp", (*weights, "-DRTL_SIM"), where, is_testbench=True)
    return project
