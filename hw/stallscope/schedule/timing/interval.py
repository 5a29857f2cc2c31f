"""Finds the least initiation interval (II) at which every step gets what it needs from older steps."""

from typing import NamedTuple

from stallscope.schedule.pipeline import Limit

from .solver import Solver


class BackEdge(NamedTuple):
    """The later node of a step is at least `gap` cycles after the earlier node of the step `distance` before."""

    earlier: int
    later: int
    gap: int
    distance: int
    limit: Limit


def least_ii(solver: Solver, edges: list[BackEdge], least: int) -> tuple[Solver, int, Limit | None]:
    """A copy of the solver with the edges added, the II, and the edge that rules out one less (None at `least`)."""

    def attempt(ii: int) -> Solver | Limit:
        trial = solver.copy()
        for earlier, later, gap, distance, limit in edges:
            if trial.approach(earlier, later, gap - distance * ii):
                return limit
        return trial

    best = attempt(least)
    if isinstance(best, Solver):
        return best, least, None
    limit, too_low, enough = best, least, max(solver.times) + 1
    while enough - too_low > 1:
        # A bisection that leans low, since the II is mostly far below the pipeline's length.
        middle = min((too_low + enough) // 2, 4 * too_low)
        result = attempt(middle)
        if isinstance(result, Limit):
            limit, too_low = result, middle
        else:
            best, enough = result, middle
    best = best if isinstance(best, Solver) else attempt(enough)
    assert isinstance(best, Solver)
    return best, enough, limit
