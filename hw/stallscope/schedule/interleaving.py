"""Decides which inner loops interleave their runs. That needs their IIs, so such a body is scheduled again."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from stallscope.design.compiler import Compiler
from stallscope.design.editing import edited_body
from stallscope.design.errors import Source
from stallscope.design.statements import Interleaving, Loop, LoopKind, Statement, loops_in
from stallscope.design.values import reachable

from .pipeline import Pipeline
from .plan import MemoryPlan
from .processes.divisions import has_threads
from .processes.handing import defined_in
from .speculation import schedule_speculating
from .units import ScheduledBody

_Body = tuple[Statement, ...]


def schedule_interleaving(
    body: _Body, where: Source, compiler: Compiler, memory: MemoryPlan, *, strict: bool
) -> ScheduledBody:
    """A loop keeps its interleaving only if nothing else holds its shared II up."""
    plain = schedule_speculating(body, where, compiler, memory, strict=strict)
    slowest = {each.where: each for each in sorted(chain(*plain.processes), key=lambda each: each.ii)}
    wanted = {
        loop.where: interleaving
        for loop in (() if strict else _with_equal_runs(body))
        if loop.where in slowest and (interleaving := _interleaving(loop, slowest[loop.where], compiler))
    }

    def marked(each: Statement) -> Statement:
        return replace(each, interleaving=wanted.get(each.where)) if isinstance(each, Loop) else each

    while wanted:
        tried = schedule_speculating(edited_body(body, marked), where, compiler, memory, strict=False)
        shared = [each for each in chain(*tried.processes) if each.interleaving]
        if not (too_slow := {each.where for each in shared if each.ii > wanted[each.where].shared_ii}):
            return tried if shared else plain
        wanted = {each.where: wanted[each.where] for each in shared if each.where not in too_slow}
    return plain


def _with_equal_runs(body: _Body) -> Iterator[Loop]:
    """A task's innermost loops that make as many trips in one trip of the loop around them as in the next."""
    loops = loops_in(body)
    for outer in () if any(map(has_threads, loops)) else loops:
        inner = [each for each in outer.body if isinstance(each, Loop) and not loops_in(each.body)]
        changing = defined_in((outer,)) if inner else set()
        for loop in inner if outer.coalesced == 1 else ():
            counter = loop.counter
            if counter and counter.stop and changing.isdisjoint(reachable([counter.stop, counter.carry.initial])):
                yield loop


def _interleaving(loop: Loop, pipeline: Pipeline, compiler: Compiler) -> Interleaving | None:
    """Only the wait for a variable leaves cycles free that another run can use."""
    limit, ii = pipeline.limit, pipeline.ii
    is_plain = loop.kind is LoopKind.WRITTEN and not (loop.reported or loop.speculated or loop.most_in_flight)
    if not is_plain or not limit or not limit.carry or loop.contention:
        return None
    most = min(compiler.most_interleaved, loop.most_interleaved or ii)
    runs = math.ceil(ii / max(math.ceil(ii / most), loop.least_ii))
    return Interleaving(runs, ii, limit.reason, limit.where) if runs > 1 else None
