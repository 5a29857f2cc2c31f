"""Runs a design on an engine and returns the raw `Result`, with no fix and no bottleneck yet.

Start at `Simulation` in `runner.py`. `run` is the run that the user asked for, and `rerun` is a trial with other
depths, a jitter or strict order, on which the analyses are built. `executor.py` carries each out, and
`results.py` turns a stopped run into its `Result`. `hosted.py` does the same for a user's own host program.
`overtaking.py` tells from the design's structure where a run in strict order would show nothing new.
"""

from .executor import checked_depths
from .interrupts import Interrupted
from .opening import simulation_of
from .runner import ENGINES, SEEDS, Simulation
from .stand_ins import runs_on_rtl

__all__ = ["ENGINES", "SEEDS", "Interrupted", "Simulation", "checked_depths", "runs_on_rtl", "simulation_of"]
