"""The depths that cure a hang, in few runs and without a proof that no others cost less."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from .descent import ample_depths, descend, settle
from .monotony import Monotony
from .space import space_of
from .trials import SAFE, Met, Trials

if TYPE_CHECKING:
    from stallscope_sim.simulation import Simulation


def least_safe_depths(simulation: "Simulation", *, floor: Mapping[str, int]) -> dict[str, int] | None:
    """Depths for all channels, none below `floor`, that finish in strict order and of which none can be lowered.

    None if no depths do: that includes runs which end in an error, or at the simulation's `max_cycles`.
    """
    trials = Trials(simulation, space_of(simulation.schedule, floor))
    ample, outcome = ample_depths(trials, deeper_may_harm=bool(Monotony(simulation).doubt(SAFE)))
    if not isinstance(outcome, Met):
        return None
    return settle(trials, [SAFE], descend(trials, [SAFE], ample, trials.space.floor))[0]
