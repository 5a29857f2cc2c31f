"""Lets a C++ test bench drive the top function of a Vitis HLS design, as in co-simulation.

1. `building.py` compiles it for this machine, with a top function that only passes its arguments on.
2. `recording.py` runs it once. The model answers each call, through `exchange.py`, and the calls are kept.
3. `replaying.py` makes a host of those calls, which overlap where they can. Every run and analysis takes that host.
"""

from .recording import drive

__all__ = ["drive"]
