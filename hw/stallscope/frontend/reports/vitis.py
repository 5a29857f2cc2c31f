"""Reads a solution of Vitis HLS: `syn/report/csynth.xml`, and the schedule reports in `.autopilot/db` if it has them.

A loop is known by its name alone: its label, or `VITIS_LOOP_` with its line. A flattened nest joins those of its loops.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from stallscope.design import limits
from stallscope.design.errors import StallscopeError
from stallscope.design.reported import LoopFigures, ReportedLoop, Stage, VendorReport

_SUMMARY = Path("syn", "report", "csynth.xml")
_PIPELINE = re.compile(r"^ *Pipeline-\d+ : II = (\d+), D = (\d+), States = \{ (\d+)", re.MULTILINE)
_ACCESS = re.compile(r"^ST_(\d+) : .*? @_ssdm_op_(?:Nb)?(Read|Write)\.(?:ap_fifo|axis)\S*, \S+ %([\w.]+)", re.MULTILINE)


def report_folders(path: Path) -> list[Path]:
    """`path` may be a solution, its summary or a folder between them, or a folder up to three levels above it."""
    whole = path.absolute()
    for folder in (path, *whole.parents[:3]):
        if (folder / _SUMMARY).is_file() and (folder == path or whole.is_relative_to(folder / "syn")):
            return [folder]
    levels = (sorted(each.parents[2] for each in path.glob("*/" * depth + _SUMMARY.as_posix())) for depth in (1, 2, 3))
    return next(filter(None, levels), [])


def read_folder(folder: Path) -> VendorReport:
    try:
        return _read(folder)
    except (ElementTree.ParseError, ValueError, ArithmeticError):
        raise StallscopeError(
            f"{folder / _SUMMARY} cannot be read, as it is cut short, damaged or older than Vitis HLS 2021: "
            "copy it again, or synthesize anew"
        ) from None


def _read(folder: Path) -> VendorReport:
    root = ElementTree.parse(folder / _SUMMARY).getroot()
    top, modules = root.findtext("UserAssignments/TopModelName"), root.findall("ModuleInformation/Module")
    if not top or not modules:
        raise ValueError
    period = float(root.findtext("UserAssignments/TargetClockPeriod", ""))
    settings = {name: value for each in root.iterfind("UserConfigCommands/*") for name, value in each.items()}
    return VendorReport(
        path=str(folder),
        sources={},
        top=top,
        kernels=frozenset(each.findtext("Name", "") for each in modules),
        loops=tuple(loop for module in modules for loop in _module_loops(folder, module)),
        depths={
            each.findtext("Name", "").removesuffix("_U"): int(each.findtext("StaticDepth", ""))
            for each in root.iterfind("FIFOInformation/FIFOInst")
        },
        clock_mhz=limits.checked_quantity(round(1000 / period, 2), f"the clock of the report in {folder}", None),
        compiler="vitis",
        fp_relaxed=settings.get("unsafe_math_optimizations") in ("1", "true"),
    )


def _module_loops(folder: Path, module: ElementTree.Element) -> Iterator[ReportedLoop]:
    name = module.findtext("Name", "")
    stages = _stages(folder / ".autopilot" / "db" / f"{Path(name).name}.verbose.sched.rpt")

    def inside(node: ElementTree.Element, outer: ReportedLoop | None) -> Iterator[ReportedLoop]:
        for row in node.iterfind("*[Name]"):
            ii, states = _count(row, "PipelineII"), _count(row, "PipelineDepth") or _count(row, "IterationLatency")
            if ii and states:
                figures = LoopFigures(ii, states - 1, stages=stages.get((ii, states), ()))
            elif states and row.find("*[Name]") is None and row.find("InstanceList/*") is None:
                figures = LoopFigures(latency=states, most_in_flight=1)
            else:
                figures = LoopFigures(most_in_flight=1)
            loop = ReportedLoop(
                kernel=name, file="", line=0, outer=outer, figures=figures, name=row.findtext("Name", "")
            )
            yield loop
            yield from inside(row, loop)

    for summary in module.iterfind("PerformanceEstimates/SummaryOfLoopLatency"):
        yield from inside(summary, None)


def _count(row: ElementTree.Element, tag: str) -> int | None:
    """A figure that depends on data is a range, or `undef`."""
    text = row.findtext(tag, "").strip()
    return int(text) if text.isdecimal() and 1 <= int(text) <= limits.LOOP_HINT else None


def _stages(path: Path) -> dict[tuple[int, int], tuple[Stage, ...]]:
    """By the II and the depth of a pipeline, which is all that ties it to a loop. Two alike are both left out."""
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    accesses = [(int(state), kind == "Write", name) for state, kind, name in _ACCESS.findall(text)]
    found: dict[tuple[int, int], tuple[Stage, ...]] = {}
    for ii, depth, first in (map(int, each) for each in _PIPELINE.findall(text)):
        own = (Stage(name, writes, state - first) for state, writes, name in accesses if 0 <= state - first < depth)
        found[ii, depth] = () if (ii, depth) in found else tuple(own)
    return found
