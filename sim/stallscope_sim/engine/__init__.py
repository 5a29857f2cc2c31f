"""What the rest of the simulator shares: the interface of an engine, and the types of a run's result.

Start at `protocol.py`, which the model and the RTL engines implement, and then `result.py`. `sampling.py` wraps an
engine to watch it while it runs, and `cache.py` keeps what engines compile. The other modules are small helpers.
"""
