"""A unit's loops as its source has them. Its pipelines differ: the code beside a loop may have one of its own."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from stallscope.design.errors import Source
from stallscope.design.statements import Loop, LoopKind, loops_in
from stallscope.schedule.pipeline import Pipeline
from stallscope.schedule.plan import UnitPlan
from stallscope_sim.engine.result import PipelineProfile

from .figures import pipeline_profile

_NOT_PIPELINED = "not pipelined: its trips run one after another"
_OUTER = "an outer loop: see the loops inside it"


@dataclass(frozen=True, slots=True)
class SourceLoop:
    where: Source
    pipeline: PipelineProfile | None
    """None for a loop around others."""
    remark: str = ""


def source_loops(unit: UnitPlan) -> list[SourceLoop]:
    """Copies of a loop that are timed alike count once."""
    return list(dict.fromkeys(_source_loops(unit)))


def _source_loops(unit: UnitPlan) -> Iterator[SourceLoop]:
    pipelines: defaultdict[Source, list[Pipeline]] = defaultdict(list)
    for pipeline in unit.shown:
        pipelines[pipeline.where].append(pipeline)
    loops: defaultdict[Source, list[Loop]] = defaultdict(list)
    for loop in loops_in(unit.kernel.units[unit.number]):
        loops[loop.where].append(loop)
    for where in loops | pipelines:
        own, here = pipelines[where], loops[where]
        innermost = [loop for loop in here if not any(isinstance(each, Loop) for each in loop.body)]
        is_serial = not all(loop.is_pipelined for loop in innermost or here)
        if innermost:
            # Code beside the loop may be on the same line. Its pipeline ends with its first step.
            timed = [each for each in own if not each.last.equals(1)] or own
        else:
            timed = [each for each in own if each.limit and not (is_serial or each.last.equals(1))]
        for place in (where, *unit.fused.get(where, ())):
            yield from (SourceLoop(place, pipeline_profile(each, place), _NOT_PIPELINED * is_serial) for each in timed)
            if not timed and any(loop.kind is LoopKind.WRITTEN for loop in here):
                drains = bool(own) and len(unit.processes) == 1
                yield SourceLoop(place, None, _NOT_PIPELINED if is_serial or drains else _OUTER)
