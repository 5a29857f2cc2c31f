"""Depths that keep the speed and a bound on their bits, from the record of one run."""

from typing import NamedTuple

from stallscope.design.errors import StallscopeError
from stallscope_sim.analysis.events.events import Events

from .delays import MOST_CYCLES, Graph
from .legs import least_further_bits
from .monotonicity import Monotonicity
from .slack import Slack
from .space import Depths
from .trials import Condition, Met, Trials

MOST_EVENTS = 6_000_000
"""A longer run is not solved, so that the memory needed has a bound."""


class Solved(NamedTuple):
    depths: Depths
    is_in_time: bool
    """The model has confirmed it. The graph leaves out banks, hosts and the waits that depend on values."""
    lowest: Depths
    least_bits: int


def solved(trials: Trials, in_time: Condition, lowest: Depths) -> Solved | None:
    """None if timing steers the accesses, or if there are too many. `lowest` finish in strict order."""
    simulation, space = trials.simulation, trials.space
    if in_time.within is None or in_time.within > MOST_CYCLES or Monotonicity(simulation).doubt_about_finishing():
        return None
    try:
        result = simulation.rerun_recorded(space.ceiling, first_events=MOST_EVENTS)
    except StallscopeError:
        return None
    if result.verdict != "finished" or len(result._windows) > 1:
        return None
    schedule = simulation.schedule
    if not (ending := [at for at, unit in enumerate(schedule.units) if not result._never_ends(unit.kernel)]):
        return None
    graph = Graph(Events(schedule, result._windows), ending)
    slack = Slack(graph, space, lowest, in_time.within)
    share = (in_time.within - result.cycles) / max(slack.cycles, 1)
    for depths in (slack.depths(share * part) for part in (1, 0.5)):
        if isinstance(trials.attempt([in_time], depths), Met):
            return Solved(depths, True, slack.lowest, space.bits(slack.lowest) + least_further_bits(slack, depths))
    return Solved(depths, False, slack.lowest, space.bits(slack.lowest))
