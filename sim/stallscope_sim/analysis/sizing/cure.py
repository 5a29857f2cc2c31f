"""The depths that cure a hang, found in few runs and without a proof that no others cost less."""

from collections.abc import Mapping

from stallscope.design.errors import StallscopeError
from stallscope_sim.engine.result import Result
from stallscope_sim.simulation import Simulation

from .descent import ample_depths, descend, grow, settle
from .evidence import Evidence
from .monotonicity import Monotonicity
from .space import space_of
from .trials import FINISHES, SAFE, Condition, Met, Missed, Trials
from .widening import widened


def depth_may_help(simulation: Simulation, hung: Result) -> bool:
    """Tells without another run. False means that nothing waits, or could poll, for room in a channel."""
    return simulation.has_non_blocking_sites or bool(Evidence(simulation.schedule).blocking(hung))


def cure(simulation: Simulation) -> tuple[Mapping[str, int], Result] | Missed:
    """Depths that finish both in strict order and pipelined, with that run; or how the deepest that were tried fail."""
    depths = least_safe_depths(simulation, floor=simulation.depths)
    if depths is not None and (cured := _finished(simulation, depths)):
        return depths, cured
    # With non-blocking accesses, what is enough in strict order need not be enough in a pipeline.
    goal, trials = [SAFE, FINISHES], Trials(simulation, space_of(simulation.schedule, simulation.depths))
    ample, outcome = grow(trials, goal, ample_depths(trials, deeper_may_harm=False)[0])
    if isinstance(outcome, Missed):
        return outcome
    depths, _ = settle(trials, goal, descend(trials, goal, ample, trials.space.floor))
    return depths, simulation.rerun(depths)


def least_safe_depths(simulation: Simulation, *, floor: Mapping[str, int]) -> dict[str, int] | None:
    """Depths for all channels, none below `floor`, that finish in strict order and of which none can be lowered.

    None if no depths do: that includes runs which end in an error, or at the simulation's `max_cycles`.
    """
    trials = Trials(simulation, space_of(simulation.schedule, floor))
    if trials.is_large and isinstance(trials.attempt([SAFE], necessary := trials.necessary_depths()), Met):
        return necessary
    ample, outcome = ample_depths(trials, deeper_may_harm=bool(Monotonicity(simulation).doubt_about_finishing()))
    if not isinstance(outcome, Met):
        return None
    return settle(trials, [SAFE], descend(trials, [SAFE], ample, trials.space.floor))[0]


def at_full_rate(simulation: Simulation, least: Mapping[str, int], cycles: int) -> tuple[Mapping[str, int], int]:
    """From depths that finish in so many cycles, to those within 1% of unbounded channels, and their cycles."""
    trials, lowest = Trials(simulation, space_of(simulation.schedule, least)), dict(least)
    unbounded = trials.attempt([Condition(strict=False, within=cycles)], trials.space.ceiling)
    if not isinstance(unbounded, Met) or cycles <= (within := (unbounded.cycles or 0) * 101 // 100):
        return least, cycles
    in_time = Condition(strict=False, within=within)
    if (depths := widened(trials, in_time, lowest, unbounded.used)) is None:
        return least, cycles
    if not trials.is_large:
        depths = descend(trials, [in_time], depths, lowest)
    outcome = trials.attempt([in_time, *[SAFE] * simulation.has_non_blocking_sites], depths)
    return (depths, outcome.cycles or 0) if isinstance(outcome, Met) else (least, cycles)


def _finished(simulation: Simulation, depths: Mapping[str, int]) -> Result | None:
    try:
        result = simulation.rerun(depths)
    except StallscopeError:
        return None
    return result if result.verdict == "finished" else None
