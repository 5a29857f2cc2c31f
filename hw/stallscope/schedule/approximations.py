"""Warns where Intel's compiler is known to time a kernel otherwise."""

from collections.abc import Iterator, Sequence

from stallscope.design.errors import Notice
from stallscope.design.network import Kernel
from stallscope.design.statements import Effect, Loop, LoopKind, Read, Statement, Write, loops_in

from .pipeline import Pipeline


def approximations(kernel: Kernel, pipelines: Sequence[Pipeline]) -> Iterator[Notice]:
    loops = [loop for body in dict.fromkeys(kernel.units) for loop in loops_in(body)]
    for loop in loops:
        if (contention := loop.contention) and kernel.compiler.arbitrates_ports:
            remedy = "give it more banks, or store to it in fewer places"
            yield Notice("arbitrated", f"in '{kernel.name}', {contention.reason}: {remedy}", contention.where)
        if loop.kind is not LoopKind.WRITTEN:
            continue
        if not kernel.compiler.overlaps_loops and sum(isinstance(statement, Loop) for statement in loop.body) > 1:
            yield Notice(
                "approximate",
                f"the loops inside this loop of '{kernel.name}' run one after the other here; "
                "a vendor's compiler may overlap them across its trips, and be faster",
                loop.where,
            )
        if kernel.ndrange and not kernel.compiler.most_items_in_turns and (access := _channel_access(loop.body)):
            yield Notice(
                "approximate",
                f"each work-item of '{kernel.name}' finishes this loop before the next starts. Intel's compiler "
                "runs the first trip of every work-item first, so the channel would see another order",
                access.where,
            )
    promised = {loop.where: loop.least_ii for loop in loops if loop.promised_ii}
    language = kernel.language
    for pipeline in pipelines:
        if (limit := pipeline.limit) is None or pipeline.reported:
            continue
        hints = [language.on_unproved_dependence if limit.is_guess else None]
        if language.on_missed_ii and pipeline.ii > (asked := promised.get(pipeline.where, pipeline.ii)):
            hints.insert(0, language.on_missed_ii.format(ii=asked))
        if any(hints):
            found = f"this loop of '{kernel.name}' has II {pipeline.ii} here, as {limit.reason}"
            yield Notice("approximate", ". ".join([found, *filter(None, hints)]), pipeline.where)


def unmet_figures(kernel: Kernel, pipelines: Sequence[Pipeline]) -> Iterator[Notice]:
    """Those of a vendor's report."""
    longer = {}
    for pipeline in pipelines:
        if (figures := pipeline.reported) is None:
            continue
        if not pipeline.is_reported:
            cause = f", as {pipeline.limit.reason}" if pipeline.limit else ""
            message = f"the report gives II {figures.interval}, but this loop of '{kernel.name}' has II {pipeline.ii}"
            yield Notice("report-unmet", message + cause, pipeline.where)
        elif figures.latency and pipeline.latency > figures.latency:
            longer[pipeline.where] = f"{pipeline.latency} for {figures.latency} at line {pipeline.where.line}"
    if longer:
        message = f"memory or the code around a loop keeps latencies of '{kernel.name}' above the report's: "
        yield Notice("report-unmet", message + ", ".join(longer.values()), next(iter(longer)))


def _channel_access(body: tuple[Statement, ...]) -> Effect | None:
    return next((statement for statement in body if isinstance(statement, Read | Write)), None)
