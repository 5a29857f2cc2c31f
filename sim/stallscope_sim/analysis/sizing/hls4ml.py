"""Sizes the FIFOs of an hls4ml model, in place of its own pass."""

import json
from pathlib import Path
from typing import Any

from stallscope.builder.hls import ProjectDesign
from stallscope.design.errors import StallscopeError
from stallscope.frontend.hls.projects import read_project
from stallscope_sim.testbench import drive

from .result import Sizing
from .sizer import size


def size_hls4ml(model: Any, *, slack: float = 1) -> Sizing:
    """Give the streams of an hls4ml `ModelGraph` the least depths that keep its speed, within `slack` percent.

    Its project is written before and after, with `fifo_depths.json`. The frames are those of its test bench.
    """
    if not hasattr(model, "output_vars"):
        raise StallscopeError(f"size_hls4ml needs the model that hls4ml's converter gave, not a {type(model).__name__}")
    if model.config.get_config_value("IOType") != "io_stream":
        raise StallscopeError("this model has no FIFOs to size: convert it with io_type='io_stream'")
    model.write()
    folder = Path(model.config.get_output_dir()).absolute()
    project = read_project(folder)
    design = ProjectDesign(project, lambda port: None)
    drive(design, project, {}, None)
    sizing = size(design, goal="rate", slack=slack, timing_only=True)
    if sizing.depths is None:
        raise StallscopeError(sizing.note, project.where)
    changes, inner = {}, {each.name for each in design.hardware.channels if not each.link}
    for variable in model.output_vars.values():
        if isinstance(variable.pragma, tuple) and variable.pragma[0] == "stream" and variable.name in inner:
            changes[variable.name] = {"initial": int(variable.pragma[1]), "optimized": sizing.depths[variable.name]}
            variable.pragma = ("stream", sizing.depths[variable.name])
    model.write()
    (folder / "fifo_depths.json").write_text(json.dumps(changes, indent=4), encoding="utf-8")
    return sizing
