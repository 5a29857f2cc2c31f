"""Runs a design for every combination of some parameters, here or on a Dask cluster."""

from .grid import sweep
from .points import Point, Sweep

__all__ = ["Point", "Sweep", "sweep"]
