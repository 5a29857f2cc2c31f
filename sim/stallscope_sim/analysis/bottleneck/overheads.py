"""Works out from constant trip counts the cycles that no counter shows: drains, and loops without a site."""

import math
from collections.abc import Iterator, Mapping

from stallscope.design.statements import Loop, Statement
from stallscope.schedule.pipeline import Pipeline
from stallscope.schedule.plan import UnitPlan

# Loops, from the outermost inwards.
_Nest = tuple[Loop, ...]


def uncounted_cycles(unit: UnitPlan, steps: Mapping[Pipeline, int]) -> float:
    """At least so many cycles come on top of `steps` times their IIs. Sibling loops run equally often."""
    paths = list(_innermost_loops(unit.kernel.units[unit.number], ()))
    if len(paths) < 2 or len(unit.processes) > 1:
        return 0
    if [path[-1].where for path in paths] != [pipeline.where for pipeline in unit.pipelines]:
        return 0
    runs: dict[_Nest, float] = {}
    shapes = []
    for pipeline, path in zip(unit.pipelines, paths, strict=True):
        shared = {loop for other in paths if other is not path for loop in other}
        around = tuple(loop for loop in path if loop in shared)
        steps_a_run = math.prod(_trips(loop) for loop in path[len(around) :])
        shapes.append((pipeline, around, steps_a_run))
        if steps_a_run and pipeline in steps:
            runs[around] = steps[pipeline] / steps_a_run
    cycles = 0.0
    for pipeline, around, steps_a_run in shapes:
        drain = pipeline.latency + 1 - pipeline.ii
        uncounted_steps = 0 if pipeline in steps else steps_a_run
        cycles += runs.get(around, 0) * (drain + uncounted_steps * pipeline.ii)
    return cycles


def _innermost_loops(body: tuple[Statement, ...], around: _Nest) -> Iterator[_Nest]:
    loops = [statement for statement in body if isinstance(statement, Loop)]
    if around and not loops:
        yield around
    for loop in loops:
        yield from _innermost_loops(loop.body, (*around, loop))


def _trips(loop: Loop) -> int:
    """0 where only the run can tell."""
    counter = loop.counter
    if counter is None or counter.stop is None or not loop.enter.equals(1):
        return 0
    return (counter.most_trips or 0) if counter.is_fixed else 0
