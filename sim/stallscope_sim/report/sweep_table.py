"""What is said of a sweep's points, in the terminal, the CSV and the page alike."""

from collections.abc import Callable

from stallscope.design.errors import Source
from stallscope_sim.analysis.sweeps import Point, Sweep
from stallscope_sim.analysis.sweeps.points import TIE, tied_for_best

from .drops import loss_text
from .flags import depth_flags, value_text
from .formatting import thing_text
from .tables import time_figure

FIGURE_HEADINGS = ("Verdict", "Cycles", "Time", "MB/s", "Stall%", "Bottleneck")


def point_cells(point: Point) -> tuple[str, ...]:
    """A cell for each parameter, and then one for each of `FIGURE_HEADINGS`."""
    values, result, rate = tuple(map(value_text, point.parameters.values())), point.result, point.mb_per_s
    if result is None:
        return (*values, "error", "", "", "", "", "")
    time, bottleneck = time_figure(result.seconds * 1e6), thing_text(result.bottleneck) if result.bottleneck else ""
    worst_stall = max((site.stall_pct for site in result.sites), default=0)
    figures = "" if rate is None else f"{rate:,.1f}", f"{worst_stall:.1f}"
    return (*values, result.verdict, f"{result.cycles:,}", time, *figures, bottleneck)


def problem_text(point: Point, position_text: Callable[[Source], str] = str) -> str | None:
    """The point's error, the cause and fix of its hang, or the words that it lost."""
    if error := point.error:
        return f"{position_text(error.where)}: {error.message}" if error.where else error.message
    if not point.result:
        return None
    if not (hang := point.result.hang):
        return loss_text(point.result)
    fix = f"; finishes with {' '.join(depth_flags(hang.fix.depths))}" if hang.fix else ""
    return f"cause: {hang.cause}{fix}"


def tie_note(sweep: Sweep) -> str | None:
    tied = len(tied_for_best(sweep))
    return f"{tied:,} points are within {TIE:.1%} of the most MB/s, so the first is taken." if tied > 1 else None
