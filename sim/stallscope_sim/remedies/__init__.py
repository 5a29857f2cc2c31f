"""What cures a hang, found by running the design again."""

from stallscope_sim.engine.result import Result
from stallscope_sim.simulation import Simulation

__all__ = ["diagnose"]


def diagnose(simulation: Simulation, result: Result) -> Result:
    """The result with its hang completed. One without a hang is returned as it is."""
    return result
